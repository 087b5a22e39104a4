// The arena's rules: by its own tests, as its bots play it, and on the wire.
import assert from "node:assert/strict";
import { test } from "node:test";
import { appended, arena, arenaWith, NO_ROBOTS } from "./arena.mjs";
import { bits, wireTo } from "./arena_wire.mjs";
import { played, run, serve, startBots } from "./program.mjs";
import { newData, runJson } from "./saved.mjs";

async function succeed(...args) {
  const { status, stdout, stderr } = await run([...args, "--json"]);
  assert.equal(status, 0, stdout + stderr);
  return JSON.parse(stdout);
}

test("its own tests pass", async () => {
  const { failed, tests } = await succeed("test", arena);
  assert.equal(failed, 0);
  assert.ok(tests.some(({ file }) => file === "tests/stealth.lua"));
});

test("tellus check finds nothing, and nor do many invented commands", async () => {
  const { status, stdout, stderr } = await run(["check", arena]);
  assert.deepEqual([status, stderr], [0, ""]);
  assert.match(stdout, /predicted \d+ commands, and none stopped/);
  const invented = await runJson(arena, "--ticks=600", "--bots=12", "--invent");
  assert.deepEqual([invented.failures, invented.unsaved], [0, 0], invented.stderr);
});

test("a fight with robots is the same with a save halfway", async () => {
  // What a bot holds is no part of the world, so these stand still.
  const [game, data] = [arenaWith(["bot.lua", /bot.input\("move".*/, ""]), newData()];
  const whole = await runJson(game, "--ticks=900", "--bots=2");
  assert.deepEqual([whole.failures, whole.unsaved], [0, 0], whole.stderr);
  await runJson(game, "--ticks=450", "--bots=2", "--data", data);
  assert.equal((await runJson(game, "--ticks=450", "--bots=2", "--data", data)).hash, whole.hash);
});

// Logs a hit that judging by the present would have missed.
const WITNESS = appended(`
  local hits, rays = require "hits", require "rays"
  local shot = hits.shot
  function hits.shot(shooter, aim, ...)
    local dodgers = {}
    for _, hero in ipairs(tellus.all("hero")) do
      if select(2, rays.measure(shooter, aim, hero)) > 0.6 then dodgers[hero] = hero.health end
    end
    shot(shooter, aim, ...)
    for hero, health in pairs(dodgers) do
      if hero:exists() and hero.health < health then print("a rewound hit") end
    end
  end
`);

test("bots fight over a slow link with no mismatch, and their rewound hits replay", async (t) => {
  const data = newData();
  const server = await serve(t, arenaWith(WITNESS), ["--data", data]);
  const bots = startBots(server.url, 12, 200, "--rtt=200", "--rate=5");
  await server.logged(/a rewound hit/);
  bots.child.kill("SIGINT");
  const report = await played(bots);
  assert.ok(report.scripted && report.digests_checked > 0);
  await server.stop();
  const { verified, from } = await succeed("replay", data);
  assert.deepEqual([verified, from], [true, 0]);
});

const [CAST, CAST_RESULT, DAMAGE, BUFF_STATE] = [0x0401, 0x0402, 0x0403, 0x0404];
const [SHOT, NOVA, STEALTH] = [0, 2, 3];
const MOVE = 1; // which has no fixed number, and is the second to be declared

// Two clear flags leave the timing to the server. A row has its fields in order of name.
const cast = (wire, skill) => wire.send(CAST, [0, 0, ...bits(12, 0), ...bits(2, skill)]);
const move = (wire, dx) =>
  wire.send(MOVE, [0, 0, ...bits(2, dx + 1), ...bits(2, 1), ...bits(8, 0)]);
const stand = (wire) => move(wire, 0);

/** Two heroes with no shields on one spot, and a stealth that outlasts any test. */
async function duel(t) {
  const game = arenaWith(
    NO_ROBOTS,
    ["fighters.lua", 'buffs.give(hero, "shield")', "hero.x, hero.y = 2, 8.5"],
    ["buffs.lua", "stealth = { seconds = 4", "stealth = { seconds = 25"],
  );
  const server = await serve(t, game);
  return [await wireTo(t, server), await wireTo(t, server)];
}

test("its messages go by their fixed numbers", async (t) => {
  const [ann, bob] = await duel(t);
  assert.equal(await cast(ann, NOVA), true);
  await bob.until(() => bob.events.length >= 3);
  assert.deepEqual(bob.events, [DAMAGE, BUFF_STATE, CAST_RESULT]);
  assert.equal(await cast(ann, NOVA), false);
});

test("a hidden hero is not sent, and a shot through it tells nothing", async (t) => {
  const [ann, bob] = await duel(t);

  // An answer to Ann comes after all that she is told of what went before.
  const newsOf = async (act) => {
    await stand(ann);
    const before = ann.news;
    await act();
    await stand(ann);
    return ann.news - before;
  };
  const walk = async () => {
    for (let i = 0; i < 5; i++) assert.equal(await move(bob, 1), true);
  };
  assert.ok((await newsOf(walk)) >= 5);
  await cast(bob, STEALTH);
  assert.equal(await newsOf(walk), 0);
  await cast(ann, SHOT);
  await stand(ann);
  assert.deepEqual(ann.events, [BUFF_STATE, CAST_RESULT]);

  await cast(bob, SHOT);
  assert.ok((await newsOf(walk)) >= 5);
  await cast(ann, NOVA);
  await stand(ann);
  assert.ok(ann.events.includes(DAMAGE));
});
