// tellus rate. How blueprints are read and refused is tested in tests/web/blueprint.test.mjs.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  blueprint,
  book,
  draw,
  entity,
  fileOf,
  needsShared,
  pack,
  sharedFile,
  sharedNames,
} from "./blueprints.mjs";
import { assertComplaint, run, start } from "./program.mjs";

const drawn = (layout, extras) => fileOf(pack(draw(layout, extras)));

async function print(...args) {
  const { status, stdout, stderr } = await run(["rate", ...args]);
  assert.equal(stderr, "");
  assert.equal(status, 0);
  return stdout;
}

async function rate(...args) {
  const report = JSON.parse(await print(...args, "--json"));
  assert.equal(report.steady, true);
  return report;
}

const rates = (gates) => gates.map((gate) => gate.per_second);
const total = (gates) => rates(gates).reduce((sum, each) => sum + each, 0);
const places = (gates) => gates.map(({ x, y }) => `${x},${y}`).join(" ");
const isNear = (actual, expected) => Math.abs(actual - expected) <= 0.005 * expected;

/** Numbers, or lists or objects of them, within half a percent. */
function assertNear(actual, expected) {
  const message = `${JSON.stringify(actual)} is not near ${JSON.stringify(expected)}`;
  if (typeof expected === "number") return assert.ok(isNear(actual, expected), message);
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), message);
  for (const key of Object.keys(expected)) assert.ok(isNear(actual[key], expected[key]), message);
}

// ---- Inputs and outputs

const ENDS = [
  ["are by y, then x", ".. 1^ 1<\n1> .. 1v\n.. 1< 1<", "2,0 0,1 2,1", "1,0 0,1 1,2"],
  ["span a run of many lines", "1> ".repeat(70) + "2> ".repeat(5), "0,0", "74,0"],
  ["span a tunnel", "1> t> .. p^ T> 1>", "0,0", "5,0"],
  ["include tunnels that have no partner", "T> 1> t>", "0,0", "2,0"],
  ["include each half of a splitter", "1> s> 1>\n.. .. ..", "0,0 1,1", "2,0 1,1"],
  ["include the halves of a splitter that faces south", "sv ..\n.. 1v", "0,0 1,0", "0,0 1,1"],
  ["leave out a run that is side-loaded", "1> 1> 1>\n.. 1^ ..", "1,1", "2,0"],
  ["include belts that meet head on", "1> 1<", "0,0 1,0", "0,0 1,0"],
  ["include a belt that ends at a chest", "1> c^", "0,0", "0,0"],
  ["include a belt that ends at a splitter's side", "1> s^ ..", "0,0 1,0 2,0", "0,0 1,0 2,0"],
  ["include a belt that ends at a tunnel's hood", "1> T>", "0,0 1,0", "0,0 1,0"],
  ["leave out where an arm takes and drops", "1> 1> 1>\n.. av ..\n1> 1> 1>", "0,0", "2,2"],
  ["follow a long arm's reach", "1>\n1>\nlv\n1>\n1>", "0,0 0,1 0,3", "0,1 0,3 0,4"],
  ["leave out only the half of a splitter that an arm serves", "c^ a> s^ .. a> c^", "3,0", "2,0"],
  ["leave out a run on which a drill drops", "Dv .. ..\n.. .. ..\n.. .. ..\n1> 1> 1>", "", "2,3"],
  ["are absent from a loop", "1> 1v\n1^ 1<", "", ""],
];
for (const [claim, layout, inputs, outputs] of ENDS) {
  test(`inputs and outputs ${claim}`, async () => {
    const report = await rate(drawn(layout));
    assert.deepEqual([places(report.inputs), places(report.outputs)], [inputs, outputs]);
  });
}

test("inputs get full belts, of which outputs drain no more than a belt carries", async () => {
  const tiers = await rate(drawn("1> ..\n2> 2>\n3> 3>\n3> 1>\nT> t>\n1> 3>"));
  assertNear(rates(tiers.inputs), [15, 30, 45, 15, 15, 15]);
  assertNear(rates(tiers.outputs), [15, 30, 45, 15, 15, 15]);

  const crowded = await rate(drawn(".. 3v\n1> 1>\n.. 3^"));
  assertNear(rates(crowded.outputs), [15]);
});

test("--inputs and --outputs leave only those open", async () => {
  const splitter = drawn("s>");
  assertNear(rates((await rate(splitter, "--inputs", "1")).outputs), [7.5, 7.5]);
  assertNear(rates((await rate(splitter, "--inputs=0", "--inputs=1")).outputs), [15, 15]);
  assertNear(rates((await rate(splitter, "--outputs=none")).inputs), [0, 0]);
  const { inputs, outputs } = await rate(splitter, "--inputs=1, 0", "--outputs=1");
  assertNear(rates(inputs), [7.5, 7.5]);
  assertNear(rates(outputs), [0, 15]);
  assert.deepEqual([outputs[0].open, outputs[1].open], [false, true]);
});

