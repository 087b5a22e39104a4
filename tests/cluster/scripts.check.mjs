// Servers whose scripts or limits differ.
import assert from "node:assert/strict";
import { test } from "node:test";
import { makeGame, program, start } from "../cli/program.mjs";
import { call, flagsFor, resultOf } from "./backend.mjs";
import { join, startNats } from "./rig.mjs";

const OLD = `
  tellus.game { name = "mine", tick_rate = 50 }
  tellus.kind("rock", {})
  tellus.scene_type("shaft", {})
  tellus.backend("open", function() tellus.open_scene("shaft", "shaft") end)
  tellus.backend("count", function() return #tellus.all() end)`;
const NEW = `${OLD}
  tellus.kind("gem", {})
  tellus.backend("dig", function() tellus.spawn("gem") end)`;

test("older scripts drop nothing that newer ones added, and newer ones may", async (t) => {
  const flags = flagsFor(await startNats(t));
  const first = await join(t, flags, makeGame(OLD));
  assert.equal(await resultOf(first, "count"), 0);
  const newer = await join(t, flags, makeGame(NEW));
  await first.stop();
  await resultOf(newer, "dig");

  const older = await join(t, flags, makeGame(OLD));
  await newer.stop();
  assert.equal(await resultOf(older, "count"), 1);
  await older.logged(/keeps its own scripts/);

  const newest = await join(t, flags, makeGame(`${OLD} tellus.kind("ore", {})`));
  await older.stop();
  assert.equal(await resultOf(newest, "count"), 0);
  await newest.logged(/dropped the kind gem/);
});

test("a server that is full still sends things on to others", async (t) => {
  const flags = flagsFor(await startNats(t));
  const full = await join(t, [...flags, "--max-scenes=1"], makeGame(OLD));
  await resultOf(full, "count");
  const other = await join(t, flags, makeGame(OLD));
  assert.equal((await call(other, "count", "main")).status, 307);
  await resultOf(full, "open");
  assert.equal(await resultOf(other, "count", "shaft"), 0);
  const redirect = await call(full, "count", "shaft");
  assert.equal(redirect.status, 307);
  assert.equal(redirect.headers.get("Location"), `${other.url}tellus/backend/count?scene=shaft`);
});

test("a server offers to take no more scenes than it has files for", async (t) => {
  const nats = await startNats(t);
  const cramped = (args) =>
    start(["-c", 'ulimit -n 128; exec "$0" "$@"', program, ...args], { command: "bash" });
  await join(t, flagsFor(nats), makeGame(OLD), cramped);
  const { message } = await nats[0].ask(
    "$JS.API.STREAM.MSG.GET.KV_tellus_game_servers",
    JSON.stringify({ last_by_subj: "$KV.tellus_game_servers.*" }),
  );
  assert.equal(JSON.parse(atob(message.data)).most_scenes, 16);
});
