// tellus.seen, as a game's own tests use it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../cli/program.mjs";

test("the range's tests pass", async () => {
  const { status, stdout, stderr } = await run(["test", "tests/rewind/range"]);
  assert.equal(status, 0, stdout + stderr);
});
