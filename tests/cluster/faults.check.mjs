// One cluster suffers each fault in turn, while traders carry items between its scenes. Then its
// world is exported, replayed and counted.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { program, run } from "../cli/program.mjs";
import { clusterFlag, eventually, join, kill, STREAMS, startNats } from "./rig.mjs";
import { audit, Trader, travel } from "./traders.mjs";

const TRADERS = 12;
const MOST_SECONDS = 10;
const TOKEN = "an-operator-token-for-a-test";

const readiness = async ({ url }) => {
  const response = await fetch(`${url}readyz`);
  return { ok: response.ok, text: await response.text() };
};

test("of writers who race on a replicated stream, one wins", async (t) => {
  const [{ url }] = await startNats(t, 3);
  const command = path.join(path.dirname(program), "tests/test_cluster");
  const { status, stderr } = await run([url], { command });
  assert.equal(status, 0, stderr);
});

test("a cluster loses and doubles nothing, whatever fails", async (t) => {
  const nats = await startNats(t, 3);
  const flags = [
    clusterFlag(nats),
    "--snapshot-every=5",
    "--unload-after=1",
    `--operator-token=${TOKEN}`,
  ];
  const servers = await Promise.all([1, 2, 3].map(() => join(t, flags)));
  const traders = [];
  t.after(() => Promise.all(traders.map((trader) => trader.stop())));
  for (let i = 0; i < TRADERS; i++) traders.push(await Trader.start(servers[i % 3].url, i));

  /** The longest that anyone went without a confirmation, from a moment until all had travelled. */
  async function resume(t, since) {
    await travel(traders, 2);
    const waits = traders.flatMap(({ heard }) => {
      const times = [since, ...heard.filter((time) => time > since)];
      return times.slice(1).map((time, i) => (time - times[i]) / 1000);
    });
    const longest = Math.max(...waits);
    t.diagnostic(`the longest wait for a confirmation was ${longest.toFixed(1)} s`);
    assert.ok(longest <= MOST_SECONDS, `play stopped for ${longest} s`);
  }

  /** The index of the server that runs main, which is the worst to lose. */
  async function findMain() {
    const headers = { Authorization: `Bearer ${TOKEN}` };
    const look = async ({ url }) => {
      const { scenes } = await (await fetch(`${url}tellus/operator/scenes`, { headers })).json();
      return scenes.some(({ name, state }) => name === "main" && state === "running");
    };
    const found = async () => (await Promise.all(servers.map(look))).indexOf(true) + 1;
    return (await eventually("main to be running", found)) - 1;
  }

  const rejoin = (index) => join(t, [...flags, `--port=${servers[index].port}`]);

  await t.test("with no fault", (t) => resume(t, performance.now()));

  await t.test("a server is killed", async (t) => {
    const victim = await findMain();
    const since = performance.now();
    await kill(servers[victim]);
    await resume(t, since);
    servers[victim] = await rejoin(victim);
  });

  await t.test("a server is paused past its lease, and resumed", async (t) => {
    const victim = servers[await findMain()];
    const since = performance.now();
    victim.child.kill("SIGSTOP");
    try {
      await resume(t, since);
    } finally {
      victim.child.kill("SIGCONT");
    }
    await victim.logged(/the scene main has stopped: .*another server has taken the scene over/);
    await resume(t, performance.now());
  });

  await t.test("the NATS server that leads the worlds is killed", async (t) => {
    const { cluster } = await nats[0].ask("$JS.API.STREAM.INFO.tellus_game_worlds");
    assert.equal(cluster.replicas.length, 2);
    const victim = nats.find(({ name }) => name === cluster.leader);
    const since = performance.now();
    await victim.kill();
    try {
      await resume(t, since);
    } finally {
      await victim.startEmpty();
    }
    await travel(traders, 2);
  });

  async function sufferOutage() {
    for (const server of servers) {
      await eventually("/readyz to say why", async () => {
        const { ok, text } = await readiness(server);
        return !ok && /^NATS at 127\.0\.0\.1:.* is unreachable/.test(text);
      });
      await server.logged(/is unreachable; nothing is confirmed until it is stored/);
    }
    await sleep(500); // for what was stored to be told
    const count = () => traders.map(({ heard }) => heard.length);
    const before = count();
    await sleep(8000);
    assert.ok(servers.every(({ ended }) => !ended));
    assert.deepEqual(count(), before);
  }

  await t.test("all of NATS is killed, and comes back", async (t) => {
    await Promise.all(nats.map((server) => server.kill()));
    try {
      await sufferOutage();
    } finally {
      await Promise.all(nats.map((server) => server.start()));
    }
    const started = performance.now();
    for (const stream of STREAMS) await nats[0].describe(stream);
    const since = performance.now();
    t.diagnostic(`NATS took ${((since - started) / 1000).toFixed(1)} s to choose its leaders`);
    await resume(t, since);
    for (const server of servers) {
      await eventually("it to be ready", async () => (await readiness(server)).ok);
    }
  });

  await t.test("each server in turn is stopped and replaced", async (t) => {
    const since = performance.now();
    for (let i = 0; i < servers.length; i++) {
      await servers[i].stop();
      servers[i] = await rejoin(i);
      await travel(traders, 2);
    }
    await resume(t, since);
  });

  await t.test("every player and item is in one place, and every scene replays", async (t) => {
    await Promise.all(traders.map((trader) => trader.settle()));
    await Promise.all(traders.map((trader) => trader.stop()));
    await Promise.all(servers.map((server) => server.stop()));
    const items = await audit(nats, traders);
    const count = (tally) => traders.reduce((sum, trader) => sum + tally(trader), 0);
    const [confirmed, moves] = [count((one) => one.confirmed.length), count((one) => one.moves)];
    t.diagnostic(`${confirmed} items confirmed, ${items} found, after ${moves} moves`);
  });
});
