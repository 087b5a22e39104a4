// Starting and stopping `tellus serve`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./operator.mjs";
import { connect, openWebSocket, readToClose, request } from "./peer.mjs";
import {
  assertComplaint,
  hasIPv6,
  listening,
  makeFolder,
  makeGame,
  program,
  run,
  serve,
  start,
  YARD,
} from "./program.mjs";

function serveFromShell(t, prelude) {
  const script = `${prelude}; exec "$0" serve "$1" --port 0`;
  return listening(t, start(["-c", script, program, makeGame()], { command: "sh" }));
}

test("it listens on loopback, and prints one line that ends in its address", async (t) => {
  const server = await serve(t);
  await server.stop();
  assert.match(server.stdout, /^Serving yard at http:\/\/127\.0\.0\.1:[1-9]\d*\/\n$/);
});

test("it listens on IPv6", { skip: !hasIPv6 && "this machine has no ::1" }, async (t) => {
  const server = await serve(t, makeGame(), ["--host", "::1"]);
  assert.match(server.url, /^http:\/\/\[::1\]:\d+\/$/);
  assert.equal((await request(server.port, "/healthz", { host: "::1" })).status, 200);
  assert.equal((await run(["bots", server.url, "--count=1", "--seconds=0"])).status, 0);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} stops it cleanly, whatever its clients are doing`, async (t) => {
    const game = makeGame(YARD, { "public/big": Buffer.alloc(16 << 20) });
    const server = await serve(t, game);
    const halfOpen = await connect(server.port);
    halfOpen.write("GET / HT");
    const download = await connect(server.port);
    download.write("GET /big HTTP/1.1\r\n\r\n");
    const deaf = await openWebSocket(server.port);
    const goodbye = readToClose(await openWebSocket(server.port));

    await server.stop(signal);
    const { code, reason } = await goodbye;
    assert.deepEqual([code, reason], [1001, "the server is stopping"]);
    for (const socket of [halfOpen, download, deaf]) socket.destroy();

    const again = await listening(t, start(["serve", game, `--port=${server.port}`]));
    assert.equal(again.port, server.port);
  });
}

test("a busy port gets one line", async (t) => {
  const { port } = await serve(t);
  const result = await run(["serve", makeGame('print("loading")'), `--port=${port}`]);
  assertComplaint(result, 1, new RegExp(`127.0.0.1:${port}: the port is in use`));
});

test("a missing or broken game gets one line", async () => {
  const cases = [
    [path.join(makeFolder({}), "nowhere"), /there is no game at .*nowhere/],
    [makeFolder({}), /cannot read .*main\.lua: No such file/],
    [path.join(makeGame(), "main.lua"), /is not a folder/],
    [makeFolder({ "main.lua/inside": "" }), /main\.lua: it is not a regular file/],
    [makeGame(Buffer.alloc((16 << 20) + 1, " ")), /larger than the limit/],
    [makeGame("\nlocal = 1"), /main\.lua:2:/],
  ];
  for (const [game, pattern] of cases) {
    const result = await run(["serve", game, "--port=0"]);
    assertComplaint(result, 1, pattern);
    assert.equal(result.stdout, "");
  }
});

test("a game with no page is served, with a warning", async (t) => {
  const server = await serve(t, makeFolder({ "main.lua": YARD }));
  await server.logged(/the game has no page: .*public\/index\.html is missing/);
  assert.equal((await request(server.port, "/")).status, 404);
});

test("the browser client is served from beside the program, or is said to be missing", async (t) => {
  const folder = makeFolder({ "web/tellus.js": "export {};", "secret.txt": "secret" });
  const command = path.join(folder, "tellus");
  fs.copyFileSync(program, command);
  const server = await serve(t, makeGame(), [], { command });
  await server.logged(/browsers cannot play: .*web\/tellus\.wasm is missing/);
  assert.equal(String((await request(server.port, "/tellus/tellus.js")).body), "export {};");
  for (const target of [
    "/tellus/tellus.wasm",
    "/tellus/../secret.txt",
    "/tellus/..%2fsecret.txt",
  ]) {
    assert.equal((await request(server.port, target)).status, 404, target);
  }
});

test("the browser client is gzipped for those who take that", async (t) => {
  const folder = makeFolder({ "web/tellus.js": "plain", "web/tellus.js.gz": "packed" });
  const command = path.join(folder, "tellus");
  fs.copyFileSync(program, command);
  const server = await serve(t, makeGame(), [], { command });
  for (const [accepted, body, encoding] of [
    ["gzip, deflate, br", "packed", "gzip"],
    ["br, gzip", "packed", "gzip"],
    ["gzip;q=0", "plain"],
    ["identity", "plain"],
  ]) {
    const headers = `Accept-Encoding: ${accepted}\r\n`;
    const answer = await request(server.port, "/tellus/tellus.js", { headers });
    assert.deepEqual([String(answer.body), answer.header("Content-Encoding")], [body, encoding]);
    assert.match(answer.header("Content-Type"), /javascript/);
  }
});

test("the seed decides the world", async (t) => {
  const game = makeGame('tellus.on("start", function() print("drew", math.random(1 << 30)) end)');
  const draw = async (seed) => {
    const server = await serve(t, game, ["--seed", seed]);
    return (await server.logged(/drew\D+(\d+)\n/))[1];
  };
  assert.equal(await draw("7"), await draw("7"));
  assert.notEqual(await draw("7"), await draw("18446744073709551615"));
});

test("after a pause it says what it skipped, and serves on", async (t) => {
  const server = await serve(t);
  await eventually(async () => (await request(server.port, "/readyz")).status === 200);
  server.child.kill("SIGSTOP");
  await sleep(800);
  server.child.kill("SIGCONT");
  await server.logged(/overloaded or paused: skipped \d+ ticks/);
  assert.equal((await request(server.port, "/healthz")).status, 200);
});

test("it raises its limit on open files", async (t) => {
  const server = await serveFromShell(t, "ulimit -S -n 32");
  for (let i = 0; i < 100; i++) await openWebSocket(server.port);
});

test("at the limit on open files it refuses with a reason, and recovers", async (t) => {
  const server = await serveFromShell(t, "ulimit -n 128");
  const held = [];
  for (let i = 0; i < 64; i++) held.push(await openWebSocket(server.port, null));
  assert.equal((await request(server.port, "/")).status, 0);
  await server.logged(/refused .*open files allows only 64 connections/);

  for (const socket of held) socket.destroy();
  let status = 0;
  for (let tries = 0; tries < 1000 && status === 0; tries++) {
    ({ status } = await request(server.port, "/"));
  }
  assert.equal(status, 200);
});

test("it runs with standard input and error closed", async (t) => {
  const server = await serveFromShell(t, "exec <&- 2>&-");
  assert.equal((await request(server.port, "/")).status, 200);
});
