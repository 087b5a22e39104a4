// Servers whose scripts or limits differ.
import assert from "node:assert/strict";
import { test } from "node:test";
import { makeGame } from "../cli/program.mjs";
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
