// The two readers of blueprints, foundry's page's and that of `tellus rate`, must give the same
// pages, and refuse in the same words.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import zlib from "node:zlib";
import { readBlueprint, turnPlan } from "../../games/foundry/public/blueprint.js";
import { STRUCTURES } from "../../games/foundry/public/structures.js";
import {
  blueprint,
  book,
  draw,
  entity,
  fileOf,
  needsShared,
  pack,
  packText,
  sharedFile,
  sharedNames,
  VERSION_2,
} from "../cli/blueprints.mjs";
import { assertComplaint, run } from "../cli/program.mjs";

// Those of the catalogue that these blueprints use.
const PACKS = ["automation-science-pack", "logistic-science-pack"];
const NAMES = {
  items: ["coal", "stone", ...PACKS],
  recipes: ["iron-gear-wheel", "transport-belt", "copper-cable", "electronic-circuit", ...PACKS],
};

const listPages = (file) => run(["rate", file, "--list", "--json"]);
const countsOf = (skipped) => Object.fromEntries(skipped.map(({ name, count }) => [name, count]));

/** Gives the pages on which both agree. */
async function read(given) {
  const text = typeof given === "string" ? given : pack(given);
  const { status, stdout, stderr } = await listPages(fileOf(text));
  assert.equal(status, 0, stderr);
  const { pages } = JSON.parse(stdout);
  const theirs = await readBlueprint(text, NAMES);
  assert.deepEqual(
    theirs.map((page) => ({ ...page, skipped: countsOf(page.skipped) })),
    pages,
  );
  return pages;
}

const readOne = async (entities, more) => (await read(blueprint(entities, more)))[0];
const belt = (x, y, more) => entity("transport-belt", x, y, more);
const SAMPLE = draw("1> s> 1v\n1> .. a^ p^");

test("every type of structure is read alike, whichever way it faces", async () => {
  const types = Object.entries(STRUCTURES);
  const entities = types.flatMap(([name, { width, height }], row) =>
    [0, 1, 2, 3].map((way) => {
      const [across, down] = way % 2 === 0 ? [width, height] : [height, width];
      return entity(name, 5 * way + across / 2 - 7, 5 * row + down / 2, { direction: 2 * way });
    }),
  );
  const { placements, skipped } = await readOne(entities);
  assert.deepEqual(skipped, { hub: 4, sink: 4, source: 4 });
  assert.equal(placements.length, 4 * (types.length - 3));
});

test("versions 0.15, 1.1 and 2.0 spell one plan in three ways", async () => {
  const spell = (version, shift, quarter) =>
    readOne(
      [
        entity("splitter", shift + 0.5, shift + 1, { direction: quarter }),
        entity("inserter", shift - 0.5, shift + 0.5),
        entity("underground-belt", shift + 1.5, shift + 0.5, {
          direction: 3 * quarter,
          type: "output",
        }),
        entity("stone-furnace", shift + 3, shift + 1, { direction: quarter }),
      ],
      { version },
    );
  const placements = [
    { type: "splitter", x: 1, y: 0, direction: "east" },
    { type: "inserter", x: 0, y: 0, direction: "south" },
    { type: "underground-belt", x: 2, y: 0, direction: "west", exit: true },
    { type: "stone-furnace", x: 3, y: 0, direction: "north" },
  ];
  const page = { label: "", width: 5, height: 2, placements, skipped: {} };
  assert.deepEqual(await spell(15 * 2 ** 32, -0.5, 2), page);
  assert.deepEqual(await spell(2 ** 48 + 2 ** 32, -1173, 2), page);
  assert.deepEqual(await spell(VERSION_2, 40, 4), page);
});

