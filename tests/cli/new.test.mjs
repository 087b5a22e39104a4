// tellus new, and the annotations that it writes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertComplaint, makeFolder, makeGame, meadow, program, run } from "./program.mjs";

const starter = path.join(meadow, "../starter");

function contents(folder) {
  const entries = fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const inner = path.join(folder, entry.name);
    return [entry.name, entry.isDirectory() ? contents(inner) : fs.readFileSync(inner, "utf8")];
  });
  return Object.fromEntries(entries);
}

test("a new game is games/starter, and the command that it suggests works", async () => {
  const game = path.join(makeFolder({}), "mes jeux/l'été $x");
  const made = await run(["new", game]);
  assert.equal(made.status, 0, made.stderr);
  assert.deepEqual(contents(game), contents(starter));
  assert.match(made.stdout, / serve '/);

  const tested = await run(["-c", made.stdout.trim().split("\n").at(-1)], { command: "sh" });
  assert.match(tested.stdout, /\n4 passed\n$/);
  assert.equal((await run(["check", game])).status, 0);
});

test("an empty folder is used, and anything else is left alone", async () => {
  assert.equal((await run(["new", "."], { cwd: makeFolder({}) })).status, 0);
  const folder = makeFolder({ ".notes": "mine" });
  assertComplaint(await run(["new", folder]), 1, /is not empty \(it has \.notes\)/);
  assertComplaint(await run(["new", `${folder}/.notes`]), 1, /Not a directory/);
  assertComplaint(await run(["new", `${folder}/${"a/".repeat(2100)}`]), 1, /longer than/);
  assert.deepEqual(contents(folder), { ".notes": "mine" });
});

test("a write that fails leaves the folder empty", async () => {
  const folder = makeFolder({});
  const limited = 'trap "" XFSZ; ulimit -f 8; exec "$0" new "$1"';
  const result = await run(["-c", limited, program, folder], { command: "sh" });
  assertComplaint(result, 1, /cannot write .*tellus\.lua: File too large/);
  assert.deepEqual(contents(folder), {});
});

const annotations = fs.readFileSync(path.join(starter, "types/tellus.lua"), "utf8");
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

test("the annotations name all of the API, and nothing else", async () => {
  const listing = `tellus.test("names", function(t)
    local tables = { tellus = tellus, Test = t }
    tables["tellus.tiles"], tables["tellus.items"] = tellus.tiles, tellus.items
    tables["tellus.json"], tables["tellus.maps"] = tellus.json, tellus.maps
    for prefix, api in pairs(tables) do
      for name in pairs(api) do print("has " .. prefix .. "." .. name) end
    end
  end)`;
  const { status, stderr } = await run(["test", makeGame("", { "tests/names.lua": listing })]);
  assert.equal(status, 0, stderr);
  const fields = annotations.split("---@class tellus\n")[1].split("\n\n")[0];
  const annotated = [
    ...matches(annotations, /^(?:function )?((?:tellus|Test)\.[\w.]+)/gm),
    ...matches(fields, /@field (\w+)/g).map((name) => `tellus.${name}`),
  ];
  assert.deepEqual(annotated.sort(), matches(stderr, / has (\S+)/g).sort());
});

test("the annotations describe each parameter, and name only types that they define", () => {
  for (const [block, list] of annotations.matchAll(/(?:^---.*\n)*function \S+\((.*)\)/gm)) {
    assert.equal(matches(block, /@param (\w+|\.\.\.)/g).join(", "), list, block);
  }
  const defined = new Set(matches(annotations, /@(?:class|alias) (tellus\.\w+)/g));
  assert.deepEqual(new Set(matches(annotations, /(tellus\.[A-Z]\w+)/g)), defined);
});
