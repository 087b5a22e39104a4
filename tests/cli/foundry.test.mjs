// Foundry's rules: by its own tests, and as its bots play it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { label } from "../../games/foundry/public/labels.js";
import { makeFolder, played, run, startBots } from "./program.mjs";
import { newData, Phoenix, runJson } from "./saved.mjs";

const foundry = fileURLToPath(new URL("../../games/foundry", import.meta.url));

// Logs the first time that each thing is seen.
const WITNESS = `
  local function witness(deed, done)
    if not done or tellus.data[deed] then return end
    tellus.data[deed] = true
    print("deed: " .. deed)
  end
  tellus.on("tick", function()
    witness("goal", tellus.data.charter.goal > 1)
    witness("build", #tellus.items.all("electric-mining-drill") > 2)
    for _, hero in ipairs(tellus.all("hero")) do
      witness("mine", hero.inventory.stone)
      witness("craft", hero.crafting[1])
    end
  end)
`;

/** A copy of foundry, with more at the end of its main.lua. */
function extended(script) {
  const game = makeFolder({});
  fs.cpSync(foundry, game, { recursive: true });
  fs.appendFileSync(path.join(game, "main.lua"), script);
  return game;
}

async function succeed(...args) {
  const { status, stdout, stderr } = await run([...args, "--json"]);
  assert.equal(status, 0, stdout + stderr);
  return JSON.parse(stdout);
}

test("its own tests pass", async () => {
  const { failed, tests } = await succeed("test", foundry);
  assert.equal(failed, 0);
  assert.ok(tests.some(({ file }) => file === "tests/playthrough.lua"));
});

test("tellus check finds nothing, and nor do many invented commands", async () => {
  const { predictions, ...found } = await succeed("check", foundry);
  assert.deepEqual(found, { failures: 0, unsaved: 0, client_failures: 0, stops: [] });
  assert.ok(predictions > 0);
  const invented = await runJson(foundry, "--ticks=1000", "--bots=30", "--invent");
  assert.deepEqual([invented.failures, invented.unsaved], [0, 0], invented.stderr);
});

test("its sentences call each item what its page does", async () => {
  const game = extended(`
    for item in pairs(catalogue.items) do print(item .. " is " .. require("words").name(item)) end
  `);
  const names = [...(await runJson(game, "--ticks=1")).stderr.matchAll(/(\S+) is (.+)/g)];
  assert.ok(names.some(([line]) => line === "inserter is arm"));
  for (const [, item, name] of names) assert.equal(name, label(item).toLowerCase());
});

test("bots mine, craft, build and meet a goal, the same with a save halfway", async () => {
  const [game, data] = [extended(WITNESS), newData()];
  const whole = await runJson(game, "--ticks=1200", "--bots=8");
  assert.deepEqual([whole.failures, whole.unsaved], [0, 0], whole.stderr);
  assert.equal(
    whole.stderr
      .match(/(?<=deed: )\w+/g)
      .sort()
      .join(" "),
    "build craft goal mine",
  );

  await runJson(game, "--ticks=600", "--bots=8", "--data", data);
  assert.equal((await runJson(game, "--ticks=600", "--bots=8", "--data", data)).hash, whole.hash);
  const { verified, hash } = await succeed("replay", data);
  assert.deepEqual([verified, hash], [true, whole.hash]);
});

test("a world that clients played comes back from a crash, and replays", async (t) => {
  const phoenix = new Phoenix(t, extended(WITNESS));
  const server = await phoenix.rise();
  const bots = startBots(phoenix.url, 20, 200);
  await server.logged(/deed: mine/);
  await server.logged(/deed: craft/);
  bots.child.kill("SIGINT");
  assert.equal((await played(bots)).scripted, true);
  await played(startBots(phoenix.url, 1, 0, "--rate=0")); // let in once all before it is kept
  await phoenix.kill();

  const again = await phoenix.rise();
  await played(startBots(phoenix.url, 2, 0.5));
  await again.stop();
  assert.doesNotMatch(again.stderr, /WARNING|deed: (mine|craft)/);
  const { verified, from } = await succeed("replay", phoenix.data);
  assert.deepEqual([verified, from], [true, 0]);
});
