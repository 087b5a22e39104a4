// Runs three NATS servers and three Tellus servers on loopback, until it is interrupted.
//
//   node scripts/cluster.mjs PROGRAM GAME FOLDER PORT [FLAG...]
//
// The Tellus servers take PORT and the two after it, or free ones for 0, and the flags. With an
// empty FOLDER, nothing is kept.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { findNats, planNats, READY } from "./nats.mjs";

const COUNT = 3;

/** @typedef {{child: import("node:child_process").ChildProcess, ended: Promise<unknown>}} Server */

/**
 * Each has a process group of its own, so that Ctrl-C does not stop NATS before Tellus is done.
 * @param {Server[]} group
 * @param {string} name
 * @param {string[]} command
 * @param {RegExp} ready
 * @param {RegExp} shown
 * @returns {Promise<void>}
 */
function start(group, name, [program = "", ...args], ready, shown) {
  const child = spawn(program, args, { detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(child, "close").catch((error) => console.error(`${name}: ${error.message}`));
  group.push({ child, ended });
  return new Promise((resolve, reject) => {
    ended.then(() => reject(new Error(`${name} did not start`)));
    for (const input of [child.stdout, child.stderr]) {
      readline.createInterface({ input }).on("line", (line) => {
        if (shown.test(line)) console.log(`${name} (pid ${child.pid}): ${line}`);
        if (ready.test(line)) resolve();
      });
    }
  });
}

/** @param {Server[]} group */
async function stop(group) {
  for (const { child } of group) {
    child.kill("SIGINT");
    child.kill("SIGCONT");
  }
  await Promise.all(group.map(({ ended }) => ended));
}

const [program = "", game = "", kept = "", port = "", ...flags] = process.argv.slice(2);
if (!/^\d+$/.test(port)) {
  console.error("usage: node scripts/cluster.mjs PROGRAM GAME FOLDER PORT [FLAG...]");
  process.exit(2);
}
const folder = kept || fs.mkdtempSync(path.join(os.tmpdir(), "tellus-cluster-"));
/** @type {Server[]} */
const nats = [];
/** @type {Server[]} */
const tellus = [];
let isOver = false;

async function run() {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const plans = await planNats(COUNT, folder);
  const urls = plans.map(({ url }) => url).join();
  if (isOver) return;
  await Promise.all(
    plans.map(({ name, args }) =>
      start(nats, name, [findNats(), ...args], READY, /\[FTL]|is ready/),
    ),
  );
  if (isOver) return;
  await Promise.all(
    plans.map((_, i) => {
      const name = `tellus-${i + 1}`;
      const own = [
        `--port=${Number(port) && Number(port) + i}`,
        `--data=${path.join(folder, name)}`,
      ];
      const command = [program, "serve", game, `--cluster=${urls}`, ...own, ...flags];
      return start(tellus, name, command, /^Serving/, /./);
    }),
  );
  console.log(`The cluster is up, on ${urls}\nKill any one of them to try it. Ctrl-C stops all.`);
  await Promise.all(tellus.map(({ ended }) => ended));
}

process.stdout.on("error", () => {}); // a terminal that has gone must not leave the servers behind
const interrupted = new Promise((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
});
try {
  await Promise.race([run(), interrupted]);
} catch (error) {
  console.error(`cluster: ${/** @type {Error} */ (error).message}`);
  process.exitCode = 1;
}
isOver = true;
await stop(tellus);
await stop(nats);
if (!kept) fs.rmSync(folder, { recursive: true });
