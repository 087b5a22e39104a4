// Runs Tellus and Colyseus on the same work, one after the other, and prints them side by side.
//
//   node compare.mjs PROGRAM [TRACE.csv | FOLDER]...
//
// It fails if a replica or a checksum is wrong. A missed target is only shown.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compareSockets } from "./sockets.mjs";
import { CASE_TARGETS, COMMANDS_TARGET, LOSSY_TARGET, TRACE_TARGETS } from "./targets.mjs";

const PEER = fileURLToPath(new URL("colyseus.mjs", import.meta.url));
const PEER_TICKS = { small: 100, large: 10, crowd: 100 };
const TICKS = { small: 100, large: 100, crowd: 100, huge: 20 };
const WIDTHS = [42, 10, 10, 9, 9, 8];

const [program, ...places] = process.argv.slice(2);

function run(command, args, stderr) {
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", stderr] };
  const { status, stdout, error } = spawnSync(command, args, options);
  if (status !== 0) throw error ?? Error(`${command} ${args.join(" ")} failed`);
  return JSON.parse(stdout);
}

const ours = (...args) => run(program, ["bench", ...args.map(String), "--json"], "inherit");
const theirs = (args, stderr = "inherit") => run(process.execPath, [PEER, ...args], stderr);

function print(label, ...cells) {
  const padded = cells.map((cell, i) => cell.padStart(WIDTHS[i + 1]));
  console.log([label.padEnd(WIDTHS[0]), ...padded].join("").trimEnd());
}

const figure = (value) =>
  value === undefined ? "" : `${+value.toPrecision(value < 1000 ? 3 : 6)}`;
const ratio = (value) => (value < 1 ? `1/${figure(1 / value)}` : `${figure(value)} x`);

// The target bounds our figure, or with `isRatio`, our figure over theirs.
function row(label, our, their, target, isRatio = false) {
  const cells = [figure(our), figure(their), their === undefined ? "" : ratio(our / their)];
  if (target !== undefined) {
    const met = (isRatio ? our / their : our) <= target;
    cells.push(isRatio ? ratio(target) : figure(target), met ? "met" : "MISSED");
  }
  print(label, ...cells);
}

function compareCases() {
  const results = {};
  for (const [name, target] of Object.entries(CASE_TARGETS)) {
    const our = ours(name, "--ticks", TICKS[name]);
    const their = name in PEER_TICKS ? theirs([name, String(PEER_TICKS[name])]) : undefined;
    results[name] = our;
    for (const { checksum } of their ? [our, their] : [our]) {
      if (checksum !== target.checksum) throw Error(`${name} has the wrong checksum, ${checksum}`);
    }
    if (target.of) {
      row(`${name}, ms a tick`, our.tick_ms);
      const times = our.tick_ms / results[target.of].tick_ms;
      row(`${name}, time over our ${target.of}'s`, times, undefined, target.time);
    } else {
      row(`${name}, ms a tick`, our.tick_ms, their.tick_ms, target.time, true);
    }
    row(`${name}, bits an update`, our.bits_per_update, their?.bits_per_update, target.bits);
    if (target.megabytes) row(`${name}, peak MB`, our.peak_rss_mb, undefined, target.megabytes);
  }
  const { case: name, flags, bits } = LOSSY_TARGET;
  const lossy = ours(name, ...flags).bits_per_update;
  row(`${name} ${flags.join(" ")}, bits`, lossy, undefined, bits);
}

function compareCommands() {
  const { commands_per_s: our, plain_per_s: plain } = ours("commands");
  const verdict = our >= COMMANDS_TARGET ? "met" : "MISSED";
  const cells = [figure(our), figure(plain), ratio(our / plain), figure(COMMANDS_TARGET), verdict];
  console.log();
  print("", "Tellus", "plain Lua", "ratio", "target");
  print("Lua commands a second", ...cells);
}

function tracesIn(place) {
  if (!statSync(place).isDirectory()) return [place];
  const names = readdirSync(place).filter((name) => /\.csv$/i.test(name));
  return names.sort().map((name) => join(place, name));
}

function compareTrace(path) {
  const name = basename(path, ".csv");
  const our = ours(path).bytes_per_tick;
  let their;
  try {
    their = theirs([path], "ignore").bytes_per_tick;
  } catch {
    console.error(`Colyseus could not play ${path}; docs/benchmarks.md says what it can.`);
  }
  row(`${name}, bytes a tick`, our, their, TRACE_TARGETS[name]);
}

try {
  if (!program) throw Error("usage: node compare.mjs PROGRAM [TRACE.csv | FOLDER]...");
  const traces = places.flatMap(tracesIn);
  console.log(`${cpus()[0]?.model ?? "Unknown processor"}, Node ${process.versions.node}\n`);
  print("", "Tellus", "Colyseus", "ratio", "target");
  compareCases();
  for (const path of traces) compareTrace(path);
  compareCommands();
  compareSockets(program, print, row);
  if (traces.length === 0) console.log("\nNo traces were played. Name some with TRACES=PATH.");
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
}
