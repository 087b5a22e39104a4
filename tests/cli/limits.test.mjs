// The limits of `tellus serve`: room below them, and a prompt refusal beyond.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { CHALLENGE, DENIED, KEEP_ALIVE, NetcodeClient } from "./netcode.mjs";
import {
  BINARY,
  captureGreeting,
  connect,
  greet,
  guestToken,
  openWebSocket,
  post,
  readToClose,
  request,
  upgrade,
} from "./peer.mjs";
import { assertComplaint, makeGame, PORCH, played, serve, startBots } from "./program.mjs";

const game = makeGame(PORCH);
const openUdp = async (t, port) => NetcodeClient.open(t, port, await guestToken(port));

test("2,000 bots from one address are within the defaults", async (t) => {
  const server = await serve(t, makeGame(""));
  assert.equal((await played(startBots(server.url, 2000, 0))).connected, 2000);
});

test("both transports share the limit on connections", async (t) => {
  const greeting = await captureGreeting(t);
  const server = await serve(t, game, ["--max-connections=2"]);
  (await openWebSocket(server.port)).write(greeting);
  await server.logged(/joined/);
  assert.equal(await (await openUdp(t, server.port)).shakeHands(), KEEP_ALIVE);

  assert.equal(await (await openUdp(t, server.port)).shakeHands(), DENIED);
  assert.match(await greet(await openWebSocket(server.port), greeting), /^1013 .*full/);
});

test("joins are limited for each address, and in all", async (t) => {
  const server = await serve(t, game, ["--max-joins=7", "--max-joins-each=2", "--proxy=127.0.0.1"]);
  const join = (from) =>
    post(server.port, "/join", randomUUID(), { headers: `X-Forwarded-For: ${from}\r\n` });
  const statuses = async (...addresses) => {
    const seen = [];
    for (const from of addresses) seen.push((await join(from)).status);
    return seen;
  };
  assert.deepEqual(
    await statuses("192.0.2.1", "192.0.2.1", "192.0.2.9, 192.0.2.1"),
    [200, 200, 429],
  );
  assert.deepEqual(await statuses("2001:db8::1", "2001:db8::2", "2001:db8::3"), [200, 200, 429]);
  assert.deepEqual(await statuses("2001:db8:0:1::1", "192.0.2.2", "nonsense"), [200, 200, 200]);
  const { status, header, body } = await join("192.0.2.3");
  assert.deepEqual([status, String(body)], [429, "more than 7 joins in a minute\n"]);
  assert.ok(header("Retry-After") >= 1 && header("Retry-After") <= 60);
  await server.logged(/refused 192\.0\.2\.1:\d+: more than 2 joins in a minute from one address/);
  assertComplaint(await startBots(server.url, 1, 0).done, 1, /status 429: more than 7 joins/);
});

test("only a proxy is believed about an address", async (t) => {
  const { port } = await serve(t, game, ["--max-joins-each=1", "--proxy=192.0.2.1"]);
  await guestToken(port);
  const headers = "X-Forwarded-For: 192.0.2.2\r\n";
  assert.equal((await post(port, "/join", randomUUID(), { headers })).status, 429);
});

for (const [flag, words] of [
  ["--max-half-open", "3 connections are half open"],
  ["--max-half-open-each", "3 connections from one address are half open"],
]) {
  test(`${flag} counts requests and WebSockets with no token, but not players`, async (t) => {
    const greeting = await captureGreeting(t);
    const server = await serve(t, game, [`${flag}=3`]);
    (await openWebSocket(server.port)).write(greeting);
    await server.logged(/joined/);
    const held = [];
    for (let i = 0; i < 2; i++) held.push(await upgrade(await connect(server.port)));
    held.push(await connect(server.port));
    assert.equal((await request(server.port, "/")).status, 0);
    await server.logged(words);

    held.pop().destroy();
    let status = 0;
    for (let tries = 0; tries < 1000 && status === 0; tries++) {
      ({ status } = await request(server.port, "/"));
    }
    assert.equal(status, 200);
  });
}

