// A server that runs on, while the network between it and NATS carries nothing.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { makeGame } from "../cli/program.mjs";
import { call, flagsFor, resultOf } from "./backend.mjs";
import { join, startNats } from "./rig.mjs";

const RULES = `
  tellus.game { name = "tally", tick_rate = 50 }
  tellus.backend("add", function()
    tellus.data.sum = (tellus.data.sum or 0) + 1
    return tellus.data.sum
  end)`;

/** A way to a port. While it is cut it holds back what is sent, as TCP would, and closes nothing. */
async function startLink(t, port) {
  const sockets = [];
  let isCut = false;
  const relay = net.createServer((near) => {
    const far = net.connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.push(from);
      from.on("data", (bytes) => to.write(bytes)).on("end", () => to.end());
      from.on("error", () => to.destroy());
      if (isCut) from.pause();
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  const set = (cut) => {
    isCut = cut;
    for (const socket of sockets) socket[cut ? "pause" : "resume"]();
  };
  return {
    url: `nats://127.0.0.1:${relay.address().port}`,
    cut: () => set(true),
    mend: () => set(false),
  };
}

test("a server that is cut off confirms nothing, and its late writes are refused", async (t) => {
  const nats = await startNats(t);
  const link = await startLink(t, nats[0].port);
  const game = makeGame(RULES);
  const lonely = await join(t, flagsFor([link]), game);
  assert.equal(await resultOf(lonely, "add"), 1);
  const other = await join(t, flagsFor(nats), game);

  link.cut();
  const unconfirmed = [1, 2, 3].map(() =>
    call(lonely, "add", "main").then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  assert.equal(await resultOf(other, "add"), 2);
  link.mend();
  await lonely.logged(/the scene main has stopped/);
  assert.deepEqual(await Promise.all(unconfirmed), [false, false, false]);
  assert.equal(await resultOf(other, "add"), 3);

  await other.stop();
  assert.equal(await resultOf(lonely, "add"), 4);
});
