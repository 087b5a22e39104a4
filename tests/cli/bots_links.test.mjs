// `tellus bots` over UDP, over simulated links, and across cuts.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import {
  assertComplaint,
  listening,
  makeGame,
  meadow,
  played,
  run,
  serve,
  start,
  startBots,
  YARD,
} from "./program.mjs";

const NOISY = YARD.replace("player.avatar.mood =", 'print("felt") $&');

test("200 UDP bots at 150 ms and 20% loss play meadow, beside WebSocket players", async (t) => {
  const server = await serve(t, meadow, ["--stats"]);
  const neighbours = startBots(server.url, 20, 200, "--rtt=50", "--jitter=20");
  const link = ["--transport=udp", "--rtt=150", "--loss=0.2"];
  const report = await played(startBots(server.url, 200, 10, ...link));
  neighbours.child.kill("SIGINT");
  t.diagnostic(JSON.stringify(report));
  assert.equal(report.connected, 200);
  assert.ok(report.digests_checked >= 50); // most are passed over, for a gap in the packets before
  assert.ok(report.commands_acked - report.commands_refused >= 200);
  assert.ok((await played(neighbours)).digests_checked >= 20);
  assert.match(server.stderr, /players 220,/);
  assert.doesNotMatch(server.stderr, /dropped|main\.lua/);
});

test("a link that a WebSocket cannot have is a usage error", async () => {
  const bots = ["bots", "127.0.0.1:1", "--count=1", "--seconds=1"];
  assertComplaint(await run([...bots, "--loss=0.1"]), 2, /add --transport udp/);
  assertComplaint(await run([...bots, "--transport=tcp"]), 2, /ws or udp, not 'tcp'/);
});

test("bots resume after their WebSockets are cut", async (t) => {
  const server = await serve(t, makeGame(NOISY));
  const sockets = [];
  const relay = net.createServer((near) => {
    const far = net.connect(server.port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close());
  const bots = startBots(`127.0.0.1:${relay.address().port}`, 5, 3, "--rate=20", "--rtt=100");
  await server.logged(/felt/);
  for (const socket of sockets) socket.destroy();
  const report = await played(bots);
  assert.deepEqual([report.resumed, report.restarted, report.commands_refused], [5, 0, 0]);
});

test("a resumption that the server did not see coming is not logged as a drop", async (t) => {
  const server = await serve(t, makeGame(NOISY));
  const ends = [];
  const relay = net.createServer((near) => {
    const far = net.connect(server.port, "127.0.0.1");
    ends.push(near.on("error", () => {}));
    near.pipe(
      far.on("error", () => {}),
      { end: false },
    );
    far.pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close());
  const bots = startBots(`127.0.0.1:${relay.address().port}`, 1, 2, "--rate=20");
  await server.logged(/felt/);
  for (const near of ends) near.destroy();
  assert.equal((await played(bots)).resumed, 1);
  assert.doesNotMatch(server.stderr, /dropped/);
});

for (const transport of ["ws", "udp"]) {
  test(`bots on ${transport} outlast a restart of the server`, async (t) => {
    const game = makeGame(NOISY);
    const first = await serve(t, game);
    const bots = startBots(first.url, 3, 200, "--rate=20", `--transport=${transport}`);
    await first.logged(/felt/);
    await first.stop();
    await (await listening(t, start(["serve", game, `--port=${first.port}`]))).logged(/felt/);
    bots.child.kill("SIGINT");
    assert.equal((await played(bots)).restarted, 3);
  });
}
