// Who gets in: guests, the tokens of a backend, keys and origins.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { issueToken } from "../../examples/token.mjs";
import { DISCONNECT, NetcodeClient, PAYLOAD, readToken } from "./netcode.mjs";
import {
  BINARY,
  CLOSE,
  captureGreeting,
  captureHello,
  connect,
  exchange,
  frame,
  greet,
  guestToken,
  openWebSocket,
  post,
  readToClose,
  request,
  UPGRADE,
  upgrade,
} from "./peer.mjs";
import { assertComplaint, makeFolder, makeGame, PORCH, run, serve } from "./program.mjs";

const game = makeGame(PORCH);
const newKeyPath = () => path.join(makeFolder({}), "game.key");

async function serveWithKey(t, args = [], keyPath = newKeyPath()) {
  const server = await serve(t, game, ["--token-key", keyPath, ...args]);
  const key = fs.readFileSync(keyPath, "utf8");
  const addresses = [`127.0.0.1:${server.port}`];
  const issue = (more) => issueToken(key, { account: 42, name: "Ann", addresses, ...more });
  return Object.assign(server, { keyPath, key, issue });
}

test("the Node example refuses an account that may have been rounded to another's", () => {
  const issue = (account, addresses = ["127.0.0.1:1"]) =>
    issueToken("ab".repeat(32), { account, name: "Ann", addresses });
  assert.equal(issue(2n ** 60n + 1n).length, 2048);
  assert.throws(() => issue(2 ** 60), /bigint/);
  assert.throws(() => issue(1, "127.0.0.1:1"), /a list of/);
});

test("a join gives a token that names the server", async (t) => {
  const { port } = await serve(t, game);
  const { header, body } = await post(port, "/join", randomUUID());
  assert.equal(header("Content-Length"), "2048");
  const { addresses, lifetime, timeout } = readToken(body);
  assert.deepEqual([addresses, lifetime, timeout], [[`127.0.0.1:${port}`], 30, 10]);

  const behind = await serve(t, game, ["--address=192.0.2.1,[2001:db8::1]:9"]);
  const token = await guestToken(behind.port);
  assert.deepEqual(readToken(token).addresses, [`192.0.2.1:${behind.port}`, "[2001:db8::1]:9"]);
  await NetcodeClient.connect(t, behind.port, token);
});

test("a join may come in pieces", async (t) => {
  const socket = await connect((await serve(t, game)).port);
  const text = `POST /join HTTP/1.1\r\nContent-Length: 40\r\n\r\n${randomUUID()}\nAnn`;
  socket.setNoDelay();
  for (const piece of text.match(/.{1,11}/gs)) {
    socket.write(piece);
    await sleep(5);
  }
  assert.match((await socket.toArray()).join(""), /^HTTP\/1.1 200 .*\r\n\r\nNETCODE 1.02/s);
});

test("a bad join is told what is wrong", async (t) => {
  const server = await serve(t, game);
  const good = randomUUID();
  const cases = [
    ["", 400, /credential/],
    ["a".repeat(31), 400, /32 to 128/],
    ["a".repeat(129), 400, /32 to 128/],
    [`${good} Ann`, 400, /credential/],
    [`${good}\r\nAnn`, 400, /credential/],
    [`${good}\n${"n".repeat(65)}`, 400, /64 bytes/],
    [Buffer.from(`${good}\n\xff`, "latin1"), 400, /UTF-8/],
    [`${good}\na\0b`, 400, /UTF-8/],
    ["a".repeat(1025), 413, /only a credential and a name/],
  ];
  for (const [sent, expected, reason] of cases) {
    const { status, body } = await post(server.port, "/join", sent);
    assert.equal(status, expected, String(sent));
    assert.match(String(body), reason);
  }
  for (const [headers, expected] of [
    ["", 411],
    ["Content-Length: -5\r\n", 411],
    ["Transfer-Encoding: chunked\r\n", 411],
    [`Content-Length: ${"9".repeat(20)}\r\n`, 413],
  ]) {
    const { status } = await request(server.port, "/join", { method: "POST", headers });
    assert.equal(status, expected, headers);
  }
  assert.equal((await request(server.port, "/join")).status, 405);

  const overlong = `POST /join HTTP/1.1\r\nContent-Length: 36\r\n\r\n${good}and more`;
  assert.equal((await exchange(server.port, overlong)).status, 200);
  await guestToken(server.port, { credential: "a".repeat(128), name: "é".repeat(32) });
  assert.ok(!server.stderr.includes(good));
});

