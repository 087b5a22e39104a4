// tellus.seen, as a game's own tests use it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { makeGame, run } from "../cli/program.mjs";

test("the range's tests pass", async () => {
  const { status, stdout, stderr } = await run(["test", "tests/rewind/range"]);
  assert.equal(status, 0, stdout + stderr);
});

test("the example in the docs strikes a hero where it was", async () => {
  const page = fs.readFileSync("docs/rewinding.md", "utf8");
  const strike = `tellus.test("strike", function(t)
    local ann, bob = t.join("Ann"), tellus.spawn("hero", { x = 3 })
    ann.avatar = tellus.spawn("hero")
    t.step(10)
    bob.x = 5
    assert(t.send(ann, "strike", { x = 3, y = 0 }, { ago = 0.2 }))
    t.equal(bob.health, 90)
  end)`;
  const game = makeGame(page.split("```lua\n")[1].split("```")[0], { "tests/docs.lua": strike });
  const { status, stdout, stderr } = await run(["test", game]);
  assert.equal(status, 0, stdout + stderr);
});
