// A scene whose folder is deleted by hand.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { enter } from "../cluster/traders.mjs";
import { makeInn } from "./inn.mjs";
import { run, serve } from "./program.mjs";
import { newData } from "./saved.mjs";

test("an account starts again in main when its scene's folder has gone", async (t) => {
  const [game, data] = [makeInn(), newData()];
  const before = await serve(t, game, ["--data", data]);
  const ann = await enter(before.url, "ann");
  assert.ok((await ann.join("den", "room")).ok);
  assert.equal((await ann.send("count")).result, 1);
  ann.close();
  await before.stop();
  fs.rmSync(path.join(data, "scenes/den"), { recursive: true });

  const after = await serve(t, game, ["--data", data]);
  const again = await enter(after.url, "ann");
  t.after(() => again.close());
  assert.equal(again.scene.name, "main");
  assert.equal((await again.send("count")).result, 1);
  await after.stop();
  assert.match(after.stderr, /the scene den has been lost, so account \d+ starts again in main/);
  const replay = await run(["replay", data]);
  assert.equal(replay.status, 0, replay.stderr);
});
