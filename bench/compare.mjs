// Runs Tellus and Colyseus on the same work, one after the other, and prints them side by side.
//
//   node compare.mjs PROGRAM [TRACE.csv | FOLDER]...
//
// It fails if a replica or a checksum is wrong. A missed target is only shown.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { compareSockets } from "./sockets.mjs";
import {
  CASE_TARGETS,
  CLIENT_TARGET,
  COMMANDS_TARGET,
  LOSSY_TARGET,
  TRACE_TARGETS,
  VARIANT_TARGETS,
} from "./targets.mjs";

const PEER = fileURLToPath(new URL("colyseus.mjs", import.meta.url));
const CLIENT = fileURLToPath(new URL("client.mjs", import.meta.url));
const ROUNDS = 5;
const PEER_TICKS = { small: 100, large: 5, crowd: 100 };
const TICKS = { small: 100, large: 100, crowd: 100, huge: 20 };
const WIDTHS = [46, 10, 10, 9, 9, 8];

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

const variantName = (variant) => [variant.case, ...variant.flags].join(" ");

// A machine's speed drifts, so all take turns, and each one's middle turn counts.
function measureCases() {
  const turns = new Map();
  const note = (name, result) => turns.set(name, [...(turns.get(name) ?? []), result]);
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of Object.keys(CASE_TARGETS)) {
      note(name, ours(name, "--ticks", TICKS[name]));
      for (const variant of VARIANT_TARGETS.filter((variant) => variant.case === name)) {
        note(variantName(variant), ours(name, "--ticks", TICKS[name], ...variant.flags));
      }
      if (name in PEER_TICKS) note(`their ${name}`, theirs([name, String(PEER_TICKS[name])]));
    }
  }
  return (name) => turns.get(name)?.sort((a, b) => a.tick_ms - b.tick_ms)[ROUNDS >> 1];
}

function compareCases() {
  const result = measureCases();
  for (const [name, target] of Object.entries(CASE_TARGETS)) {
    const [our, their] = [result(name), result(`their ${name}`)];
    for (const { checksum } of their ? [our, their] : [our]) {
      if (checksum !== target.checksum) throw Error(`${name} has the wrong checksum, ${checksum}`);
    }
    const other = target.of ? result(target.of) : their;
    const label = `${name}, ms a tick${target.of ? `, beside our ${target.of}` : ""}`;
    row(label, our.tick_ms, other.tick_ms, target.time, true);
    row(`${name}, bits an update`, our.bits_per_update, their?.bits_per_update, target.bits);
    if (target.megabytes) row(`${name}, peak MB`, our.peak_rss_mb, undefined, target.megabytes);
  }
  const { case: name, flags, bits } = LOSSY_TARGET;
  const lossy = ours(name, ...flags);
  row(`${variantName(LOSSY_TARGET)}, ms`, lossy.tick_ms);
  row(`${variantName(LOSSY_TARGET)}, bits`, lossy.bits_per_update, undefined, bits);
  return result;
}

function compareVariants(result) {
  console.log();
  print("", "with", "without", "ratio", "target");
  for (const variant of VARIANT_TARGETS) {
    const [varied, plain] = [result(variantName(variant)), result(variant.case)];
    const threaded = variant.flags[0] === "--threads";
    if (threaded && varied.bytes_hash !== plain.bytes_hash)
      throw Error("threads changed the bytes");
    row(`${variantName(variant)}, ms a tick`, varied.tick_ms, plain.tick_ms, variant.time, true);
  }
}

function measureClient() {
  process.env.TELLUS = resolve(program);
  const figures = run(process.execPath, [CLIENT], "inherit");
  console.log();
  print(`The web client, in ${figures.engine}`, "Tellus", "", "", "target");
  row("a crowd's frames back to back, ms each", figures.frame_ms, undefined, CLIENT_TARGET);
  row("as they arrive, ms each", figures.live_frame_ms, undefined, CLIENT_TARGET);
  row("reading 1,000 poses, ms", figures.read_ms);
  row("reading 1,000 poses, bytes of garbage", figures.garbage_bytes);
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
  const result = compareCases();
  for (const path of traces) compareTrace(path);
  compareVariants(result);
  compareCommands();
  measureClient();
  compareSockets(program, print, row);
  if (traces.length === 0) console.log("\nNo traces were played. Name some with TRACES=PATH.");
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
}
