// `tellus serve` over UDP.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import dgram from "node:dgram";
import { once } from "node:events";
import { test } from "node:test";
import { DISCONNECT, NetcodeClient, PAYLOAD } from "./netcode.mjs";
import { captureGreeting, captureHello, greet, guestToken, openWebSocket } from "./peer.mjs";
import {
  assertComplaint,
  hasIPv6,
  makeGame,
  PORCH,
  played,
  run,
  serve,
  startBots,
} from "./program.mjs";

const game = makeGame(PORCH);

async function enter(t, port, hello, host) {
  const client = await NetcodeClient.connect(t, port, await guestToken(port, { host }), host);
  await client.send(PAYLOAD, hello);
  await client.receive(PAYLOAD);
  return client;
}

for (const host of ["127.0.0.1", "::1"]) {
  const skip = host === "::1" && !hasIPv6 && "this machine has no ::1";
  test(`a player comes and goes at ${host}`, { skip }, async (t) => {
    const hello = await captureHello(t);
    const server = await serve(t, game, ["--host", host]);
    const client = await enter(t, server.port, hello, host);
    await server.logged(/joined/);
    await client.send(DISCONNECT);
    await server.logged(/left/);

    const staying = await enter(t, server.port, hello, host);
    await server.stop();
    await staying.receive(DISCONNECT);
    assert.doesNotMatch(server.stderr, /dropped|refused/);
  });
}

test("players on both transports share one world", async (t) => {
  const hello = await captureHello(t);
  const census =
    'tellus.on("tick", function() if #tellus.all("pawn") == 3 then print("all") end end)';
  const server = await serve(t, makeGame(PORCH + census));
  await enter(t, server.port, hello);
  await played(startBots(server.url, 2, 0.2));
  await server.logged(/ all\n/);
});

test("what is forged, cut short or replayed gets no answer", async (t) => {
  const hello = await captureHello(t);
  const server = await serve(t, game);
  const player = await enter(t, server.port, hello);
  const other = await NetcodeClient.open(t, server.port, await guestToken(server.port));
  const forged = Buffer.from(other.request);
  forged[500] ^= 1;
  const datagrams = [
    ...[Buffer.alloc(0), Buffer.of(0), randomBytes(1225), randomBytes(9000), forged],
    other.request.subarray(0, 1077),
    Buffer.concat([other.request, Buffer.alloc(1)]),
    Buffer.concat([other.request, Buffer.alloc(2000)]),
    player.request,
    player.seal(PAYLOAD, hello),
    player.seal(DISCONNECT),
  ];
  for (const datagram of datagrams) await other.sendRaw(datagram);

  // They were dealt with before this, which comes to the same socket.
  await enter(t, server.port, hello);
  assert.deepEqual(other.arrived, []);
  assert.doesNotMatch(server.stderr, /left|dropped|refused/);
});

test("a player who sends nonsense is dropped, and the log says why", async (t) => {
  const server = await serve(t, game);
  const client = await NetcodeClient.connect(t, server.port, await guestToken(server.port));
  await client.send(PAYLOAD, Buffer.from("no greeting at all"));
  await client.receive(DISCONNECT);
  await server.logged(`dropped 127.0.0.1:${client.socket.address().port} \\(UDP\\): .*malformed`);
});

test("a port that is busy for UDP alone gets one line", async (t) => {
  const before = await serve(t, game);
  const { port } = before;
  await before.stop();
  const socket = dgram.createSocket("udp4");
  t.after(() => socket.close());
  await once(socket.bind(port, "127.0.0.1"), "listening");
  const result = await run(["serve", game, `--port=${port}`]);
  assertComplaint(result, 1, /UDP on 127.0.0.1:\d+: the port is in use/);
});

test("a simulated link delays both transports, and mangles only UDP", async (t) => {
  const hello = await captureHello(t);
  const greeting = await captureGreeting(t);
  const server = await serve(t, game, ["--rtt=400", "--duplication=1"]);
  const timed = async (action) => {
    const start = performance.now();
    await action();
    assert.ok(performance.now() - start >= 400);
  };
  await timed(async () => greet(await openWebSocket(server.port), greeting));
  const client = await NetcodeClient.connect(t, server.port, await guestToken(server.port));
  await timed(async () => {
    await client.send(PAYLOAD, hello);
    assert.deepEqual((await client.receive(PAYLOAD)).body, (await client.receive(PAYLOAD)).body);
  });

  const bad = ["--rtt=50", "--jitter=30", "--loss=0.5", "--reordering=0.5", "--bandwidth=8"];
  const lossy = await serve(t, game, bad);
  assert.ok((await played(startBots(lossy.url, 5, 1.5, "--rate=20"))).digests_checked > 0);
});

// Each player is due a digest within 41 ticks. Bots send nothing until their whole swarm is in.
const TIMED = `${PORCH}
  tellus.on("tick", function()
    local playing = 0
    for _, pawn in ipairs(tellus.all("pawn")) do playing = playing + math.min(pawn.mood, 1) end
    if playing > 40 then tellus.data.ticks = (tellus.data.ticks or 0) + 1 end
    if tellus.data.ticks == 50 then print("long enough") end
  end)`;

test("with several threads, players on both transports are told the truth", async (t) => {
  const server = await serve(t, makeGame(TIMED), ["--threads=3"]);
  const swarms = ["udp", "ws"].map((name) => startBots(server.url, 40, 200, `--transport=${name}`));
  await server.logged(/long enough/);
  for (const bots of swarms) bots.child.kill("SIGINT");
  for (const bots of swarms) assert.ok((await played(bots)).digests_checked >= 40);
});