test("a WebSocket needs a token that is genuine, fresh and for this server", async (t) => {
  const greeting = await captureGreeting(t);
  const server = await serveWithKey(t);
  const twin = await serveWithKey(t, [], server.keyPath);
  const used = await guestToken(server.port);
  assert.equal(await greet(await openWebSocket(server.port, used), greeting), "welcome");
  const altered = await guestToken(server.port);
  altered[100] ^= 1;
  const stranger = { account: 1, name: "Eve", addresses: [`127.0.0.1:${server.port}`] };
  const cases = [
    [null, /^1008 a token has 2048 bytes, not/],
    [used.subarray(0, 2047), /^1008 a token has 2048 bytes, not 2047/],
    [Buffer.alloc(2049), /^1009 a message of more than 2048 bytes/],
    [Buffer.alloc(2048), /^1008 the token does not begin with NETCODE/],
    [used, /^1008 the token has been used/],
    [altered, /^1008 the token was not made with this server's key/],
    [issueToken("ab".repeat(32), stranger), /^1008 the token was not made with this server's key/],
    [await guestToken(twin.port), /^1008 the token is from another server/],
    [twin.issue(), /^1008 the token names no address of this server/],
  ];
  for (const [token, reason] of cases) {
    assert.match(await greet(await openWebSocket(server.port, token), greeting), reason);
  }
  const late = server.issue({ lifetime: 0 });
  await sleep(2100);
  assert.match(await greet(await openWebSocket(server.port, late), greeting), /has expired/);
  await server.logged(/has expired/);
  assert.equal(server.stderr.match(/joined/g).length, 1);
  assert.equal(server.stderr.match(/refused/g).length, cases.length + 1);
});

test("with no guests, the tokens of tellus token and of the Node example get in", async (t) => {
  const greeting = await captureGreeting(t);
  const server = await serveWithKey(t, ["--no-guests", "--address=[2001:db8::7:0:1]:9"]);
  const { status, body } = await post(server.port, "/join", randomUUID());
  assert.deepEqual([status, String(body)], [403, "this server takes no guests\n"]);

  const args = ["token", "--token-key", server.keyPath, "--account=7", "--name=Bo"];
  const fromProgram = async () => {
    const { stdout } = await run([...args, `--address=127.0.0.1:${server.port}`, "--timeout=3"]);
    return Buffer.from(stdout, "base64");
  };
  const fromNode = () => server.issue({ addresses: ["192.0.2.1:1", "[2001:db8::7:0:1]:9"] });
  assert.equal(readToken(await fromProgram()).timeout, 3);
  for (const issue of [fromProgram, fromNode]) {
    assert.equal(await greet(await openWebSocket(server.port, await issue()), greeting), "welcome");
    await NetcodeClient.connect(t, server.port, await issue());
  }
  assertComplaint(await run([...args, "--address=localhost:1"]), 2, /no numeric address/);
  assert.throws(() => server.issue({ account: 2n ** 63n }), /an account is 1 to/);
  assert.throws(() => server.issue({ name: "é".repeat(33) }), /64 bytes/);
  assert.throws(() => server.issue({ addresses: ["localhost:1"] }), /no numeric address/);
});

const NUMBERING = makeGame(`
  tellus.on("join", function(player) print("joined", player.id, player.name) end)
  tellus.on("leave", function(player) print("left", player.id, player.name) end)`);

const comings = (server) => server.stderr.match(/(joined|left).*/g) ?? [];

test("a returning guest is the same player, and a second login replaces the first", async (t) => {
  const hello = await captureHello(t);
  const server = await serve(t, NUMBERING);
  const credential = randomUUID();
  const tokenAs = (name) => guestToken(server.port, { credential, name });

  const first = await openWebSocket(server.port, await tokenAs("One"));
  first.write(frame(BINARY, hello));
  await server.logged(/joined/);
  const second = await NetcodeClient.connect(t, server.port, await tokenAs("Two"));
  await second.send(PAYLOAD, hello);
  const { code, reason, messages } = await readToClose(first);
  assert.deepEqual([code, reason], [1008, "the player has logged in elsewhere"]);
  assert.ok(messages.at(-1).includes(reason));

  (await openWebSocket(server.port, await tokenAs("Three"))).write(frame(BINARY, hello));
  let farewells = 0;
  for (let next = await second.receive(); next.type !== DISCONNECT; next = await second.receive()) {
    farewells += next.body.includes(reason);
  }
  assert.equal(farewells, 9);

  (await openWebSocket(server.port)).write(frame(BINARY, hello));
  await server.logged(/Ann/);
  assert.deepEqual(comings(server), [
    ...["joined 1 One", "left 1 One", "joined 1 Two", "left 1 Two", "joined 1 Three"],
    "joined 2 Ann",
  ]);
});

test("a player who says goodbye leaves, and one who is cut off lingers", async (t) => {
  const hello = await captureHello(t);
  const server = await serveWithKey(t, ["--linger=600"]);
  let account = 0;
  const enter = async (name, open, timeout = 60) => {
    const client = await open(server.issue({ account: ++account, name, timeout }));
    await server.logged(`joined ${name}`);
    return client;
  };
  const overUdp = async (token) => {
    const client = await NetcodeClient.connect(t, server.port, token);
    await client.send(PAYLOAD, hello);
    return client;
  };
  const overWebSocket = async (token) => {
    const socket = await openWebSocket(server.port, token);
    socket.write(frame(BINARY, hello));
    return socket;
  };
  const closing = (code) => frame(CLOSE, Buffer.of(code >> 8, code & 0xff));

  await enter("Silent", overUdp, 1);
  (await enter("Reset", overWebSocket)).resetAndDestroy();
  (await enter("Odd", overWebSocket)).write(closing(4000));
  await sleep(1500);
  (await enter("Normal", overWebSocket)).write(closing(1000));
  (await enter("Away", overWebSocket)).write(closing(1001));
  await (await enter("Polite", overUdp)).send(DISCONNECT);
  await server.until(() => server.stderr.match(/left/g)?.length >= 3);
  assert.deepEqual(server.stderr.match(/(?<=left )\w+/g).sort(), ["Away", "Normal", "Polite"]);

  const strict = await serveWithKey(t, ["--linger=0"]);
  const silent = await NetcodeClient.connect(t, strict.port, strict.issue({ timeout: 1 }));
  await silent.send(PAYLOAD, hello);
  await strict.logged(/left Ann/);
});

test("a key is made once, for its owner alone, and is never shown", async (t) => {
  const first = await serveWithKey(t);
  assert.match(first.key, /^[0-9a-f]{64}\n$/);
  assert.equal(fs.statSync(first.keyPath).mode & 0o777, 0o600);
  assert.deepEqual(fs.readdirSync(path.dirname(first.keyPath)), ["game.key"]);
  assert.equal((await serveWithKey(t, [], first.keyPath)).key, first.key);
  assert.notEqual((await serveWithKey(t)).key, first.key);

  const fails = async (keyPath, pattern) => {
    const result = await run(["serve", game, "--port=0", "--token-key", keyPath]);
    assertComplaint(result, 1, pattern);
    assert.ok(!`${result.stderr}${first.stdout}${first.stderr}`.includes(first.key.slice(0, 16)));
  };
  fs.chmodSync(first.keyPath, 0o640);
  await fails(first.keyPath, /open to other users; run chmod 600/);
  fs.chmodSync(first.keyPath, 0o600);
  fs.truncateSync(first.keyPath, 63);
  await fails(first.keyPath, /64 hexadecimal digits/);
  assert.equal(fs.statSync(first.keyPath).size, 63);
  await fails(game, /not a regular file/);
  const exposed = path.join(game, "public/game.key");
  await fails(exposed, /would be served to anyone/);
  const withTls = ["serve", game, "--port=0", "--cert", exposed, "--key", exposed];
  assertComplaint(await run(withTls), 1, /would be served to anyone/);
  await fails(path.join(game, "no/such"), /cannot make the key .*No such file/);
  const token = ["token", "--token-key", newKeyPath(), "--account=1", "--name=a", "--address=x"];
  assertComplaint(await run(token), 1, /No such file.*tellus serve --token-key makes it/);
});

test("only the server's own pages, and those listed, may join or open a WebSocket", async (t) => {
  const server = await serve(t, game, ["--origins=https://a.test,http://b.test:81"]);
  const from = (origin) => ({ headers: `Origin: ${origin}\r\n` });
  for (const origin of ["http://test", "https://test", "https://a.test", "http://b.test:81"]) {
    const { status, header } = await post(server.port, "/join", randomUUID(), from(origin));
    assert.deepEqual([status, header("Access-Control-Allow-Origin")], [200, "*"]);
    (await upgrade(await connect(server.port), from(origin))).destroy();
  }
  const others = [
    "null",
    "http://a.test",
    "https://a.test.c.test",
    "https://a.tes",
    "http://b.test",
  ];
  for (const origin of [...others, "http://test:81", `http://${"t".repeat(1000)}`]) {
    assert.equal((await post(server.port, "/join", randomUUID(), from(origin))).status, 403);
    const headers = UPGRADE + from(origin).headers;
    assert.equal((await request(server.port, "/ws", { headers })).status, 403, origin);
  }
  await server.logged(/refused 127.0.0.1:\d+: .*--origins .*http:\/\/a\.test\n/);
  const preflight = await request(server.port, "/join", { method: "OPTIONS" });
  assert.equal(preflight.header("Access-Control-Allow-Headers"), "Content-Type");

  const open = await serve(t, game, ["--origins=*"]);
  (await upgrade(await connect(open.port), from("null"))).destroy();
});
