// Meadow, as its own bots play it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { makeMeadow, meadow, played, run, serve, startBots } from "./program.mjs";

const source = (name) => fs.readFileSync(`${meadow}/${name}`, "utf8");

// Logs the first time that each thing is done.
const WITNESS = `
  local function indoors(hero) return hero.plane == "cellar" end
  local function witness(deed, done)
    if not done or tellus.data[deed] then return end
    tellus.data[deed] = true
    print("deed: " .. deed)
  end
  tellus.on("tick", function()
    local chest = tellus.all("chest")[1]
    witness("open", chest.step.open)
    witness("close", chest.step.action == "close")
    witness("put", chest.store.wood)
    for _, hero in ipairs(tellus.all("hero")) do
      witness("walk", length(hero.x, hero.y) > island:object("forest").properties.clearing and not indoors(hero))
      witness("chop", hero.bag.wood)
      witness("say", hero.data.quiet_until)
      witness("descend", indoors(hero))
      witness("climb", hero.step.action == "appear" and not indoors(hero))
    end
  end)
`;

const watched = () => makeMeadow(WITNESS, { "bot.lua": source("bot.lua") });

async function play(game, seed) {
  const options = ["--ticks=2000", "--bots=20", `--seed=${seed}`, "--json"];
  const { status, stdout, stderr } = await run(["run", game, ...options]);
  assert.equal(status, 0, stderr);
  const { hash, failures, unsaved } = JSON.parse(stdout);
  assert.deepEqual([failures, unsaved], [0, 0], stderr);
  return { hash, deeds: stderr.match(/(?<=deed: )\w+/g) };
}

// These are the same with every compiler and on every machine. They change when meadow's rules,
// maps or bot.lua do, or what tl_world_hash covers.
test("each seed has its golden hash", async () => {
  assert.equal((await play(meadow, 1)).hash, "557f88cc222d1b6e");
  assert.equal((await play(meadow, 2)).hash, "4af9d9b65fdeb7fe");
});

test("bots do all that there is to do", async () => {
  const { deeds } = await play(watched(), 1);
  assert.equal(deeds.sort().join(" "), "chop climb close descend open put say walk");
});

test("bots that may roam carry gems home", async () => {
  const homecoming = `
    tellus.on("tick", function()
      for _, hero in ipairs(tellus.all("hero")) do
        if on_island() and hero.gems > 0 and not tellus.data.told then
          tellus.data.told = true
          print("gems are home")
        end
      end
    end)`;
  const game = makeMeadow(homecoming, { "bot.lua": source("bot.lua") });
  const { stdout, stderr } = await run([
    "run",
    game,
    "--ticks=4000",
    "--bots=20",
    "--roam",
    "--json",
  ]);
  assert.match(stderr, /gems are home/);
  assert.equal(JSON.parse(stdout).failures, 0, stderr);
});

test("bots play as clients too", async (t) => {
  const server = await serve(t, watched());
  const bots = startBots(server.url, 40, 200);
  for (const deed of ["walk", "chop", "open", "descend"]) {
    await server.logged(new RegExp(`deed: ${deed}`));
  }
  bots.child.kill("SIGINT");
  assert.equal((await played(bots)).scripted, true);
});
