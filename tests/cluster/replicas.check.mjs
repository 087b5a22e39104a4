// A NATS 2.9 server that crashes can come back with other sequences for its messages than its peers.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeFolder } from "../cli/program.mjs";
import { clusterFlag, eventually, join, json, replayAll, startNats } from "./rig.mjs";
import { Trader } from "./traders.mjs";

const STREAMS = {
  tellus_game_worlds: "tellus.game.worlds.litter",
  KV_tellus_game_directory: "$KV.tellus_game_directory.litter",
};

async function describe(nats, stream) {
  const isWhole = ({ cluster }) => cluster?.leader && cluster.replicas.every((one) => one.current);
  return eventually(`${stream} to be whole`, async () => {
    const info = await nats.ask(`$JS.API.STREAM.INFO.${stream}`);
    return info && isWhole(info) && info;
  });
}

/** Of this server's own copy. */
async function readLastSequence(nats, stream) {
  const [, address] = nats.process.stderr.match(/Starting http monitor on (\S+)/);
  const { account_details } = await (await fetch(`http://${address}/jsz?streams=true`)).json();
  return account_details?.[0].stream_detail?.find(({ name }) => name === stream)?.state.last_seq;
}

/** How far that is ahead of the leader's. */
async function measureDrift(nats, stream) {
  return (await readLastSequence(nats, stream)) - (await describe(nats, stream)).state.last_seq;
}

async function findFollower(servers) {
  const infos = await Promise.all(Object.keys(STREAMS).map((name) => describe(servers[0], name)));
  return servers.find(({ name }) => infos.every(({ cluster }) => cluster.leader !== name));
}

// NATS calls a replica current before it has copied anything, and a new leader stalls the copying.
async function elect(nats, stream) {
  await eventually(`a copy of ${stream}`, async () => (await measureDrift(nats, stream)) === 0);
  await eventually(`${nats.name} to lead ${stream}`, async () => {
    if ((await describe(nats, stream)).cluster.leader === nats.name) return true;
    await nats.ask(`$JS.API.STREAM.LEADER.STEPDOWN.${stream}`);
    await sleep(500);
  });
}

// It forgets how many writes it has refused, and so stores as many of the last ones again.
async function crashAfterRefusals(nats) {
  for (const subject of Object.values(STREAMS)) {
    for (const [i, id] of ["a", "a", "a", "", ""].entries()) {
      const headers = id && `Nats-Msg-Id: ${id}\r\n`;
      await eventually("an answer", () => nats.ask(`${subject}.${i}`, "{}", headers));
    }
  }
  await sleep(1500); // for it to hear that the last is committed
  await nats.kill();
  await nats.start();
}

test("a replica that has drifted is not believed, and emptying it mends it", async (t) => {
  const nats = await startNats(t, 3, "--http_port=-1");
  if (!/Version: +2\.9\./.test(nats[0].process.stderr)) return t.skip("this NATS is not 2.9");
  const flags = [clusterFlag(nats), "--snapshot-every=1", "--unload-after=0.1"];
  await (await join(t, flags)).stop();
  const odd = await findFollower(nats);
  await crashAfterRefusals(odd);
  for (const stream of Object.keys(STREAMS)) {
    await eventually(`${stream} to drift`, async () => (await measureDrift(odd, stream)) > 0);
  }

  const servers = await Promise.all([1, 2].map(() => join(t, flags)));
  const traders = [];
  t.after(() => Promise.all(traders.map((trader) => trader.stop())));
  for (let i = 0; i < 6; i++) traders.push(await Trader.start(servers[i % 2].url, i));
  const travel = (moves) => eventually("moves", () => traders.every((one) => one.moves >= moves));
  await travel(4);
  await servers[0].stop();
  await travel(8);
  await Promise.all(traders.map((trader) => trader.settle()));
  await Promise.all(traders.map((trader) => trader.stop()));
  await servers[1].stop();

  async function assertWhole() {
    const folder = path.join(makeFolder({}), "world");
    await json("export", folder, clusterFlag(nats));
    const entities = Object.values(await replayAll(folder)).flatMap((world) => world.entities);
    const labels = new Set(entities.map(({ fields }) => fields.label));
    const lost = traders.flatMap(({ confirmed }) => confirmed).filter((one) => !labels.has(one));
    assert.deepEqual(lost, []);
    assert.equal(entities.filter(({ kind }) => kind === "trader").length, traders.length);
  }
  await assertWhole();

  await odd.kill();
  fs.rmSync(odd.store, { recursive: true });
  await odd.start();
  for (const stream of Object.keys(STREAMS)) await elect(odd, stream);
  await assertWhole();
});
