// The manual holds together: its links lead somewhere, and its lists miss nothing of the product.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { run } from "../cli/program.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const read = (file) => fs.readFileSync(path.join(root, file), "utf8");
const list = (folder) => fs.readdirSync(path.join(root, folder)).map((name) => `${folder}/${name}`);
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

const pages = list("docs").filter((file) => file.endsWith(".md"));
const headers = list("include/tellus");

/** Each link of a text that stands in `page`, but for those to other sites. */
function linksOf(page, text = read(page)) {
  const prose = text.replace(/^```.*?^```/gms, "").replace(/`[^`\n]*`/g, "");
  return matches(prose, /\]\((?!https?:)([^)]*)\)/g).map((target) => {
    const [file, anchor] = target.split("#");
    return { target, anchor, file: file ? path.join(path.dirname(page), file) : page };
  });
}

/** The text under the heading that has this anchor, as GitHub makes them, or undefined. */
function sectionOf({ file, anchor }) {
  const text = read(file);
  if (anchor === undefined) return text;
  const blanked = text.replace(/^```.*?^```/gms, (code) => " ".repeat(code.length));
  const headings = [...blanked.matchAll(/^(#+) (.*)/gm)];
  const slug = (title) => title.toLowerCase().replace(/[^\w -]/g, "");
  const at = headings.findIndex(([, , title]) => slug(title).replaceAll(" ", "-") === anchor);
  if (at < 0) return undefined;
  const next = headings.slice(at + 1).find(([, level]) => level.length <= headings[at][1].length);
  return text.slice(headings[at].index, next?.index);
}

function assertHasAll(wanted, found) {
  assert.ok(wanted.length > 10, "too little was looked for");
  assert.deepEqual(
    wanted.filter((each) => !found.includes(each)),
    [],
  );
}

test("every relative link and anchor resolves", () => {
  const resolves = (link) =>
    fs.existsSync(path.join(root, link.file)) && (!link.anchor || sectionOf(link));
  const broken = ["README.md", ...pages].flatMap((page) =>
    linksOf(page)
      .filter((link) => !resolves(link))
      .map(({ target }) => `${page}: ${target}`),
  );
  assert.deepEqual(broken, []);
});

test("the contents list every page, and the C reference every header", () => {
  const targets = (page) => [page, ...linksOf(page).map(({ file }) => file)];
  assertHasAll(pages, targets("docs/README.md"));
  assertHasAll(headers, targets("docs/c.md"));
});

// tests/cli/new.test.mjs holds the annotations to what a script really has.
test("the Lua index has every function, method and option", () => {
  const annotations = read("games/starter/types/tellus.lua");
  const spellings = { Animation: "queue", Test: "t", Seen: "entity" };
  const calls = matches(annotations, /^function ([\w.:]+)/gm).map((name) =>
    name.replace(/^\w+/, (owner) => spellings[owner] ?? owner.toLowerCase()),
  );
  // The parts of a map have one row, which leads to their table.
  const members = annotations
    .split("---@class ")
    .filter((block) => !/^tellus(\n|\.(?!Map\w*Options)(Map|Tile))/.test(block))
    .flatMap((block) => matches(block, /@field (\w+)/g));
  assertHasAll([...calls, ...members], matches(read("docs/lua-index.md"), /`([^`]+)`/g));
});

test("each row of the Lua index leads to a section that tells of its names", () => {
  const rows = matches(read("docs/lua-index.md"), /^\| (\[.*)/gm);
  const untold = rows.flatMap((row) => {
    const [link] = linksOf("docs/lua-index.md", row);
    const words = sectionOf(link).split(/\W+/);
    return matches(row, /(\w+)`/g)
      .filter((name) => !words.includes(name))
      .map((name) => `${link.target}: ${name}`);
  });
  assert.ok(rows.length > 10);
  assert.deepEqual(untold, []);
});

test("the manual has every command, and every option of serve", async () => {
  const commands = matches((await run(["--help"])).stdout, /^ {2}([a-z]+) {2}/gm);
  assertHasAll(commands, matches(read("docs/commands.md"), /`tellus (\w+)/g));

  const options = matches((await run(["serve", "--help"])).stdout, /^ {2}(--[\w-]+)/gm);
  const file = "docs/serving.md";
  const table = sectionOf({ file, anchor: "options" });
  const linked = linksOf(file, table).map(sectionOf);
  assertHasAll(options, matches([table, ...linked].join(), /(--[\w-]+)/g));
});

test("a limit that names a constant has its value", () => {
  const source = headers.map(read).join("");
  const rows = matches(read("docs/limits.md"), /^\| (.*`TL_MAX_\w+`) \|$/gm);
  assert.ok(rows.length > 10);
  for (const row of rows) {
    const [, most, ...rest] = row.split(" | ");
    const name = rest.at(-1).replaceAll("`", "");
    const [, value, shift = 0] = source.match(RegExp(`${name} = (\\d+)(?: << (\\d+))?`));
    const [, base, power = 1] = most.replaceAll(",", "").match(/(\d+)(?:\^(\d+))?$/);
    assert.equal(base ** power, value * 2 ** shift, name);
  }
});
