// How long a move between two servers takes, with three NATS servers and three of Tellus on loopback.
//
//   node bench/move.mjs [MOVES]
//
// It prints one JSON object, and fails if the target is missed. $TELLUS names the program. A move is
// timed from when the client sends its command until it holds its avatar in the other scene. The
// player carries 20 items, and the game has 20 ticks a second.
//
//   running   to a scene that is running on another server
//   new       to one that is made for the move, wherever the cluster puts it
import { setTimeout as sleep } from "node:timers/promises";
import { clusterFlag, eventually, join, startNats } from "../tests/cluster/rig.mjs";
import { enter } from "../tests/cluster/traders.mjs";

const TARGET_MS = 250;
const ITEMS = 20;
const TICK_MS = 50;
const TOKEN = "an-operator-token-for-a-benchmark";

async function timeMove(client, to) {
  const began = performance.now();
  const arrived = new Promise((resolve) => {
    const stop = client.on("enter", () => {
      if (client.scene.name === to && client.avatar !== null) {
        queueMicrotask(() => stop());
        resolve(performance.now() - began);
      }
    });
  });
  const answer = await client.send("travel", { to });
  if (!answer.ok) throw new Error(`cannot move to ${to}: ${answer.reason}`);
  return arrived;
}

// Each begins at another point of the tick.
async function timeMoves(client, count, name) {
  const times = [];
  for (let i = 0; i < count; i++) {
    await sleep(3 * TICK_MS + ((i * 31) % TICK_MS));
    times.push(await timeMove(client, name(i)));
  }
  times.sort((a, b) => a - b);
  const at = (share) => Math.round(times[Math.ceil(share * count) - 1]);
  return { median_ms: at(0.5), p95_ms: at(0.95), most_ms: at(1) };
}

async function findHolders(server) {
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const listed = await (await fetch(`${server.url}tellus/operator/scenes`, { headers })).json();
  const holders = Object.fromEntries(
    listed.scenes.map(({ name, url }) => [name, url ?? server.url]),
  );
  return { holders, servers: listed.servers.length };
}

async function measure(owner, count) {
  const flags = [clusterFlag(await startNats(owner, 3)), `--operator-token=${TOKEN}`];
  const [server] = await Promise.all([1, 2, 3].map(() => join(owner, flags)));
  await eventually("all to meet", async () => (await findHolders(server)).servers === 3);
  const client = await enter(server.url, "walker");
  owner.after(() => client.close());
  for (let i = 0; i < ITEMS; i++) await client.send("make", { label: `item ${i}` });

  await timeMove(client, "camp-a");
  const { holders } = await findHolders(server);
  if (holders.main === holders["camp-a"]) throw new Error("both scenes are on one server");
  const running = await timeMoves(client, count, (i) => (i % 2 ? "camp-a" : "main"));
  const made = await timeMoves(client, Math.ceil(count / 2), (i) => `camp-${i}`);
  return { moves: count, target_ms: TARGET_MS, running, new: made };
}

const count = Number(process.argv[2] ?? 100);
if (!Number.isInteger(count) || count < 1 || count > 2000) {
  console.error("usage: node bench/move.mjs [MOVES], with 1 to 2,000 moves");
  process.exit(2);
}
const endings = [];
try {
  const figures = await measure({ after: (end) => endings.unshift(end) }, count);
  console.log(JSON.stringify(figures));
  process.exitCode = figures.running.most_ms <= TARGET_MS ? 0 : 1;
} finally {
  for (const end of endings) await end();
}
