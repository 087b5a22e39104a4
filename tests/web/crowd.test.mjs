// The web client among 1,000 movers, through bench/client.mjs. Its times are not looked at.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { run } from "../cli/program.mjs";

const bench = fileURLToPath(new URL("../../bench/client.mjs", import.meta.url));

// The least object takes 12 bytes.
const MOST_BYTES_AN_ENTITY = 2;

test("a crowd is held exactly, and reading its poses makes no garbage for each", async () => {
  const { status, stdout, stderr } = await run([bench, "10"], { command: process.execPath });
  assert.equal(status, 0, stdout + stderr);
  const figures = JSON.parse(stdout);
  assert.deepEqual([figures.entities, figures.mismatches], [1000, 0]);
  assert.ok(figures.digests_checked > 0, stdout);
  assert.ok(figures.garbage_bytes < MOST_BYTES_AN_ENTITY * figures.entities, stdout);
  assert.ok(figures.visiting_garbage_bytes < MOST_BYTES_AN_ENTITY * figures.entities, stdout);
  assert.ok(figures.copying_garbage_bytes > 12 * figures.entities, stdout);
});
