// Bad clients, beside good ones that must not notice.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { BINARY, captureGreeting, frame, openWebSocket, readToClose, TEXT } from "./peer.mjs";
import { makeGame, played, serve, startBots, YARD } from "./program.mjs";

const MAX_MESSAGE = 64 * 1024;
const WINDOW_PACKETS = 128;
const WINDOW_BYTES = 256 * 1024;
const PACKET_SIZE = 16 * 1024;

const ANNOUNCING = YARD.replace("player.avatar.mood = args.mood", '$& print("felt")');

/** Runs `mischief` while bots play, and holds that they played on unharmed. */
async function besideBots(server, mischief) {
  const bots = startBots(server.url, 3, 200, "--rate=10");
  try {
    await server.logged(/felt/);
    await mischief();
    const heard = server.stderr.length;
    await server.until(() => server.stderr.includes("felt", heard));
  } finally {
    bots.child.kill("SIGINT");
  }
  assert.equal((await played(bots)).connected, 3);
}

test("a bad client is dropped, and both it and the log are told why", async (t) => {
  const greeting = await captureGreeting(t);
  const server = await serve(t, makeGame(ANNOUNCING));
  const half = Buffer.alloc(MAX_MESSAGE / 2);
  const cases = [
    [[frame(TEXT, "hello")], 1003, /text message/],
    [[greeting, frame(TEXT, "")], 1003, /text message/],
    [[frame(BINARY, "no greeting at all")], 1008, /malformed/],
    [[frame(BINARY, "")], 1008, /malformed/],
    [[greeting, frame(BINARY, Buffer.alloc(100, 0xff))], 1008, /malformed/],
    [[frame(BINARY, Buffer.alloc(MAX_MESSAGE + 1))], 1009, /more than 65536 bytes/],
    [[frame(BINARY, "a", { size: 2 ** 40 })], 1009, /more than 65536 bytes/],
    [[frame(0x02, half), frame(0x00, half), frame(0x80, "a")], 1009, /more than 65536 bytes/],
    [Array(10_000).fill(greeting), 1008, /flood/],
  ];
  await besideBots(server, async () => {
    for (const [sent, expectedCode, pattern] of cases) {
      const socket = await openWebSocket(server.port);
      const name = `127.0.0.1:${socket.localPort}`;
      socket.write(Buffer.concat(sent));
      const { code, reason } = await readToClose(socket);
      assert.match(reason, pattern);
      assert.equal(code, expectedCode, reason);
      await server.until(() => server.stderr.includes(`dropped ${name}: ${reason}`));
    }
  });
  assert.equal(server.stderr.match(/dropped/g).length, cases.length);
});

test("a client that breaks the WebSocket protocol is dropped", async (t) => {
  const server = await serve(t, makeGame(ANNOUNCING));
  const reservedOpcode = frame(0x83, "");
  const reservedBits = frame(0xf2, "a");
  const strayContinuation = frame(0x80, "a");
  const longPing = frame(0x89, Buffer.alloc(126));
  await besideBots(server, async () => {
    for (const bytes of [reservedOpcode, reservedBits, strayContinuation, longPing]) {
      const socket = await openWebSocket(server.port);
      socket.write(bytes);
      await server.logged(`dropped 127.0.0.1:${socket.localPort}: a malformed WebSocket frame`);
      socket.destroy();
    }
  });
});

test("a player whose connection breaks leaves the world, and is no news for the log", async (t) => {
  const greeting = await captureGreeting(t);
  const server = await serve(
    t,
    makeGame(`
      tellus.on("join", function() print("joined") end)
      tellus.on("leave", function() print("left") end)`),
    ["--linger=1"],
  );
  const socket = await openWebSocket(server.port);
  socket.write(greeting);
  await server.logged(/joined/);
  // Stopped, the server finds unread input and a broken connection both at once.
  server.child.kill("SIGSTOP");
  await new Promise((resolve) => socket.write(greeting, resolve));
  socket.resetAndDestroy();
  await once(socket, "close");
  server.child.kill("SIGCONT");
  await server.logged(/left/);
  assert.doesNotMatch(server.stderr, /dropped/);
});

// The flag moves on every tick. Once 203 have joined it runs for two windows' worth of ticks, and
// then everyone gets news until those who take none have too much waiting.
const BUSY = `${ANNOUNCING.replace("tick_rate = 40", "tick_rate = 120")}
  tellus.kind("flag", { ticks = tellus.int(0, 1000000) })
  tellus.event("news", { text = tellus.string(8000) })
  tellus.on("start", function() tellus.spawn("flag") end)
  tellus.on("tick", function()
    local flag = tellus.all("flag")[1]
    flag.x = math.random(50)
    if flag.ticks > 0 or #tellus.all("pawn") == 203 then flag.ticks = flag.ticks + 1 end
    if flag.ticks > ${2 * WINDOW_PACKETS} then
      tellus.emit("news", { text = ("n"):rep(8000) }, { to = "all" })
    end
  end)
`;

test("200 clients that greet and never read cost a bounded amount, and others play on", async (t) => {
  const greeting = await captureGreeting(t);
  const server = await serve(t, makeGame(BUSY));
  await besideBots(server, async () => {
    const deaf = [];
    for (let i = 0; i < 200; i++) {
      deaf.push(await openWebSocket(server.port));
      deaf[i].write(greeting);
    }
    await server.until(() => server.stderr.match(/dropped .*: too far behind/g)?.length === 200);

    for (const { code, reason, messages } of await Promise.all(deaf.map(readToClose))) {
      assert.equal(code, 1008);
      assert.match(reason, /too far behind/);
      assert.equal(messages.length, WINDOW_PACKETS + 2); // with the admission and the farewell
      assert.ok(Buffer.concat(messages).length <= WINDOW_BYTES + PACKET_SIZE);
    }
  });
  assert.equal(server.stderr.match(/dropped/g).length, 200);
});
