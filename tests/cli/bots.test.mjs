// `tellus bots`, against the real server and against servers that misbehave.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import {
  BINARY,
  CLOSE,
  frame,
  frames,
  guestToken,
  mockServer,
  openWebSocket,
  TEXT,
} from "./peer.mjs";
import { assertComplaint, makeGame, meadow, played, run, serve, startBots } from "./program.mjs";

test("200 bots play meadow for 10 s with no mismatch, and --stats reports them", async (t) => {
  const server = await serve(t, meadow, ["--stats"]);
  const report = await played(startBots(server.url, 200, 10));
  assert.equal(report.connected, 200);
  assert.ok(report.seconds >= 10);
  assert.ok(report.digests_checked >= 200);
  assert.ok(report.commands_acked - report.commands_refused >= 200);
  assert.ok(report.bytes_per_client_s > 0);
  assert.match(server.stderr, /players 200, .* sending [1-9]\d* B\/s .*costliest: hero\.\(pose\) /);
  assert.doesNotMatch(server.stderr, /dropped|main\.lua/);
});

// Every argument is checked by the client and by the server, so a bad one fails the run.
const EVERY_TYPE = `
  tellus.game { name = "types", tick_rate = 60 }
  tellus.kind("pawn", {})
  tellus.kind("rock", {})
  tellus.kind("ghost", {})
  tellus.on("start", function() tellus.spawn("rock") end)
  tellus.on("join", function(player) player.avatar = tellus.spawn("pawn", { owner = player }) end)

  local function command(name, fields)
    tellus.command(name, fields, function() print("ran_" .. name) end)
  end
  local color = tellus.enum { "red", "green" }
  command("bare", {})
  command("numbers", {
    flag = tellus.bool(), one = tellus.int(5, 5), wide = tellus.int(-2147483648, 2147483647),
    fine = tellus.fixed(-0.3, 0.7, { step = 0.1 }), uneven = tellus.fixed(0, 1, { step = 0.6 }),
    turn = tellus.angle { steps = 7 },
  })
  command("texts", { color = color, short = tellus.string(1), long = tellus.string(16384) })
  command("entities", {
    any = tellus.entity(), rock = tellus.entity("rock"),
    mine = tellus.entity("pawn", { owned = true }),
  })
  command("lists", {
    words = tellus.list(tellus.string(5), 100), one = tellus.list(tellus.bool(), 1),
    mine = tellus.list(tellus.entity { owned = true }, 3),
    ghosts = tellus.list(tellus.entity("ghost"), 3),
  })
  command("maps", {
    by_color = tellus.map(color, tellus.entity("rock"), 2),
    by_number = tellus.map(tellus.int(0, 1), tellus.bool(), 9),
    by_word = tellus.map(tellus.string(1), tellus.string(9), 9),
  })
  command("unseen", { ghost = tellus.entity("ghost") })
  command("unowned", { rock = tellus.entity("rock", { owned = true }) })
`;

test("bots fill in every type validly, and skip what they cannot fill", async (t) => {
  const server = await serve(t, makeGame(EVERY_TYPE));
  const report = await played(startBots(server.url, 10, 1, "--rate=50"));
  await server.stop();
  assert.equal(report.commands_refused, 0);
  const ran = [...new Set(server.stderr.match(/(?<=ran_)\w+/g))].sort();
  assert.deepEqual(ran, ["bare", "entities", "lists", "maps", "numbers", "texts"]);
});

test("bots only watch at rate 0, or in a game with no commands", async (t) => {
  const yard = await serve(t);
  assert.equal((await played(startBots(yard.url, 2, 0.1, "--rate=0"))).commands_sent, 0);
  const empty = await serve(t, makeGame(""));
  assert.equal((await played(startBots(empty.url, 2, 0.1, "--rate=100"))).commands_sent, 0);
});

test("the URL may be written in any usual way, and no proxy is used", async (t) => {
  const { port } = await serve(t);
  const env = { ...process.env, http_proxy: (await mockServer(t)).slice("http://".length, -1) };
  for (const url of [
    `127.0.0.1:${port}`,
    `ws://127.0.0.1:${port}/ws`,
    `http://localhost:${port}`,
  ]) {
    const { status, stdout, stderr } = await run(["bots", url, "--count=2", "--seconds=0"], {
      env,
    });
    assert.equal(status, 0, stderr);
    assert.match(stdout, /^bots +2 connected, 0 dropped/);
  }
});

test("no server gets one line", async () => {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  const result = await startBots(`127.0.0.1:${port}`, 5, 60).done;
  assertComplaint(result, 1, /cannot connect to 127.0.0.1:\d+: Connection refused/);
});

test("a server that is not Tellus gets one line", async (t) => {
  const answer = (first, payload) => (socket) =>
    socket.resume().end(frame(first, payload, { masked: false }));
  const cases = [
    [undefined, /no WebSocket at that URL/],
    [undefined, /the answer to the join is no token/, () => "<p>Welcome</p>"],
    [answer(BINARY, "x"), /malformed/],
    [answer(TEXT, "hello"), /a text message/],
    [answer(CLOSE, Buffer.from("\x03\xf0go\naway", "latin1")), /go\?away/],
  ];
  for (const [handle, reason, join] of cases) {
    const result = await startBots(await mockServer(t, handle, join), 3, 60).done;
    assertComplaint(result, 1, new RegExp(`0 of 3 bots connected: .*${reason.source}`));
    assert.equal(JSON.parse(result.stdout).connected, 0);
  }
});

test("bots that are dropped say why, and do not wait out their time", async (t) => {
  const server = await serve(t, makeGame(EVERY_TYPE));
  const bots = startBots(server.url, 3, 1000, "--rate=50", "--patience=0.5");
  await server.logged(/ran_/);
  await server.stop();
  assertComplaint(await bots.done, 1, /3 of 3 bots were dropped: the server is stopping/);
});

/** Replaces text that may start at any bit. Bits run from the low end of each byte. */
function replaceBits(bytes, from, to) {
  const bitsOf = (source) =>
    [...Buffer.from(source)]
      .reverse()
      .map((byte) => byte.toString(2).padStart(8, "0"))
      .join("");
  const altered = bitsOf(bytes).replace(bitsOf(from), bitsOf(to)).match(/.{8}/g) ?? [];
  return Buffer.from(altered.reverse().map((byte) => Number.parseInt(byte, 2)));
}

test("a replica that differs from the server's is reported", async (t) => {
  const server = await serve(
    t,
    makeGame(`
      tellus.kind("sign", { text = tellus.string(20) })
      tellus.on("join", function(player) player.avatar = tellus.spawn("sign", { text = "the truth" }) end)
      tellus.on("tick", function()
        for _, sign in ipairs(tellus.all("sign")) do sign.x = math.random(9) end
      end)`),
  );
  const lie = async (bot) => {
    const upstream = await openWebSocket(server.port, null);
    bot.pipe(upstream);
    for await (const { first, payload } of frames(upstream)) {
      bot.write(frame(first, replaceBits(payload, "the truth", "a big lie"), { masked: false }));
    }
    bot.end();
  };
  const liar = await mockServer(t, lie, () => guestToken(server.port));
  const result = await startBots(liar, 1, 2.5).done;
  assertComplaint(result, 1, /digests did not match/);
  assert.ok(JSON.parse(result.stdout).mismatches > 0);
});
