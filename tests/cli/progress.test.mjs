// Progress, under the pseudo-terminal that script(1) makes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { draw, fileOf, pack } from "./blueprints.mjs";
import { makeFolder, makeGame, meadow, program, run, serve, start, YARD } from "./program.mjs";

const WIPE = "\r\x1B[K";
const DRAWING = new RegExp(`\\r([^\\r\\n]*)${"\x1B"}\\[K`, "g");

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const eager = { ...process.env, SHELL: "/bin/sh", TERM: "xterm", TELLUS_PROGRESS_DELAY: "0" };

function startOnTerminal(args, { before = "", after = "", env = {} } = {}) {
  const line = `${before} exec ${[program, ...args].map(quote).join(" ")} ${after}`;
  return start(["-qefc", line, "/dev/null"], { command: "script", env: { ...eager, ...env } });
}

/** What was drawn, and what is left on the screen. Nothing may be written after a drawing but a wipe. */
function read(output) {
  const drawings = [];
  const left = output.replace(DRAWING, (whole, text, at) => {
    if (text !== "") {
      drawings.push(text);
      assert.match(output.slice(at + whole.length), /^\r[^\n]/, `"${text}" was not wiped`);
    }
    return "";
  });
  return { drawings, left: left.replaceAll("\r\n", "\n") };
}

async function onTerminal(args, options) {
  const { status, stdout } = await startOnTerminal(args, options).done;
  return { status, ...read(stdout) };
}

const game = makeGame();
const world = path.join(makeFolder({}), "world");
const fresh = () => path.join(makeFolder({}), "new");
await run(["run", game, "--ticks=200", "--bots=2", "--data", world]);

const BAR = String.raw` {2}\[[#.]{20}\] +\d+%$`;

const JOBS = [
  [() => ["run", game, "--ticks=100"], `Running${BAR}`],
  [() => ["check", meadow], `Running${BAR}`],
  [() => ["replay", world], `Replaying${BAR}`],
  [() => ["replay", world, "--until=100", "--dump"], `Replaying${BAR}`],
  [() => ["replay", world, "--log"], `Replaying${BAR}`],
  [() => ["replay", world, "--history=1.mood"], `Replaying${BAR}`],
  [() => ["replay", world, "--game", game], `Replaying${BAR}`],
  [() => ["restore", world, fresh(), "--tick=100"], `Restoring${BAR}`],
  [() => ["backup", world, fresh()], `Copying${BAR}`],
  [() => ["rate", fileOf(pack(draw("1> 1>")))], "Running until it is steady {2}0 s$"],
];

for (const [args, pattern] of JOBS) {
  const name = args().filter((word) => !word.startsWith("/"));
  test(`${name.join(" ")} shows progress on a terminal, and leaves no trace`, async () => {
    const shown = await onTerminal(args());
    assert.equal(shown.status, 0, shown.left);
    assert.match(shown.drawings[0], new RegExp(`^${pattern}`));

    const piped = await run(["-c", `exec "$@" 2>&1`, "sh", program, ...args()], {
      command: "sh",
      env: eager,
    });
    assert.equal(shown.left, piped.stdout);
  });
}

test("a replay that differs wipes it too, and one that lists hashes has none", async () => {
  const other = makeGame(YARD.replace("= args.mood", "= 7"));
  const differs = await onTerminal(["replay", world, "--game", other]);
  assert.match(differs.drawings[0], /^Replaying/);
  assert.match(differs.left, /^At tick \d+/);
  assert.deepEqual((await onTerminal(["replay", world, "--hashes"])).drawings, []);
});

test("the benchmarks show it", async () => {
  const trace = path.join(makeFolder({ "a.csv": "tick,id,x,y\n1,1,0,0\n2,1,5,0\n" }), "a.csv");
  for (const args of [
    ["small"],
    ["commands"],
    ["factory", "--entities=1"],
    ["saving", "--entities=10"],
    ["replay", "--game", game],
    [trace],
  ]) {
    const { status, drawings, left } = await onTerminal(["bench", ...args, "--ticks=2"]);
    assert.equal(status, 0, left);
    assert.match(drawings[0], new RegExp(BAR));
  }
});

test("bots count up to the end of their play", async (t) => {
  const server = await serve(t);
  const bots = startOnTerminal(["bots", server.url, "--count=2", "--seconds=10"], {
    before: "stty -echo noflsh;", // so that Ctrl-C neither adds to the output nor cuts it
  });
  await bots.until(() => bots.stdout.includes("Playing  [#"));
  bots.child.stdin.write("\x03");
  const { status, stdout } = await bots.done;
  const { drawings } = read(stdout);
  assert.equal(status, 0);
  assert.match(drawings[0], /^Joining/);
  assert.match(drawings.join("\n"), /^Playing {2}\[#+\.*\] +[1-9]\d*%$/m);
});

test("a server shows its recovery, unless its log is JSON", async () => {
  const data = fresh();
  const crashed = start(["serve", game, "--port=0", "--data", data]);
  await crashed.until(() => crashed.stdout.includes("Serving"));
  const bots = await run([
    "bots",
    crashed.stdout.match(/http\S+/)[0],
    "--count=1",
    "--seconds=0.1",
  ]);
  assert.equal(bots.status, 0, bots.stderr);
  crashed.child.kill("SIGKILL");
  await crashed.done;

  for (const format of ["text", "json"]) {
    const copy = fresh();
    fs.cpSync(data, copy, { recursive: true });
    const server = startOnTerminal(["serve", game, "--port=0", "--data", copy], {
      env: { TELLUS_LOG_FORMAT: format },
    });
    await server.until(() => server.stdout.includes("Serving"));
    server.child.stdin.write("\x03");
    const { drawings } = read((await server.done).stdout);
    assert.equal(
      drawings[0]?.split("  ")[0],
      format === "text" ? "Recovering the world" : undefined,
    );
  }
});

test("a line of the log takes the place of the progress", async () => {
  const noisy = makeGame(`${YARD} tellus.on("tick", function() print("tick") end)`);
  const { stdout } = await startOnTerminal(["run", noisy, "--ticks=2"]).done;
  assert.match(stdout.split(WIPE)[1], /^\S+Z tick\r\n/);
});

test("it fits a narrow terminal, and spares a dumb one or a file", async () => {
  const args = ["run", game, "--ticks=1"];
  const drawn = async (options) => (await onTerminal(args, options)).drawings;
  assert.deepEqual(await drawn({ before: "stty cols 14;" }), ["Running  [###"]);
  assert.deepEqual(await drawn({ env: { TERM: "dumb" } }), []);
  assert.deepEqual(await drawn({ env: { TELLUS_PROGRESS_DELAY: "3600" } }), []);

  const file = fresh();
  assert.deepEqual(await drawn({ after: `2>${quote(file)}` }), []);
  assert.equal(fs.readFileSync(file, "utf8"), "");
});
