// Bots that change scene, on both transports.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeInn } from "./inn.mjs";
import { assertComplaint, played, run, serve, startBots } from "./program.mjs";

// To an attic by the rules and on to a room by its own wish, which goes through main.
const BOT = `return function(bot)
  bot.send("count")
  if bot.scene ~= "main" then print(bot.number .. " is away") end
  if bot.scene_type == "attic" then return bot.send("go", { scene = "main" }) end
  if bot.scene ~= "main" then return bot.join("main") end
  if math.random(2) == 1 then return bot.send("go", { scene = "loft" }) end
  bot.join("room-" .. bot.number, "room")
end`;

test("bots follow their players, and take none of it for a lost connection", async (t) => {
  const server = await serve(t, makeInn({ "bot.lua": BOT }));
  const links = [[], ["--transport=udp"], ["--transport=udp", "--rtt=20", "--loss=0.1"]];
  const runs = links.map((link) => startBots(server.url, 2, 200, "--rate=5", ...link));
  const away = runs.flatMap((bots) => [bots.logged(/1 is away/), bots.logged(/2 is away/)]);
  await Promise.all([...away, sleep(1500)]);
  for (const bots of runs) bots.child.kill("SIGINT");
  for (const bots of runs) {
    const { moves, resumed, restarted, script_failures } = await played(bots);
    assert.ok(moves >= 2, `${moves} moves`);
    assert.deepEqual([resumed, restarted, script_failures], [0, 0, 0]);
  }
});

test("--scene joins or creates one, and a refusal is named", async (t) => {
  const server = await serve(t, makeInn());
  const join = (count, ...args) => startBots(server.url, count, 0, "--rate=0", ...args);
  assert.equal((await played(join(2, "--scene=duel", "--scene-type=room"))).connected, 2);
  const crowd = join(3, "--scene=brawl", "--scene-type=room", "--transport=udp");
  assertComplaint(await crowd.done, 1, /2 of 3 bots connected: .*full/);
  assertComplaint(await join(1, "--scene=den").done, 1, /0 of 1 bots connected: .*den/);

  const misuse = (...args) => run(["bots", server.url, "--count=1", "--seconds=0", ...args]);
  assertComplaint(await misuse("--scene=Den"), 2, /--scene: a scene's name/);
  assertComplaint(await misuse("--scene-type=room"), 2, /needs a --scene/);
});
