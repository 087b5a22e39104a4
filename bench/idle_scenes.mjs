// What loaded scenes with nobody in them cost a real server, on Linux. docs/benchmarks.md defines it.
//
//   node bench/idle_scenes.mjs GAME TYPE [--scenes 1000] [--data] [--seconds 5]
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const TOKEN = "for-this-benchmark-alone";
const LOT = 50;
const OPENER = `
tellus.backend("bench_open", function(args)
  for i = args.first, args.last do tellus.open_scene("idle-" .. i, args.type) end
end)
`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scenes: { type: "string" }, seconds: { type: "string" }, data: { type: "boolean" } },
});
const [source, type] = positionals;
const scenes = Number(values.scenes ?? 1000);
const seconds = Number(values.seconds ?? 5);
if (positionals.length !== 2 || !(Number.isInteger(scenes) && scenes > 0 && seconds > 0)) {
  console.error("usage: idle_scenes.mjs GAME TYPE [--scenes N] [--data] [--seconds S]");
  process.exit(2);
}

/**
 * @param {number} pid
 * @returns {{kilobytes: number, threads: number, files: number, cpu: number}}
 */
function look(pid) {
  const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
  const times = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return {
    kilobytes: Number(status.match(/^VmRSS:\s+(\d+)/m)?.[1]),
    threads: Number(status.match(/^Threads:\s+(\d+)/m)?.[1]),
    files: fs.readdirSync(`/proc/${pid}/fd`).length,
    cpu: (Number(times[11]) + Number(times[12])) / 100,
  };
}

/**
 * @param {string} url
 * @param {object} body
 */
async function open(url, body) {
  const response = await fetch(new URL("/tellus/backend/bench_open", url), {
    method: "POST",
    headers: { Authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
}

/**
 * @param {string} url
 * @param {string} metric
 * @returns {Promise<number>} its value for the type of scene
 */
async function read(url, metric) {
  const lines = (await (await fetch(new URL("/metrics", url))).text()).split("\n");
  const line = lines.find((one) => one.startsWith(`tellus_scenes_${metric}{type="${type}"}`));
  return Number(line?.split(" ").at(-1) ?? 0);
}

/**
 * @param {string} url
 * @param {number} pid
 */
async function measure(url, pid) {
  const before = look(pid);
  for (let first = 1; first <= scenes; first += LOT) {
    const last = Math.min(first + LOT - 1, scenes);
    await open(url, { first, last, type });
    for (let tries = 0; (await read(url, "loads_total")) < last; tries++) {
      if (tries === 600) throw new Error(`the first ${last} scenes were never all loaded`);
      await sleep(50);
    }
  }
  const loaded = look(pid);
  await sleep(seconds * 1000);
  const after = look(pid);
  if ((await read(url, "loaded")) < scenes) throw new Error("some scenes have closed");
  return {
    scenes,
    rss_mb: Math.round(after.kilobytes / 1024),
    kb_per_scene: Math.round((after.kilobytes - before.kilobytes) / scenes),
    threads: after.threads,
    open_files: after.files,
    cores: Number(((after.cpu - loaded.cpu) / seconds).toFixed(2)),
  };
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "tellus-idle-"));
const game = path.join(scratch, "game");
fs.cpSync(source, game, { recursive: true });
fs.mkdirSync(path.join(game, "public"), { recursive: true });
for (const name of fs.readdirSync(game).filter((one) => one.endsWith(".lua"))) {
  const script = fs.readFileSync(path.join(game, name), "utf8");
  const lasting = script.replaceAll(/close_after = [\w.]+/g, "close_after = false");
  fs.writeFileSync(path.join(game, name), lasting);
}
fs.appendFileSync(path.join(game, "main.lua"), OPENER);
const flags = [
  "--port=0",
  "--unload-after=100000",
  `--max-scenes=${scenes + 1}`,
  `--backend-token=${TOKEN}`,
  ...(values.data ? ["--data", path.join(scratch, "world")] : []),
];
const server = spawn(process.env.TELLUS ?? "build/tellus", ["serve", game, ...flags], {
  stdio: ["ignore", "pipe", "inherit"],
});
const ended = once(server, "close");
try {
  const [line] = await Promise.race([once(server.stdout, "data"), ended]);
  const url = String(line).match(/http:\S+/)?.[0];
  if (!url || !server.pid) throw new Error("the server did not start");
  console.log(JSON.stringify(await measure(url, server.pid)));
} finally {
  server.kill("SIGKILL");
  await ended;
  fs.rmSync(scratch, { recursive: true });
}
