// A page plays over TLS, through nginx, and from another site.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { connect, request } from "../cli/peer.mjs";
import { assertComplaint, makeFolder, makeGame, run, serve, start, YARD } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

// An echo is more than one TLS record holds.
const ECHO = `${YARD}
  tellus.command("echo", { a = tellus.string(16000), b = tellus.string(16000) }, function(_, args)
    return { args.a, args.b }
  end)`;
const BIG = 5_000_001;
const game = makeGame(ECHO, { "bot.lua": "", "public/big": Buffer.alloc(BIG) });

function makeCertificate(...more) {
  const folder = makeFolder({});
  const [cert, key] = ["chain.pem", "key.pem"].map((name) => path.join(folder, name));
  const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost";
  const secrecy = more.length > 0 ? more : ["-nodes"];
  execFileSync("openssl", [...args.split(" "), ...secrecy, "-out", cert, "-keyout", key], {
    stdio: "pipe",
  });
  return { folder, cert, key };
}
const { folder, cert, key } = makeCertificate();

/** Gives "played", or the reason why not. */
async function play(browser, pageUrl, serverUrl = "/ws") {
  const page = await open(browser, pageUrl, { ignoreHTTPSErrors: true });
  return page.evaluate(
    async ([url, big]) => {
      const { connect } = await import("/tellus/tellus.js");
      try {
        const client = await connect(url);
        const text = "a".repeat(16000);
        const answer = await client.send("echo", { a: text, b: text });
        const { size } = await (await fetch("/big")).blob();
        client.close();
        return JSON.stringify(answer).length > 32000 && size === big ? "played" : "cut short";
      } catch (error) {
        return error.message;
      }
    },
    [serverUrl, BIG],
  );
}

/** Runs the documented configuration, with only its ports and paths changed. Gives its port. */
async function startNginx(t, upstream) {
  const probe = net.createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");

  const site = fs
    .readFileSync(new URL("../../examples/nginx.conf", import.meta.url), "utf8")
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(":7777", `:${upstream}`)
    .replaceAll("/etc/ssl/example.com", folder);
  const spools = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  const prefix = makeFolder({
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http { access_log off; ${spools.join(" ")} ${site} }`,
  });
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = start(["-p", prefix, "-c", "nginx.conf", "-e", "stderr"], {
    command: "nginx",
    env,
  });
  t.after(() => nginx.stop());
  for (;;) {
    assert.ok(!nginx.ended, nginx.stderr);
    const socket = await connect(port).catch(() => sleep(20));
    if (socket) return socket.destroy() && port;
  }
}

test("a deployed game", async (t) => {
  const browser = await launch(t);

  await t.test("speaks TLS itself, and then nothing else", async (t) => {
    const server = await serve(t, game, ["--cert", cert, "--key", key]);
    assert.match(server.url, /^https:/);
    assert.equal((await request(server.port, "/healthz")).status, 0);
    assert.equal(await play(browser, server.url), "played");
    assert.doesNotMatch(server.stderr, /dropped/);

    const trust = { ca: fs.readFileSync(cert), servername: "localhost" };
    const socket = tls.connect(server.port, "127.0.0.1", trust);
    await once(socket, "secureConnect");
    socket.destroy();
  });

  await t.test("is played through nginx, which hides the game's folder", async (t) => {
    const server = await serve(t, game, ["--proxy=127.0.0.1", "--max-joins-each=1"]);
    const url = `https://127.0.0.1:${await startNginx(t, server.port)}/`;
    assert.equal(await play(browser, url), "played");
    assert.equal((await request(server.port, "/tellus/bots")).status, 404);

    // A player at another address has joins of its own, whatever it says that it is.
    const joinFrom = async (localAddress) => {
      const raw = net.connect({ port: new URL(url).port, host: "127.0.0.1", localAddress });
      const socket = tls.connect({ socket: raw, rejectUnauthorized: false });
      const head = "POST /join HTTP/1.0\r\nX-Forwarded-For: 192.0.2.1\r\nContent-Length: 32";
      socket.write(`${head}\r\n\r\n${"a".repeat(32)}`);
      return (await socket.toArray()).join("").split(" ")[1];
    };
    assert.equal(await joinFrom("127.0.0.1"), "429");
    if (process.platform === "linux") assert.equal(await joinFrom("127.0.0.2"), "200");
  });

  await t.test("is played from another site only if that is listed", async (t) => {
    const site = await serve(t, game);
    const closed = await serve(t, game);
    const listing = await serve(t, game, ["--origins", new URL(site.url).origin]);
    assert.match(await play(browser, site.url, closed.url), /takes no players from that page$/);
    assert.equal(await play(browser, site.url, listing.url), "played");
  });
});

test("a certificate that cannot be used gets one line", async () => {
  const locked = makeCertificate("-passout", "pass:secret");
  const cases = [
    [`${cert}.gone`, key, /cannot read .*chain\.pem\.gone: No such file/],
    [cert, `${key}.gone`, /cannot read .*key\.pem\.gone: No such file/],
    [key, cert, /TLS needs a certificate and its key/],
    [cert, makeCertificate().key, /TLS needs a certificate and its key/],
    [locked.cert, locked.key, /with no passphrase/],
  ];
  for (const [chain, secret, pattern] of cases) {
    const args = ["serve", game, "--port=0", "--cert", chain, "--key", secret];
    assertComplaint(await run(args, { timeout: 30_000 }), 1, pattern);
  }
});