// ---- Feeds and machines

test("--feed says what each lane gets", async () => {
  const belts = drawn("1>\n1>\n1>\n1>");
  const lanes = ({ outputs }) => outputs.map(({ left, right }) => [left, right]);
  const [ore, coal, plate] = ["iron-ore", "coal", "iron-plate"].map((item) => ({ [item]: 7.5 }));
  assert.deepEqual(lanes(await rate(belts, "--feed=0=iron-ore/coal,1=coal", "--feed=2=/coal")), [
    [ore, coal],
    [coal, coal],
    [{}, coal],
    [plate, plate],
  ]);
  assert.deepEqual(lanes(await rate(belts, "--feed=1=coal/none,iron-ore", "--inputs=0,1")), [
    [ore, ore],
    [coal, {}],
    [{}, {}],
    [{}, {}],
  ]);
});

test("the left lane is on the left as items go", async () => {
  // Only the lane that is further from a tunnel's hood gets on from the side.
  const { outputs } = await rate(drawn("T> 1>\n1^ .."), "--feed=iron-ore/coal");
  assertNear(outputs[0].right, { coal: 7.5 });
});

test("splitters keep their priorities and filters", async () => {
  const favouring = drawn("s>", { s: { output_priority: "right" } });
  assertNear(rates((await rate(favouring, "--inputs=0")).outputs), [0, 15]);
  const sorting = drawn("s>", { s: { output_priority: "right", filter: "coal" } });
  const { outputs } = await rate(sorting, "--inputs=0", "--feed=coal/stone");
  assertNear(outputs[0].items, { stone: 7.5 });
  assertNear(outputs[1].items, { coal: 7.5 });
});

test("an arm takes from the side that its blueprint faces", async () => {
  const { inputs, outputs } = await rate(drawn("1^ a> 1^\n.. .. ..\n1v f< 1v"));
  assert.equal(places(inputs), "0,0 2,2");
  assertNear(rates(outputs), [60 / 72, 60 / 26]);
});

const SMELTER = "1^ a> F^ .. a> 1^";

test("where there are machines, an input with no feed stays shut", async () => {
  const { inputs, outputs } = await rate(drawn(`${SMELTER} .. 1^`), "--feed=0=iron-ore/coal");
  assert.deepEqual([inputs[0].open, inputs[1].open], [true, false]);
  assertNear(rates(outputs), [1 / 3.2, 0]);
  assert.match(await print(drawn(SMELTER)), /shut\n.*Inputs shut for want of a feed: 1\./s);
});

test("what machines make and use is reported, and a furnace burns only what it is fed", async () => {
  const fed = await rate(drawn(SMELTER), "--feed=0=stone/coal");
  assertNear(fed.made, { "stone-brick": 1 / 3.2 });
  assertNear(fed.used, { stone: 2 / 3.2, coal: 0.0225 });
  assertNear(fed.inputs[0].items, fed.used);
  const cold = await rate(drawn(SMELTER), "--feed=0=stone");
  assert.deepEqual([cold.made, cold.unfuelled], [{}, 1]);

  const gears = await rate(drawn("1^ f> A^ .. .. f> 1^"), "--feed=iron-plate");
  assertNear(gears.outputs[0].items, { "iron-gear-wheel": 1 });
});

test("drills stand on iron ore, and a burner is stoked unless an arm fills it", async () => {
  const drills = await rate(drawn("1< .. 1> 1>\nd^ .. D^ .."));
  assertNear(rates(drills.outputs), [0.25, 0.5]);
  assertNear(drills.made, { "iron-ore": 0.75 });
  assertNear(drills.stoked, { coal: 0.0375 });

  const served = drawn("1< .. .. ..\nd^ .. a< 1v");
  assertNear(rates((await rate(served)).outputs), [0]);
  const { inputs, outputs, stoked } = await rate(served, "--feed=wood");
  assertNear([...rates(inputs), ...rates(outputs)], [0.075, 0.25]);
  assert.deepEqual(stoked, {});
});

// ---- Steadiness