test("half-open handshakes over UDP are limited", async (t) => {
  const { port } = await serve(t, game, ["--max-half-open=4"]);
  for (const expected of [CHALLENGE, CHALLENGE, CHALLENGE, CHALLENGE, DENIED]) {
    const client = await openUdp(t, port);
    assert.equal((await client.ask(client.request, [CHALLENGE, DENIED])).type, expected);
  }
});

test("a player's packets and bytes can be limited further", async (t) => {
  const greeting = await captureGreeting(t);
  for (const [flag, pattern] of [
    ["--max-packet-rate=10", /over 10 packets a second/],
    ["--max-byte-rate=100", /over 100 bytes a second/],
  ]) {
    const socket = await openWebSocket((await serve(t, game, [flag])).port);
    socket.write(Buffer.concat(Array(40).fill(greeting)));
    assert.match((await readToClose(socket)).reason, pattern);
  }
});

test("so can the rate and the size of commands", async (t) => {
  const hasty = await serve(t, game, ["--max-command-rate=2"]);
  const report = await played(startBots(hasty.url, 1, 1, "--rate=100"));
  assert.ok(report.commands_refused > 0 && report.commands_refused < report.commands_sent);

  const wide = `local fields = {}
    for i = 1, 30 do fields["f" .. i] = tellus.int(0, 2000000000) end
    tellus.command("wide", fields, function() end)`;
  const strict = await serve(t, makeGame(wide), ["--max-command=64"]);
  assertComplaint(await startBots(strict.url, 1, 60, "--rate=100").done, 1, /limit of 64/);
});

test("a player is sent no more than --max-send-rate", async (t) => {
  const restless = `${PORCH}
    tellus.kind("fly", {})
    tellus.on("start", function() for _ = 1, 500 do tellus.spawn("fly") end end)
    tellus.on("tick", function()
      for _, fly in ipairs(tellus.all("fly")) do fly.x = math.random(9) end
    end)`;
  const rateWith = async (...args) => {
    const server = await serve(t, makeGame(restless), args);
    return (await played(startBots(server.url, 1, 2))).bytes_per_client_s;
  };
  const [free, held] = await Promise.all([rateWith(), rateWith("--max-send-rate=2000")]);
  assert.ok(held < 4000 && free > 2 * held, `${held} and ${free}`);
});

// The first player's join is slow, and so is every thirtieth after it.
const SLOW = PORCH.replace(
  "player.avatar = ",
  'if #tellus.all("pawn") % 30 == 0 then print("slow") for _ = 1, 30000000 do end end $&',
);

test("joins that surge during a slow script call wait or are refused", async (t) => {
  const greeting = await captureGreeting(t);
  const args = ["--budget=1000000000", "--max-connections=120", "--max-joins=251"];
  const server = await serve(t, makeGame(SLOW), args);
  (await openWebSocket(server.port)).write(greeting);
  await server.logged(/slow/);

  // Those who get in stay.
  const arrive = async (_, number) => {
    const { status, body: token } = await post(server.port, "/join", randomUUID());
    if (status !== 200) return status;
    if (number % 2 === 0) {
      const client = await NetcodeClient.open(t, server.port, token);
      return (await client.shakeHands()) === KEEP_ALIVE ? "in" : "full";
    }
    const socket = await openWebSocket(server.port, token);
    socket.write(greeting);
    const [first] = await new Promise((resolve) => socket.once("data", resolve).resume());
    return first === BINARY ? "in" : "full";
  };
  const outcomes = await Promise.all(Array.from({ length: 300 }, arrive));
  const count = (outcome) => outcomes.filter((other) => other === outcome).length;
  assert.deepEqual([count("in"), count("full"), count(429)], [119, 131, 50]);
  assert.equal((await request(server.port, "/healthz")).status, 200);
});
