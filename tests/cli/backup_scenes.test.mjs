// Backups of a world that has scenes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, eventually, TOKEN } from "./operator.mjs";
import { TOKEN as BACKEND, command } from "./outside.mjs";
import { assertComplaint, makeGame, run, serve, start, startBots } from "./program.mjs";
import { newData } from "./saved.mjs";

const RULES = `
  tellus.game { name = "pedlars", tick_rate = 60 }
  tellus.kind("ware", { label = tellus.string(80) })
  tellus.scene_type("camp", {})
  tellus.scene_type("tent", { close_after = 0.05 })
  tellus.on("join", function(player)
    if player.avatar then return end
    player.avatar = tellus.spawn("ware", { label = player.name, owner = player })
    tellus.spawn("ware", { label = player.name .. "'s pack", owner = player })
  end)
  tellus.backend("open", function(args) tellus.open_scene(args.name, "camp") end)
  tellus.backend("count", function()
    local labels = {}
    for i, ware in ipairs(tellus.all("ware")) do labels[i] = ware.label end
    return table.concat(labels, "\\n")
  end)
`;
const ROAMING = `${RULES}
  tellus.on("tick", function()
    for _, ware in ipairs(tellus.all("ware")) do
      local type = math.random() < 0.7 and "camp" or "tent"
      local to = type .. "-" .. math.random(3)
      if ware.owner and to ~= tellus.scene().name then ware.owner:move_to(to, { type = type }) end
    end
  end)
`;

const still = makeGame(RULES);
const serveKept = (t, game, data, ...args) =>
  serve(t, game, ["--data", data, "--operator-token", TOKEN, "--backend-token", BACKEND, ...args]);
const namesOf = async (server) => (await ask(server, "scenes")).scenes.map(({ name }) => name);

async function json(...args) {
  const { status, stdout, stderr } = await run([...args, "--json"]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

async function waresOf(server) {
  const count = async (name) => {
    try {
      return (await command(server, `count?scene=${name}`)).result ?? "";
    } catch (error) {
      // A tent that closes while it is asked hangs up, and holds nothing any more.
      if (name.startsWith("tent-") && error.cause?.code === "UND_ERR_SOCKET") return "";
      throw error;
    }
  };
  const counts = await Promise.all((await namesOf(server)).map(count));
  return counts.join("\n").split("\n").filter(Boolean).sort();
}

// A scene sends all that it owes as soon as it is loaded, so a double would soon show.
async function settle(server, count) {
  let wares = [];
  for (let alike = 0, tries = 0; alike < 4 && tries < 200; tries++) {
    await sleep(50);
    wares = await waresOf(server);
    alike = wares.length === count ? alike + 1 : 0;
  }
  return wares;
}

test("a backup that is taken amid moves has every player and ware once", async (t) => {
  const data = newData();
  const server = await serveKept(t, makeGame(ROAMING), data, "--snapshot-every=0.2");
  const bots = startBots(server.url, 8, 60);
  t.after(() => bots.child.kill("SIGKILL"));
  const seen = new Set();
  await eventually(async () => {
    for (const ware of await waresOf(server)) seen.add(ware);
    return seen.size === 16 && fs.existsSync(path.join(data, "closed"));
  });
  const copies = [newData(), newData(), newData(), newData()];
  for (const copy of copies) assert.ok((await json("backup", data, copy)).scenes > 0);
  bots.child.kill("SIGKILL");
  await server.stop();

  const check = async (copy) => {
    const again = await serveKept(t, still, copy);
    assert.deepEqual(await settle(again, 16), [...seen].sort());
    assert.doesNotMatch(again.stderr, /WARNING|has stopped/);
  };
  await Promise.all(copies.map(check));
});

test("no scene is made during a standstill, and a backup waits for its turn", async (t) => {
  const data = newData();
  const server = await serveKept(t, still, data);
  await command(server, "open", { name: "first" });
  await eventually(() => fs.existsSync(path.join(data, "scenes/first/world.db")));
  const holder = start([path.join(data, "scenes"), "-c", "echo held; cat"], { command: "flock" });
  t.after(() => holder.child.stdin.end());
  await holder.until(() => holder.stdout.includes("held"));
  const backup = start(["backup", data, newData()]);
  await command(server, "open", { name: "second" });
  await sleep(200);
  assert.deepEqual([(await namesOf(server)).sort(), backup.ended], [["first", "main"], false]);
  holder.child.stdin.end();
  assert.match((await backup.done).stdout, /, and [12] other scenes?\.\n$/);
  await eventually(async () => (await namesOf(server)).includes("second"));
});

test("scenes are never left out in silence", async (t) => {
  const [data, copy] = [newData(), newData()];
  const server = await serveKept(t, still, data);
  for (const name of ["a", "b"]) await command(server, "open", { name });
  const fileOf = (name) => path.join(data, "scenes", name, "world.db");
  await eventually(() => fs.existsSync(fileOf("a")) && fs.existsSync(fileOf("b")));
  await settle(server, 0);
  await server.stop();

  assert.equal((await json("backup", data, copy)).scenes, 2);
  const hashOf = async (folder, ...args) =>
    (await json("restore", folder, newData(), ...args)).hash;
  assert.equal(
    await hashOf(path.join(copy, "scenes/a")),
    await hashOf(path.join(data, "scenes/a")),
  );
  assert.equal(await hashOf(copy, "--alone"), await hashOf(data, "--alone"));
  assertComplaint(await run(["restore", data, newData()]), 1, /other scenes.* with --alone\n/);

  for (const name of ["world.db", "world.synced"]) fs.rmSync(path.join(copy, name));
  assertComplaint(await run(["backup", data, copy]), 1, /already holds scenes/);
  assertComplaint(await run(["restore", data, copy, "--alone"]), 1, /already holds scenes/);

  const failed = newData();
  const whole = fs.readFileSync(fileOf("b"));
  fs.writeFileSync(fileOf("b"), whole.subarray(0, 100));
  assertComplaint(await run(["backup", data, failed]), 1, /scenes\/b\/world.db is damaged/);
  assert.ok(!fs.existsSync(path.join(failed, "world.db")));

  fs.rmSync(path.dirname(fileOf("b")), { recursive: true });
  assertComplaint(await run(["backup", data, failed]), 0, /left out 1 scene/);
});