test("rates are those after long belts and chests have filled", async () => {
  const long = await rate(drawn("1> ".repeat(600)));
  assertNear(rates(long.outputs), [15]);

  const tapped = drawn("1> s> 1>\n.. .. 1> f> c^");
  const filled = await rate(tapped, "--inputs=0");
  assertNear(rates(filled.outputs), [15]);
  assert.ok(filled.seconds > (1600 * 26) / 60);
  assert.equal(filled.full_chests, 1);

  const emptied = await rate(tapped, "--inputs=0", "--empty-chests");
  assertNear(rates(emptied.outputs), [15 - 60 / 26]);
  assertNear(emptied.emptied, { "iron-plate": 60 / 26 });
});

test("a chest that an arm takes from is not emptied", async () => {
  const { outputs, emptied } = await rate(drawn("1^ a> c^ f> 1^"), "--empty-chests");
  assertNear(rates(outputs), [60 / 72]);
  assert.deepEqual(emptied, {});
});

test("a large blueprint has less time, and is said not to be steady if it needs more", async () => {
  const idle = Array.from({ length: 40000 }, (_, i) =>
    entity("wooden-chest", 0.5 + (i % 200), 2.5 + Math.floor(i / 200)),
  );
  const { entities } = draw("1^ a> c^", { c: { name: "steel-chest" } }).blueprint;
  const file = fileOf(pack(blueprint([...entities, ...idle])));
  const { steady, seconds, inputs } = JSON.parse(await print(file, "--json"));
  assert.equal(steady, false);
  assert.ok(seconds > 3500 && seconds <= 3600);
  assertNear(rates(inputs), [60 / 72]);
  assert.match(await print(file), /^NOT steady after .*\nChests that may still be filling: /m);
});

test("--seconds lengthens the measure, and cannot cut it short", async () => {
  const drill = drawn("1<\nd^");
  const brief = await rate(drill, "--seconds=1");
  assertNear(rates(brief.outputs), [0.25]);
  assert.equal((await rate(drill, "--seconds=1000")).seconds, brief.seconds + 1000);
});

// ---- The command

test("the table has each gate, what is made and what is skipped", async () => {
  const plan = draw(`${SMELTER} p^ p^ 1v`);
  plan.blueprint.label = "Kiln\u001b[2J";
  const table = await print(fileOf(pack(plan)), "--feed=0=iron-ore/coal");
  assert.equal(
    table.replace(/after \d+/, "after N"),
    `Kiln?[2J, 9 by 2 tiles, 6 structures

Input      x     y  way     items/s    left   right
     0     0     0  north      0.34    0.31    0.02  coal 0.02, iron-ore 0.31
     1     8     0  south      shut

Output     x     y  way     items/s    left   right
     0     5     0  north      0.31    0.00    0.31  iron-plate
     1     8     0  south      0.00    0.00    0.00

Made                        items/s
  iron-plate                   0.31

Used                        items/s
  coal                         0.02
  iron-ore                     0.31

Skipped
     2 small-electric-pole

Steady after N seconds of play.
Inputs shut for want of a feed: 1. Give one with --feed, as in --feed 0=iron-ore/coal.
`,
  );
});

test("a book's first page is run, unless another is chosen", async () => {
  const fast = draw("2>");
  fast.blueprint.label = "Fast";
  const file = fileOf(pack(book(draw("1>"), book(fast))));
  const first = await rate(file);
  assert.deepEqual([first.page, first.pages, total(first.outputs)], [0, 2, 15]);
  assert.match(await print(file), /Other pages: 1\./);
  assert.equal(total((await rate(file, "--page=1")).outputs), 30);
  assert.match(await print(file, "--list"), /^Page 0: 1 by 1 .*\nPage 1: Fast, 1 by 1 .*\n$/);
  assertComplaint(await run(["rate", file, "--page=2"]), 2, /no page 2: the file has 2/);
});

test("a blueprint may come on standard input, or as Windows saves it", async () => {
  const plan = JSON.stringify(blueprint(draw("1>").blueprint.entities, { label: "Jörð 🌍" }));
  const piped = start(["rate", "-", "--json"]);
  piped.child.stdin.end(plan);
  assert.equal(JSON.parse((await piped.done).stdout).label, "Jörð 🌍");
  for (const encoding of ["utf8", "utf16le"]) {
    const { label } = await rate(fileOf(Buffer.from(`\ufeff${plan}\r\n`, encoding)));
    assert.equal(label, "Jörð 🌍");
  }
});

test("an empty blueprint runs, and so does one as wide as may be read", async () => {
  assert.deepEqual((await rate(fileOf(pack(blueprint([]))))).outputs, []);
  const corners = [-1e6, 1e6].map((at) => entity("transport-belt", at, at));
  assertNear(rates((await rate(fileOf(pack(blueprint(corners))))).outputs), [15, 15]);
});

