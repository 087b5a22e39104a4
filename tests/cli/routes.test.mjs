// What `tellus serve` answers over HTTP.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { exchange, request, UPGRADE } from "./peer.mjs";
import { makeGame, serve, YARD } from "./program.mjs";

const SECRET = "not for players";
const big = randomBytes(5_000_001);
const game = makeGame(`${YARD} -- ${SECRET}`, {
  "public/game.js": "export {};",
  "public/art/Tree.PNG": "png",
  "public/art/é +;.wasm": "wasm",
  "public/help/index.html": "help",
  "public/empty.css": "",
  "public/big": big,
  "public/.env": SECRET,
  "public/.git/config": SECRET,
  "public-not/secret.txt": SECRET,
  "secret.txt": SECRET,
});
const inPublic = (name) => path.join(game, "public", name);
fs.symlinkSync("game.js", inPublic("alias.js"));
fs.symlinkSync("../secret.txt", inPublic("out.txt"));
fs.symlinkSync("../public-not/secret.txt", inPublic("sibling.txt"));
fs.symlinkSync(game, inPublic("up"));
fs.symlinkSync(".env", inPublic("env"));
fs.symlinkSync("loop", inPublic("loop"));
execFileSync("mkfifo", [inPublic("pipe")]);

test("files come whole, with their types", async (t) => {
  const { port } = await serve(t, game);
  const cases = [
    ["/", "text/html; charset=utf-8", "<p>Yard</p>"],
    ["/?name=Ann&x=/../", "text/html; charset=utf-8", "<p>Yard</p>"],
    ["/help/", "text/html; charset=utf-8", "help"],
    ["/game.js", "text/javascript; charset=utf-8", "export {};"],
    ["/alias.js", "text/javascript; charset=utf-8", "export {};"],
    ["/art/Tree.PNG", "image/png", "png"],
    [`/art/${encodeURIComponent("é +;.wasm")}`, "application/wasm", "wasm"],
    ["/empty.css", "text/css; charset=utf-8", ""],
    ["/big", "application/octet-stream", big],
    ["/healthz", "text/plain; charset=utf-8", "ok\n"],
  ];
  for (const [target, type, content] of cases) {
    const { status, header, body } = await request(port, target);
    assert.equal(status, 200, target);
    assert.equal(header("Content-Type"), type);
    assert.equal(Number(header("Content-Length")), body.length);
    assert.ok(body.equals(Buffer.from(content)), target);

    const head = await request(port, target, { method: "HEAD" });
    assert.equal(Number(head.header("Content-Length")), body.length);
    assert.equal(head.body.length, 0);
  }
});

test("a file is sent again only once it has changed", async (t) => {
  const { port } = await serve(t, game);
  fs.writeFileSync(inPublic("news.txt"), "old");
  fs.utimesSync(inPublic("news.txt"), 1000, 1000.25);
  const headers = `If-None-Match: ${(await request(port, "/news.txt")).header("ETag")}\r\n`;
  const same = await request(port, "/news.txt", { headers });
  assert.deepEqual([same.status, same.body.length], [304, 0]);

  fs.writeFileSync(inPublic("news.txt"), "new");
  fs.utimesSync(inPublic("news.txt"), 1000, 1000.5);
  assert.equal(String((await request(port, "/news.txt", { headers })).body), "new");
});

test("no URL reaches beyond the public files", async (t) => {
  const { port } = await serve(t, game);
  const targets = [
    ...["/main.lua", "/../main.lua", "/../secret.txt", "/art/../../secret.txt", "../secret.txt"],
    ...["/%2e%2e/secret.txt", "/..%2fsecret.txt", "/%2E%2E%2Fsecret.txt", "/.%2e/secret.txt"],
    ...[
      "/%252e%252e/secret.txt",
      "/..\\secret.txt",
      "/..%5csecret.txt",
      "/%c0%ae%c0%ae/secret.txt",
    ],
    ...["/..;/secret.txt", "/....//secret.txt", "-not/secret.txt", "/../public-not/secret.txt"],
    ...[`/${game}/secret.txt`, `${game}/secret.txt`, "/tellus/../../secret.txt"],
    ...[
      "/game.js%00.png",
      "/%00game.js",
      "/game.js\0",
      "/%",
      "/%zz",
      "/nothing%0d%0aSet-Cookie:%20a",
    ],
    ...["/.env", "/%2eenv", "/.git/config", "/env"],
    ...["/out.txt", "/sibling.txt", "/up/secret.txt", "/up/main.lua", "/loop"],
    ...["/art", "/art/", "/game.js/", "/pipe", `/${"a".repeat(300)}`, `/${"a/".repeat(3000)}`],
  ];
  for (const target of targets) {
    const { status, header, body } = await request(port, target);
    assert.ok(status === 0 || (status >= 400 && status < 500), `${target} gave ${status}`);
    assert.ok(!body.includes(SECRET), target);
    assert.equal(header("Set-Cookie"), undefined);
  }
  assert.equal((await request(port, "/healthz")).status, 200);
});

test("only GET and HEAD are served", async (t) => {
  const { port } = await serve(t, game);
  for (const method of ["POST", "PUT", "DELETE", "OPTIONS", "PATCH"]) {
    const { status, header } = await request(port, "/", { method });
    assert.deepEqual([status, header("Allow")], [405, "GET, HEAD"], method);
  }
});

test("the WebSocket is at /ws alone, and other upgrades are passed over", async (t) => {
  const { port } = await serve(t, game);
  assert.equal((await request(port, "/ws")).status, 426);
  assert.equal((await request(port, "/wss", { headers: UPGRADE })).status, 404);
  assert.equal((await request(port, "/ws", { method: "POST", headers: UPGRADE })).status, 405);
  const headers = "Connection: Upgrade\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n";
  assert.equal(String((await request(port, "/healthz", { headers })).body), "ok\n");
});

test("a browser's many cookies fit", async (t) => {
  const { port } = await serve(t, game);
  const headers = `Cookie: a=${"b".repeat(12_000)}\r\n`;
  assert.equal((await request(port, "/", { headers })).status, 200);
});

test("a malformed request is refused, with a logged reason", async (t) => {
  const cases = [
    ["\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03", /malformed or oversized request/],
    ["BREW / HTTP/1.1\r\n\r\n", /malformed or oversized request/],
    [`GET / HTTP/1.1\r\nCookie: ${"a".repeat(20_000)}\r\n\r\n`, /malformed or oversized request/],
    [
      "GET /ws HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
      /WebSocket handshake/,
    ],
  ];
  for (const [bytes, reason] of cases) {
    const server = await serve(t, game);
    assert.ok(![101, 200].includes((await exchange(server.port, bytes)).status));
    await server.logged(new RegExp(`refused 127.0.0.1:\\d+: .*${reason.source}`));
    assert.equal((await request(server.port, "/")).status, 200);
  }
});
