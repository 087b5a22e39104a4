// tellus run and tellus check.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertComplaint, makeFolder, makeGame, meadow, run, YARD } from "./program.mjs";

async function play(game, ...options) {
  const { status, stdout, stderr } = await run(["run", game, "--json", ...options]);
  assert.equal(status, 0, stderr);
  return { ...JSON.parse(stdout), stderr };
}

test("the seed decides the hash, in any process", async () => {
  const [first, again, other] = await Promise.all(
    [1, 1, 2].map((seed) => play(meadow, "--ticks=200", "--bots=5", "--invent", `--seed=${seed}`)),
  );
  assert.deepEqual(first, again);
  assert.match(first.hash, /^[0-9a-f]{16}$/);
  assert.notEqual(first.hash, other.hash);
  assert.deepEqual([first.tick, first.failures, first.unsaved, first.stderr], [200, 0, 0, ""]);
  assert.ok(first.commands > 50);
});

test("bots name entities that are in view and theirs, and do not leave", async () => {
  const game = makeGame(`${YARD}
    tellus.kind("rock", {})
    tellus.on("start", function() tellus.spawn("rock") tellus.spawn("rock", { x = 900 }) end)
    local fields = { own = tellus.entity { owned = true }, rock = tellus.entity("rock") }
    tellus.command("kick", fields, function(_, args) print("kicked", args.rock.x) end)`);
  const { entities, stderr } = await play(game, "--ticks=200", "--bots=3");
  assert.equal(entities, 5);
  assert.match(stderr, /^(.*kicked 0\.0\n)+$/);
});

test("modules load from a folder with spaces and accents, and from nowhere else", async () => {
  const root = makeFolder({
    "mon jeu é/main.lua": "print(require('règles.le combat').reach)",
    "mon jeu é/règles/le combat.lua": "\uFEFF-- reach\r\nreturn { reach = 3 }\r\n",
    "outside.lua": "print('outside')",
  });
  const game = path.join(root, "mon jeu é");
  assert.match((await play(game, "--ticks=0")).stderr, / 3\n$/);

  fs.symlinkSync("../outside.lua", path.join(game, "link.lua"));
  for (const name of ["link", "missing"]) {
    fs.writeFileSync(path.join(game, "main.lua"), `require "${name}"`);
    const complaint = new RegExp(`main.lua:1: cannot require '${name}': there is no file`);
    assertComplaint(await run(["check", game]), 1, complaint);
  }
});

test("check passes a sound game, and names what is wrong with another", async () => {
  const sound = await run(["check", meadow]);
  assert.deepEqual([sound.status, sound.stderr], [0, ""]);
  const mistakes = [
    ["tellus.kind(", /main.lua:1: unexpected symbol/],
    ["tellus.on('leave', function(player) player.avatar:remove() end)", /main.lua:1: .*: 4; /s],
    ["local n = 0 tellus.command('add', {}, function() n = n + 1 end)", /the local 'n'/],
  ];
  for (const [script, pattern] of mistakes) {
    const { status, stderr } = await run(["check", makeGame(script)]);
    assert.equal(status, 1);
    assert.match(stderr, pattern);
  }
});

test("the limits can be set", async () => {
  const game = makeGame(`
    tellus.on("tick", function() local t = {} for i = 1, 200000 do t[i] = i end end)`);
  assert.equal((await play(game, "--ticks=1")).failures, 0);
  assert.match((await play(game, "--ticks=1", "--budget=9000")).stderr, /budget of 9000 steps/);
  assert.match((await play(game, "--ticks=1", "--memory=1")).stderr, /may hold 1 MB/);
  assertComplaint(await run(["run", game]), 2, /--ticks is missing/);
});

test("a schema that is too large to send is found before it is served", async () => {
  const game = makeGame(
    `${YARD}
    for kind = 1, 5 do
      local names = {}
      for i = 1, 4000 do names[i] = ("n"):rep(50) .. kind .. "_" .. i end
      tellus.kind("wordy" .. kind, { word = tellus.enum(names) })
    end`,
    { "tests/a.lua": 'test("nothing", function() end)' },
  );
  for (const words of [["check"], ["run", "--ticks=1"], ["test"], ["serve", "--port=0"]]) {
    const { status, stdout, stderr } = await run([...words, game]);
    assert.match(stdout + stderr, /the schema takes \d+ bytes to send, and may take 1048320/);
    assert.equal(status, 1);
  }
});
