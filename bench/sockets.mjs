// The rows of compare.mjs about whole servers: Tellus beside a bare loop, and beside Colyseus.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { SOCKET_TARGETS, SURGE_TARGET } from "./targets.mjs";
import { TICK_RATE } from "./workload.mjs";

const PEER = fileURLToPath(new URL("colyseus_server.mjs", import.meta.url));
const PERIOD = 1000 / TICK_RATE;
const TICKS = 400;
const SEARCH_TICKS = 200;
const MAX_TRIALS = 7;
const MAX_CLIENTS = 8192;
const PEER_GUESS = 16;

// An overloaded server has much to log, so that is shown only if it fails. Frames that were merely
// missed are for the caller to judge.
function run(command, args) {
  const options = { encoding: "utf8", timeout: 600_000 };
  const { status, stdout, stderr, error } = spawnSync(command, args.map(String), options);
  const result = stdout?.startsWith("{") ? JSON.parse(stdout) : {};
  if (status === 0 || (result.missed_frames > 0 && result.mismatches === 0)) return result;
  throw error ?? Error(`${command} ${args.join(" ")} failed:\n${stderr}`);
}

/**
 * The most clients for which `holds` was found true, or zero. From a guess, it doubles until that
 * fails and then bisects, to within a sixteenth or for at most MAX_TRIALS.
 */
export function mostHeld(guess, holds) {
  let [held, failed, next] = [0, Infinity, guess];
  for (let trial = 0; trial < MAX_TRIALS && next > held; trial++) {
    if (holds(next)) held = next;
    else failed = next;
    if (failed - held <= held / 16) break;
    next = Math.min(failed === Infinity ? 2 * held : (held + failed) >> 1, MAX_CLIENTS);
  }
  return held;
}

// On the cores that `tellus bench sockets` takes: the last for the server, the first for clients.
function theirs(clients) {
  const [, list] = readFileSync("/proc/self/status", "utf8").match(/^Cpus_allowed_list:(.*)/m);
  const cores = list.match(/\d+/g);
  const script = [process.execPath, PEER, clients, SEARCH_TICKS, cores[0]];
  return run("taskset", ["-c", cores.at(-1), ...script]);
}

const isInside = (result) =>
  result.tick_p99_ms > 0 && result.tick_p99_ms <= PERIOD && !result.missed_frames;

/** `print` and `row` are those of compare.mjs. */
export function compareSockets(program, print, row) {
  console.log();
  if (process.platform !== "linux") return console.log("Whole servers are run only on Linux.");
  const ours = (transport, clients, ticks, ...more) => {
    const flags = ["--transport", transport, "--clients", clients, "--ticks", ticks, ...more];
    return run(program, ["bench", "sockets", ...flags, "--json"]);
  };

  print("A whole server on one core", "Tellus", "bare loop", "ratio", "target");
  const held = {};
  for (const [transport, { clients, overFloor }] of Object.entries(SOCKET_TARGETS)) {
    const full = ours(transport, clients, TICKS);
    const name = `${transport}, ${clients} clients`;
    row(`${name}, 99th CPU ms a tick`, full.tick_p99_ms, undefined, PERIOD);
    row(`${name}, 99th ms until sent`, full.sent_p99_ms);
    row(`${name}, mean ms of frames`, full.frames_ms);
    row(`${name}, mean ms of all else`, full.host_ms, full.floor_ms, overFloor, true);
    row(`${name}, frames missed`, full.missed_frames, undefined, 0);

    const surge = ours(transport, SURGE_TARGET.clients, 40, "--surge", SURGE_TARGET.surge);
    const label = `${transport}, ${surge.surge} join in 1 s`;
    row(`${label}, worst delay ms`, surge.surge_delay_ms, undefined, PERIOD);
    row(`${label}, s until all play`, surge.surge_s);
    row(`${label}, frames missed`, surge.missed_frames, undefined, 0);

    const trial = (count) => (count === clients ? full : ours(transport, count, SEARCH_TICKS));
    held[transport] = mostHeld(clients, (count) => isInside(trial(count)));
  }

  console.log();
  print("", "Tellus", "Colyseus", "ratio");
  const their = mostHeld(PEER_GUESS, (count) => isInside(theirs(count)));
  row("ws, clients that one core holds", held.ws, their);
  row("udp, clients that one core holds", held.udp);
}