test("setups are kept, and those that the game lacks are listed", async () => {
  const [coal, stone] = [{ name: "coal" }, { name: "stone" }];
  const assembler = (more) => entity("assembling-machine-2", 1.5, 1.5, more);
  const splitter = (more) => entity("splitter", 1, 0.5, more);
  const arm = (more) => entity("inserter", 0.5, 0.5, { use_filters: true, ...more });
  const slots = { in_inventory: [{ stack: 0 }, { stack: 1 }] };
  const cases = [
    [assembler({ recipe: "copper-cable" }), { recipe: "copper-cable" }, {}],
    [assembler({ recipe: "science-pack-2" }), { recipe: "logistic-science-pack" }, {}],
    [assembler({ recipe: "rail" }), {}, { "recipe rail": 1 }],
    [assembler({ recipe: 7, items: 7, quality: "normal" }), {}, {}],
    [assembler({ items: { "speed-module": 2, odd: -1 } }), {}, { odd: 1, "speed-module": 2 }],
    [
      assembler({ items: [{ id: coal, items: slots }, { id: stone }, null] }),
      {},
      { coal: 2, stone: 1 },
    ],
    [
      assembler({ quality: "rare", control_behavior: {} }),
      {},
      { "circuit condition": 1, "quality rare": 1 },
    ],
    [
      splitter({ input_priority: "left", output_priority: "right" }),
      { input: "left", output: "right" },
      {},
    ],
    [splitter({ input_priority: "up", filter: "coal" }), { item: "coal" }, {}],
    [splitter({ filter: stone }), { item: "stone" }, {}],
    [
      splitter({ filter: "rail", output_priority: "right" }),
      { output: "left" },
      { "filter rail": 1 },
    ],
    [arm({ filters: [coal] }), { item: "coal" }, {}],
    [arm({ filters: [coal], use_filters: false }), {}, {}],
    [arm({ filters: [coal], filter_mode: "blacklist" }), {}, { "filter coal": 1 }],
    [arm({ filters: [coal, stone, {}] }), {}, { "filter coal": 1, "filter stone": 1 }],
  ];
  const pages = await read(book(...cases.map(([each]) => blueprint([each]))));
  for (const [index, [given, ...expected]] of cases.entries()) {
    const { type, x, y, direction, ...setup } = pages[index].placements[0];
    assert.deepEqual([setup, pages[index].skipped], expected, JSON.stringify(given));
  }
});

test("what is not simulated is listed by name and count, and takes no room", async () => {
  const names = ["pipe", "beacon", "pipe", "constructor", '<b>"\n'];
  const others = names.map((name) => entity(name, 0.5, 0.5, { direction: 3 }));
  const tiles = [{ name: "concrete" }, { name: "concrete" }];
  const page = await readOne([...others, { name: "pipe" }, belt(0.5, 0.5)], { tiles });
  assert.deepEqual(Object.entries(page.skipped), [
    ['<b>"\n', 1],
    ["beacon", 1],
    ["concrete", 2],
    ["constructor", 1],
    ["pipe", 3],
  ]);
  assert.equal(page.placements.length, 1);
});

test("a book gives its blueprints in order, those of inner books too", async () => {
  const page = (label, entities) => blueprint(entities, { label });
  const inner = book(page("Two", {}), { upgrade_planner: {} }, { blueprint_book: {} });
  const pages = await read(book(page("One", [belt(0, 0)]), inner, page("Þrjú 🏭", null)));
  assert.deepEqual(
    pages.map(({ label, width }) => [label, width]),
    [
      ["One", 1],
      ["Two", 0],
      ["Þrjú 🏭", 0],
    ],
  );
});

test("wrapping, spaces and plain JSON change nothing", async () => {
  const expected = await read(SAMPLE);
  const text = pack(SAMPLE);
  const padded = ["", " ", "  ", "   ", "    "]
    .map((tail) => packText(JSON.stringify(SAMPLE) + tail))
    .find((each) => each.endsWith("="));
  for (const spelling of [
    ` \t\n${text} \r\n\r\n`,
    text.replace(/.{20}/g, "$&\r\n    "),
    `\ufeff\u00a0${text.replace(/.{30}/g, "$&\u200b\u2009")}\u3000`,
    padded.replace(/=+$/, ""),
    JSON.stringify(SAMPLE),
    `\ufeff\n ${JSON.stringify(SAMPLE, null, 2)}\u00a0\n`,
  ]) {
    assert.deepEqual(await read(spelling), expected);
  }
});

const LIMIT = 16 * 2 ** 20;
const nested = (depth) => (depth === 0 ? SAMPLE : book(nested(depth - 1)));
const pipes = (count) => blueprint(Array(count).fill({ name: "pipe" }));
const inflatingTo = (size) => packText(JSON.stringify(SAMPLE).padEnd(size));

test("each limit may be reached", async () => {
  assert.equal((await read(nested(16))).length, 1);
  assert.equal((await read(inflatingTo(LIMIT))).length, 1);
  assert.deepEqual((await read(pipes(100000)))[0].skipped, { pipe: 100000 });
});

const WHOLE = pack(SAMPLE);
const CUT_SHORT = "the blueprint is cut short or damaged: copy all of it again";
const NOT_ONE = "this is not a blueprint";
const TOO_LARGE = "the blueprint is too large";
const ASKEW = "the transport-belt at 0, 0 does not face north, east, south or west";
const NOWHERE =
  "entity 1 (transport-belt) has no position: x and y must be numbers within 1000000 of 0";
const overlapping = blueprint([entity("stone-furnace", 1, 1), belt(1.5, 0.5)]);
const OVERLAP = "the transport-belt at 1.5, 0.5 overlaps the stone-furnace at 1, 1";