test("a mistake in a list is named", async () => {
  const splitter = drawn("s>");
  for (const [option, pattern] of [
    ["--inputs=2", /--inputs: there is no input 2: the blueprint has 2, counted from 0/],
    ["--outputs=0,99999999999999999999", /--outputs: there is no output 9+:/],
    ["--inputs=0,,1", /'' is not the number of an input/],
    ["--outputs=-1", /'-1' is not the number of an output/],
    ["--feed=2=coal", /--feed: there is no input 2/],
    ["--feed=0=iron_ore", /there is no item 'iron_ore'; did you mean iron-ore\?/],
    ["--feed=0=coal/coal/coal", /there is no item 'coal\/coal'/],
    ["--feed=0=", /a feed names no item/],
    ["--feed=0=iron-ore,0=coal", /an input has two feeds/],
    ["--feed=iron-ore,coal", /an input has two feeds/],
    ["--seconds=0", /--seconds must be a number from 1/],
  ]) {
    assertComplaint(await run(["rate", splitter, option]), 2, pattern);
  }
  const repeated = Array(257).fill("--inputs=0");
  assertComplaint(await run(["rate", splitter, ...repeated]), 2, /given over 256 times/);
});

test("a file that cannot be read, built or run is a failure", async () => {
  for (const [file, pattern] of [
    [`${drawn("1>")}.missing`, /plan.txt.missing: No such file/],
    [fileOf(Buffer.from([0x50, 0x4b, 3, 4, 0])), /this is not a blueprint: it is not text/],
    [drawn("A^", { A: { recipe: "iron-plate" } }), /tile 0, 0: .* cannot make iron-plate/],
    [drawn("1^ ".repeat(5001)), /it has 10002 inputs and outputs, of at most 10000/],
  ]) {
    assertComplaint(await run(["rate", file]), 1, pattern);
  }
});

// ---- Real blueprints, against their authors' own analysis

const PAIRS = ["0,1", "0,2", "0,3", "1,2", "1,3", "2,3"];

/** For each input alone, whether every output gets an equal share of a belt. */
function spreadsEvenly(name, count) {
  return Promise.all(
    Array.from({ length: count }, async (_, input) => {
      const { inputs, outputs } = await rate(sharedFile(name), `--inputs=${input}`);
      assert.deepEqual([inputs.length, outputs.length], [count, count]);
      assertNear(total(outputs), 15);
      return rates(outputs).every((each) => isNear(each, 15 / count));
    }),
  );
}

/** What passes between each two inputs and each two outputs. */
async function throughputs(name) {
  const totals = [];
  for (const inputs of PAIRS) {
    const reports = PAIRS.map((outputs) =>
      rate(sharedFile(name), "--inputs", inputs, "--outputs", outputs),
    );
    totals.push(...(await Promise.all(reports)).map((report) => total(report.outputs)));
  }
  return totals;
}

test("4x4_balancer spreads evenly, and carries any two belts in full", needsShared, async () => {
  assert.deepEqual(await spreadsEvenly("4x4_balancer", 4), Array(4).fill(true));
  assertNear(await throughputs("4x4_balancer"), Array(36).fill(30));
});

test("4x4_balancer_throughput_limited spreads evenly, but is limited", needsShared, async () => {
  const name = "4x4_balancer_throughput_limited";
  assert.deepEqual(await spreadsEvenly(name, 4), Array(4).fill(true));
  assertNear(total((await rate(sharedFile(name), "--inputs=0,1", "--outputs=0,3")).outputs), 15);
});

test("3x3_not_balanced does not spread evenly", needsShared, async () => {
  assert.deepEqual(await spreadsEvenly("3x3_not_balanced", 3), Array(3).fill(false));
});

test("smelting_24_steel_furnaces makes 15 plates a second", needsShared, async () => {
  for (const feed of ["0=iron-ore,1=coal", "0=coal,1=iron-ore", "iron-ore/coal"]) {
    const { outputs, used } = await rate(sharedFile("smelting_24_steel_furnaces"), "--feed", feed);
    assert.equal(outputs.length, 1);
    assertNear(outputs[0].items, { "iron-plate": 15 });
    assertNear(used, { "iron-ore": 15, coal: 0.54 });
  }
});

test("mining_24_drills gives 12 ore a second", needsShared, async () => {
  const { inputs, outputs, skipped } = await rate(sharedFile("mining_24_drills"));
  assert.deepEqual(inputs, []);
  assertNear(rates(outputs), [6, 6]);
  assert.deepEqual(skipped, { "medium-electric-pole": 4 });
});

test("every real blueprint loads and runs", needsShared, async () => {
  assert.ok(sharedNames.length >= 11);
  for (const name of sharedNames) {
    assert.ok((await rate(sharedFile(name))).width > 0, name);
  }
});
