// The tools that need no server, on a game with scenes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { assertComplaint, makeGame, played, run, serve, startBots } from "./program.mjs";
import { filesOf, newData, runJson } from "./saved.mjs";

const ferry = fileURLToPath(new URL("ferry", import.meta.url));
const source = fs.readFileSync(path.join(ferry, "main.lua"), "utf8");

async function output(...args) {
  const { status, stdout, stderr } = await run(args);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("a game's own tests follow players and messages between scenes", async () => {
  assert.match(await output("test", ferry), /^12 passed$/m);
});

test("a handler that fails in another scene fails a test, and check", async () => {
  const moving = `tellus.test("sails", function(t) t.send(t.join(), "sail") t.wait(1) end)`;
  for (const sound of ["tellus.data.given = data", 'note("arrive", player.name, from)']) {
    const script = source.replace(sound, 'assert(tellus.scene().name == "main", "seasick")');
    const game = makeGame(script, { "tests/sail.lua": moving });
    const tested = await run(["test", game]);
    assert.match(tested.stdout, /FAIL.*\n.*a handler failed: .*main.lua:\d+: seasick/);
    const checked = await run(["check", game]);
    assert.equal(checked.status, 1);
    assert.match(checked.stderr, /seasick.*handlers that failed: [1-9]/s);
  }
  assert.match(await output("check", ferry), /No problems/);
});

test("bots stay in main unless they roam, and either way the seed decides the hash", async () => {
  const options = ["--ticks=300", "--bots=5"];
  const still = await runJson(ferry, ...options);
  assert.deepEqual([still.scenes, still.entities, still.failures], [undefined, 5, 0]);
  const roaming = await runJson(ferry, ...options, "--roam");
  assert.deepEqual([roaming.scenes, roaming.failures], [3, 0]);
  assert.deepEqual(await runJson(ferry, ...options, "--roam"), roaming);
  const both = await run(["run", ferry, ...options, "--roam", "--data", newData()]);
  assertComplaint(both, 1, /bots cannot --roam/);
});

test("a served scene replays alone, and running main offline leaves it be", async (t) => {
  const game = makeGame(
    `${source}
    tellus.message("tick", function() end)
    tellus.timer("call", function() tellus.send("isle-1", "tick") end)
    tellus.on("start", function() tellus.every(0.25, "call") end)
  `.replace('note("word", from, data.text)', '$& print("heard " .. from)'),
  );
  const data = newData();
  const server = await serve(t, game, ["--data", data]);
  const bots = startBots(server.url, 1, 3);
  await server.until(() => server.stderr.includes("heard isle-1"));
  await played(bots);
  await server.stop();

  const isle = path.join(data, "scenes/isle-1");
  const { stderr: log } = await run(["replay", isle, "--log"]);
  assert.match(log, /a parcel from main: ask isle for account \d+/);
  const { world, players } = JSON.parse(await output("replay", isle, "--dump"));
  assert.deepEqual([world.scene, world.scene_type], ["isle-1", "isle"]);
  assert.match(players[0].lives_in, /^(main|isle-1)$/);
  const gold = await output("replay", isle, "--history", "1.gold");
  assert.match(gold, /spawned with 11 by the arrival of player 1 ".*" from scene main/);
  assert.match(gold, /removed with 11 by the departure of player 1 ".*" to scene main/);
  const notes = await output("replay", data, "--history", "world.data.log");
  assert.match(notes, /by message word from scene isle-1/);

  const before = filesOf(isle);
  const offline = await runJson(game, "--data", data, "--ticks=100", "--bots=2");
  assert.match(offline.stderr, /\d+ letters to other scenes wait until the world is served/);
  assert.deepEqual(filesOf(isle), before);
  await output("replay", data);
});
