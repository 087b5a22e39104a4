// A NATS 2.9 server that crashes can come back with other sequences for its messages than its peers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { clusterFlag, eventually, join, startNats } from "./rig.mjs";
import { audit, Trader, travel } from "./traders.mjs";

const LITTER = {
  tellus_game_worlds: "tellus.game.worlds.litter",
  KV_tellus_game_directory: "$KV.tellus_game_directory.litter",
};
const DRIFTING = Object.keys(LITTER);

const findLeader = async (nats, stream) => (await nats.describe(stream)).cluster.leader;

async function findFollowers(servers) {
  const leaders = await Promise.all(DRIFTING.map((stream) => findLeader(servers[0], stream)));
  return servers.filter(({ name }) => !leaders.includes(name));
}

async function elect(nats, stream) {
  await eventually(`${nats.name} to lead ${stream}`, async () => {
    if ((await findLeader(nats, stream)) === nats.name) return true;
    await nats.ask(`$JS.API.STREAM.LEADER.STEPDOWN.${stream}`);
    await sleep(500);
  });
}

// It forgets how many writes it has refused, and so stores as many of the last ones again.
async function makeDrift(nats) {
  for (const [stream, subject] of Object.entries(LITTER)) {
    for (const [i, id] of ["a", "a", "a", "", ""].entries()) {
      const headers = id && `Nats-Msg-Id: ${id}\r\n`;
      await eventually("an answer", () => nats.ask(`${subject}.${i}`, "{}", headers));
    }
    await nats.catchUp(stream);
  }
  await nats.kill();
  await nats.start();
  for (const stream of DRIFTING) {
    const last = (await nats.describe(stream)).state.last_seq;
    await eventually(`${stream} to drift`, async () => (await nats.readLast(stream)) > last);
  }
}

test("a replica that has drifted is not believed, and emptying it mends it", async (t) => {
  const nats = await startNats(t, 3);
  if (!/Version: +2\.9\./.test(nats[0].process.stderr)) return t.skip("this NATS is not 2.9");
  const flags = [clusterFlag(nats), "--snapshot-every=1", "--unload-after=0.1"];
  await (await join(t, flags)).stop();
  const [odd] = await findFollowers(nats);
  await makeDrift(odd);

  const servers = await Promise.all([1, 2].map(() => join(t, flags)));
  const traders = [];
  t.after(() => Promise.all(traders.map((trader) => trader.stop())));
  for (let i = 0; i < 6; i++) traders.push(await Trader.start(servers[i % 2].url, i));
  await travel(traders, 4);
  await servers[0].stop();
  await travel(traders, 4);
  await Promise.all(traders.map((trader) => trader.settle()));
  await Promise.all(traders.map((trader) => trader.stop()));
  await servers[1].stop();
  assert.ok((await findFollowers(nats)).includes(odd), "NATS has let it lead");
  await audit(nats, traders);

  await odd.kill();
  await odd.startEmpty();
  for (const stream of DRIFTING) await elect(odd, stream);
  await audit(nats, traders);
});