const REFUSALS = [
  ["nothing", " \n", `${NOT_ONE}: it is empty`],
  ["prose", "Hello", `${NOT_ONE}: a blueprint string begins with "0", and JSON with "{"`],
  ["a stray letter", `${WHOLE.slice(0, 40)}…`, `${NOT_ONE}: it has a "…" in it`],
  ["only the first digit", "0", CUT_SHORT],
  ...[40, 41, 42, 43, -4].map((end) => [`a cut at ${end}`, WHOLE.slice(0, end), CUT_SHORT]),
  ["a lost line", WHOLE.slice(0, 41) + WHOLE.slice(81), CUT_SHORT],
  ["gzip", `0${zlib.gzipSync("{}").toString("base64")}`, CUT_SHORT],
  ["packed prose", packText("Hello"), `${NOT_ONE}: what it holds is not JSON`],
  ["a packed number", packText("7"), `${NOT_ONE}, nor a book with one in it`],
  ["a planner", { deconstruction_planner: {} }, `${NOT_ONE}, nor a book with one in it`],
  ["an empty book", book(), `${NOT_ONE}, nor a book with one in it`],
  [
    "entities that are no list",
    blueprint([1]),
    `${NOT_ONE}: its "entities" is not a list of objects`,
  ],
  [
    "pages that are no list",
    { blueprint_book: { blueprints: "a" } },
    `${NOT_ONE}: its "blueprints" is not a list of objects`,
  ],
  ["a nameless entity", blueprint([{}]), `${NOT_ONE}: something in it has no name`],
  ["a nameless tile", blueprint([], { tiles: [{}] }), `${NOT_ONE}: something in it has no name`],
  ["no position", blueprint([{ name: "transport-belt" }]), NOWHERE],
  ["a position in words", blueprint([belt("1", 0)]), NOWHERE],
  ["a far position", blueprint([belt(0, -1e300)]), NOWHERE],
  ...[1, 8, -2, "2", null].map((direction) => [
    `the direction ${JSON.stringify(direction)}`,
    blueprint([belt(0, 0, { direction })]),
    ASKEW,
  ]),
  ["a diagonal of 2.0", blueprint([belt(0, 0, { direction: 2 })], { version: VERSION_2 }), ASKEW],
  [
    "two grids",
    blueprint([belt(0, 0), belt(2.5, 0)]),
    "the transport-belt at 2.5, 0 is not on the same grid as the others",
  ],
  ["an overlap", overlapping, OVERLAP],
  ["an overlap in a book", book(SAMPLE, overlapping), `page 1: ${OVERLAP}`],
  ["a long text", WHOLE.padEnd(LIMIT + 1), `${TOO_LARGE}: it is over 16 MiB`],
  ["what inflates too far", inflatingTo(LIMIT + 1), `${TOO_LARGE}: it inflates to over 16 MiB`],
  ["deep books", nested(17), `${TOO_LARGE}: its books are over 16 deep`],
  [
    "too many entities",
    book(pipes(50000), pipes(50001)),
    `${TOO_LARGE}: it has 100001 entities, of at most 100000`,
  ],
  [
    "too many objects",
    packText(`[${"{},".repeat(1e6)}{}]`),
    `${TOO_LARGE}: it has over 1000000 lists and objects`,
  ],
];
for (const [what, given, message] of REFUSALS) {
  test(`both refuse ${what}`, async () => {
    const text = typeof given === "string" ? given : pack(given);
    const file = fileOf(text);
    await assert.rejects(readBlueprint(text, NAMES), { message });
    const stderr = `tellus rate: ${file}: ${message}\n`;
    assert.deepEqual(await listPages(file), { status: 1, stdout: "", stderr });
  });
}

test("both refuse JSON that is cut short, each with its parser's reason", async () => {
  const text = JSON.stringify(SAMPLE).slice(0, -9);
  const pattern = /the blueprint's JSON is cut short or damaged: ./;
  await assert.rejects(readBlueprint(text), pattern);
  assertComplaint(await listPages(fileOf(text)), 1, pattern);
});

test("a plan that is turned is what the turned blueprint reads as", async () => {
  const plan = async (layout) => (await readBlueprint(pack(draw(layout))))[0];
  const inOrder = ({ placements, ...rest }) => [rest, new Set(placements)];
  const upright = await plan("s^ .. a>\nF^ .. ..");
  assert.deepEqual(inOrder(turnPlan(upright)), inOrder(await plan("F^ .. s>\n.. .. ..\n.. .. av")));
  assert.deepEqual(turnPlan(turnPlan(upright, -1)), upright);
});

test("real blueprints are read alike", needsShared, async () => {
  for (const name of sharedNames) {
    const [page] = await read(fs.readFileSync(sharedFile(name), "utf8"));
    assert.ok(page.placements.length > 0, name);
  }
});
