// Requests to real hosts and commands from a real backend, all on loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { eventually } from "./operator.mjs";
import { ask, begin, command, makeEnvoy, mock, outcomeOf, TOKEN } from "./outside.mjs";
import { assertComplaint, makeFolder, makeGame, run, serve } from "./program.mjs";
import { newData, Phoenix, runJson, startCramped } from "./saved.mjs";

const BACKEND = `--backend-token=${TOKEN}`;

async function replay(folder, ...options) {
  const { status, stdout, stderr } = await run(["replay", folder, ...options]);
  assert.equal(status, 0, stderr);
  return options.includes("--json") || options.includes("--dump") ? JSON.parse(stdout) : stdout;
}

test("a request goes as it was written, and its reply comes with its data", async (t) => {
  const shop = await mock(t, (request, response) => {
    response.writeEarlyHints({ link: "</a>; rel=preload" });
    response.writeHead(request.method === "PUT" ? 404 : 201, { "X-Twice": ["a", "b"] });
    response.end("sold ✓");
  });
  const server = await serve(t, makeEnvoy({ shop: shop.url }), [BACKEND]);
  const request = {
    url: `${shop.url.toUpperCase()}/Buy?a=1`,
    query: { who: "Zoë & co", count: 3 },
    headers: { "X-Mine": "yes", "X-Empty": "" },
    json: { item: "axe", list: [1, 2.5] },
  };
  const reply = await ask(server, request, "kept");
  assert.deepEqual([reply.ok, reply.status, reply.body, reply.note], [true, 201, "sold ✓", "kept"]);
  assert.deepEqual([reply.headers["x-twice"], reply.headers.link], ["a, b", undefined]);
  const [{ method, url, headers, body }] = shop.seen;
  assert.deepEqual([method, url], ["POST", "/Buy?a=1&count=3&who=Zo%C3%AB%20%26%20co"]);
  assert.equal(body, '{"item":"axe","list":[1,2.5]}');
  assert.deepEqual(
    [headers["x-mine"], headers["x-empty"], headers["content-type"]],
    ["yes", "", "application/json"],
  );

  for (const method of ["GET", "HEAD", "PUT", "PATCH", "DELETE"]) {
    const body = method[0] === "P" ? "a\0b" : undefined;
    const { ok, size } = await ask(server, { url: shop.url, method, body });
    const seen = shop.seen.at(-1);
    assert.deepEqual([seen.method, seen.url, seen.body], [method, "/", body ?? ""]);
    assert.deepEqual([ok, size], [method !== "PUT", method === "HEAD" ? 0 : 8]);
    assert.equal(seen.headers["content-type"], undefined);
  }
});

test("each failure has its cause, and a POST whose connection dies is not sent again", async (t) => {
  const shop = await mock(t, ({ url, socket }, response) => {
    if (url === "/most" || url === "/more") response.end("x".repeat(2 ** 20 + (url === "/more")));
    if (url === "/headers") response.setHeader("X", Array(100).fill("x".repeat(1000))).end();
    if (url === "/cut") socket.destroy();
    if (url === "/nonsense") socket.end("hello\r\n\r\n");
  });
  const gone = await mock(t);
  const server = await serve(t, makeEnvoy({ shop: shop.url, gone: gone.url }), [BACKEND]);
  gone.close();
  const never = await begin(server, { url: `${shop.url}/never`, timeout: 120 });
  assert.equal((await ask(server, { url: `${shop.url}/most` })).size, 2 ** 20);
  for (const [request, error, detail] of [
    [{ url: `${shop.url}/cut`, body: "once" }, "broken", /./], // with an idle connection at hand
    [{ url: `${shop.url}/nonsense` }, "broken", /./],
    [{ url: `${shop.url}/more` }, "too_large", /body is over 1 MiB/],
    [{ url: `${shop.url}/headers` }, "too_large", /headers are over 64 KiB/],
    [{ url: `${shop.url}/never`, timeout: 0.1 }, "timeout", /^/],
    [{ url: gone.url }, "unreachable", /connect/],
  ]) {
    const reply = await ask(server, request);
    assert.deepEqual([reply.ok, reply.error, reply.status], [false, error, undefined]);
    assert.match(reply.detail, detail);
  }
  assert.equal(shop.seen.filter(({ url }) => url === "/cut").length, 1);
  assert.equal((await command(server, "heard", { id: never })).result, null);
  await server.logged(/request \d+ to gone failed, unreachable: /);
});

test("nothing reaches a host that is not allowed, and a handler that fails asks nothing", async (t) => {
  const other = await mock(t);
  const shop = await mock(t, (_, response) =>
    response.writeHead(307, { Location: other.url }).end(),
  );
  const env = { ...process.env, no_proxy: "", NO_PROXY: "" };
  for (const name of ["http_proxy", "https_proxy", "all_proxy", "ALL_PROXY"]) env[name] = other.url;
  const server = await serve(t, makeEnvoy({ shop: shop.url }), [BACKEND], { env });
  const elsewhere = `127.0.0.1:${other.port}`;
  for (const request of [
    { url: other.url },
    { url: `${shop.url}@${elsewhere}/` },
    { url: `${shop.url}\\@${elsewhere}/` },
    { url: `${shop.url}/ HTTP/1.1\r\nHost: ${elsewhere}` },
    { url: `ftp://${elsewhere}/` },
    { url: shop.url, headers: { Host: elsewhere } },
    { url: shop.url, headers: { A: `b\r\nHost: ${elsewhere}` } },
  ]) {
    assert.equal((await command(server, "ask", { request })).status, 500);
  }
  await server.logged(/tellus\.host has not allowed http:\/\/127\.0\.0\.1:\d+/);
  const request = { url: `${shop.url}/undone` };
  assert.equal((await command(server, "ask", { request, fail: true })).status, 500);
  assert.equal((await command(server, "ask", { request, refuse: "no" })).status, 409);

  const reply = await ask(server, { url: `${shop.url}/moved` });
  assert.deepEqual([reply.ok, reply.status, reply.headers.location], [false, 307, other.url]);
  assert.deepEqual(
    shop.seen.map(({ url }) => url),
    ["/moved"],
  );
  assert.equal(other.connections, 0);
});

function certify(name) {
  const folder = makeFolder({});
  const [key, cert] = ["key.pem", "cert.pem"].map((file) => path.join(folder, file));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj";
  const names = [`/CN=${name}`, "-addext", `subjectAltName=${name}`, "-keyout", key, "-out", cert];
  execFileSync("openssl", [...request.split(" "), ...names], { stdio: "pipe" });
  return { key: fs.readFileSync(key), cert: fs.readFileSync(cert) };
}

test("a certificate must be trusted, and be for the host", async (t) => {
  const [right, wrong] = [certify("IP:127.0.0.1"), certify("DNS:other.example")];
  const [shop, misnamed] = [await mock(t, undefined, right), await mock(t, undefined, wrong)];
  const trusted = path.join(makeFolder({ "ca.pem": `${right.cert}${wrong.cert}` }), "ca.pem");
  const game = makeEnvoy({ shop: shop.url, misnamed: misnamed.url });
  const [wary, trusting] = await Promise.all([
    serve(t, game, [BACKEND]),
    serve(t, game, [BACKEND, "--request-ca", trusted]),
  ]);
  for (const [server, host, detail] of [
    [wary, shop, /self.signed certificate/],
    [trusting, misnamed, /subject name/],
  ]) {
    const reply = await ask(server, { url: host.url });
    assert.deepEqual([reply.error, host.seen], ["unreachable", []]);
    assert.match(reply.detail, detail);
  }
  assert.equal((await ask(trusting, { url: shop.url, body: "hi" })).body, "fine");

  const cut = `${wrong.cert}`.replace(/\n.*\n-----END/, "\n-----END");
  for (const [content, pattern] of [
    ["", /has no certificate in PEM/],
    [right.key, /has no certificate in PEM/],
    [new X509Certificate(right.cert).raw, /has no certificate in PEM/],
    [`${right.cert}${cut}`, /--request-ca: certificate 2 of .* is damaged/],
  ]) {
    fs.writeFileSync(trusted, content);
    assertComplaint(await run(["serve", game, "--request-ca", trusted]), 2, pattern);
  }
});

test("an operator's URLs and headers are used, and are in neither the world nor the log", async (t) => {
  const [real, staging, plain] = [await mock(t), await mock(t), await mock(t)];
  const data = newData();
  const game = makeEnvoy({ shop: real.url, plain: plain.url });
  const args = [BACKEND, "--data", data, `--request-url=shop=${staging.url}/hook/SECRET`];
  const env = { ...process.env, TELLUS_REQUEST_HEADER: "shop=X-Key: SECRET" };
  const server = await serve(t, game, args, { env });
  for (const url of [`${real.url}/buy?a=1`, real.url, `${real.url}?a=1`, plain.url]) {
    assert.equal((await ask(server, { url, headers: { "x-key": "mine" } })).ok, true);
  }
  const keys = ({ seen }) => seen.map(({ url, headers }) => `${url} ${headers["x-key"]}`);
  assert.deepEqual(keys(staging), [
    "/hook/SECRET/buy?a=1 SECRET",
    "/hook/SECRET SECRET",
    "/hook/SECRET?a=1 SECRET",
  ]);
  assert.deepEqual([keys(plain), real.connections], [["/ mine"], 0]);
  staging.close();
  assert.equal((await ask(server, { url: real.url })).ok, false);
  const kept = fs.readdirSync(data).map((name) => fs.readFileSync(path.join(data, name), "latin1"));
  assert.match(kept.join(), /x-key/); // so the journal can be read like this
  assert.doesNotMatch(kept.join() + server.stderr, new RegExp(`SECRET|${TOKEN}`));

  for (const [flag, status, pattern] of [
    [`--request-url=shpo=${real.url}`, 1, /--request-url: .* no 'shpo' \(did you mean 'shop'\?\)/],
    ["--request-url=shop=file:///SECRET", 2, /starts with https:/],
    ["--request-header=X-Key: SECRET=", 2, /expected a host's name and a header/],
    ["--request-header=shop=Host: SECRET", 2, /the header Host is the server's/],
    [`--request-ca=${data}/none`, 2, /--request-ca: cannot read/],
    ["--backend-token=SECRET", 2, /a token has 16 to/],
  ]) {
    const result = await run(["serve", game, "--port=0", flag]);
    assertComplaint(result, status, pattern);
    assert.doesNotMatch(result.stderr, /SECRET/);
  }
});

test("64 requests to a host are in flight, and the rest wait without holding up another", async (t) => {
  const held = [];
  let holding = true;
  const slow = await mock(t, (_, response) => (holding ? held.push(response) : response.end()));
  const quick = await mock(t);
  const flood = `tellus.backend("flood", function()
    for i = 1, 100 do tellus.request({ url = "${slow.url}/" .. i, timeout = 120 }, "heard") end
  end)`;
  const server = await serve(t, makeEnvoy({ slow: slow.url, quick: quick.url }, flood), [BACKEND]);
  await command(server, "flood");
  await slow.hasSeen(64);
  assert.equal((await ask(server, { url: quick.url })).ok, true);
  assert.equal(slow.seen.length, 64);
  holding = false;
  for (const response of held) response.end();
  await slow.hasSeen(100);
  assert.equal((await outcomeOf(server, 100)).ok, true);
  assert.equal(new Set(slow.seen.map(({ url }) => url)).size, slow.seen.length);
});

const metricsOf = async (server) => (await fetch(new URL("/metrics", server.url))).text();

test("a request that times out while it waits its turn is logged and counted", async (t) => {
  const slow = await mock(t, () => {});
  const flood = `tellus.backend("flood", function()
    for i = 1, 64 do tellus.request({ url = "${slow.url}", timeout = 120 }, "heard") end
  end)`;
  const server = await serve(t, makeEnvoy({ slow: slow.url }, flood), [BACKEND]);
  await command(server, "flood");
  await slow.hasSeen(64);
  assert.equal((await ask(server, { url: slow.url, timeout: 0.2 })).error, "timeout");
  await server.logged(/request 65 to slow failed, timeout: it was never sent/);
  assert.match(await metricsOf(server), /^tellus_requests_total{outcome="timeout"} 1$/m);
  assert.equal(slow.seen.length, 64);
});

test("only handlers that exist are timed", async (t) => {
  const shop = await mock(t);
  const tell = `tellus.backend("tell", function() tellus.request({ url = "${shop.url}" }) end)`;
  const server = await serve(t, makeEnvoy({ shop: shop.url }, tell), [BACKEND]);
  assert.equal((await command(server, "unheard-of")).status, 404);
  await command(server, "tell");
  await eventually(async () => /outcome="replied"} 1/.test(await metricsOf(server)));
  await ask(server, { url: shop.url });
  const labels = (await metricsOf(server)).matchAll(/^tellus_handler_calls_total{(.*)}/gm);
  assert.deepEqual([...labels].map(([, text]) => text).sort(), [
    'type="backend",handler="ask"',
    'type="backend",handler="heard"',
    'type="backend",handler="tell"',
    'type="reply",handler="heard"',
  ]);
});

function example(holding) {
  const page = fs.readFileSync(new URL("../../docs/outside.md", import.meta.url), "utf8");
  const examples = [...page.matchAll(/```lua\n([^`]*)```/g)].map(([, lua]) => lua);
  return examples.find((lua) => lua.includes(holding));
}

test("the example in the docs passes its test", async () => {
  const game = makeGame(example("tellus.host"), { "tests/a.lua": example("tellus.test") });
  assert.match((await run(["test", game])).stdout, /^1 passed$/m);
});

test("a backend needs its token, and is told why a command did not run", async (t) => {
  const game = makeEnvoy({}, 'tellus.backend("echo", function(args) return args end)');
  const [server, closed] = await Promise.all([serve(t, game, [BACKEND]), serve(t, game)]);
  assert.deepEqual(await command(server, "echo", { a: [1, "é"] }), {
    status: 200,
    result: { a: [1, "é"] },
  });
  assert.deepEqual(await command(server, "echo", ""), { status: 200, result: [] });
  assert.equal((await command(server, "echo", {}, `${TOKEN}x`)).status, 401);
  assert.equal((await command(server, "echo", {}, null)).status, 401);
  assert.equal((await command(closed, "echo")).status, 403);
  for (const [name, body, status, error, reason] of [
    ["ecko", {}, 404, "unknown", /no 'ecko' \(did you mean 'echo'\?\)/],
    ["x".repeat(64), {}, 404, "unknown", /at most 63 bytes/],
    ["echo", "{oops", 400, "malformed", /not JSON at byte 2/],
    ["echo", "7", 400, "malformed", /object or list/],
    ["ask", {}, 500, "failed", /^the game's script failed$/],
  ]) {
    const answer = await command(server, name, body);
    assert.deepEqual([answer.status, answer.error], [status, error]);
    assert.match(answer.reason, reason);
  }
});

test("a backend that waits to be asked for its body is asked, unless it is refused", async (t) => {
  const echo = `tellus.backend("echo", function(args) return args.word end)`;
  const server = await serve(t, makeEnvoy({}, echo), [BACKEND]);
  const body = '{"word": "hello"}';
  const post = (token) =>
    http.request(new URL("/tellus/backend/echo", server.url), {
      method: "POST",
      headers: {
        Authorization: `Bearer ${token}`,
        Expect: "100-Continue",
        "Content-Length": body.length,
      },
    });
  const asked = post(TOKEN);
  await once(asked, "continue");
  const [response] = await once(asked.end(body), "response");
  assert.deepEqual(JSON.parse((await response.toArray()).join("")).result, "hello");

  const refused = post("not-the-token-at-all").on("continue", () => assert.fail("it was asked"));
  assert.equal((await once(refused, "response"))[0].statusCode, 401);
  refused.destroy();
});

test("a world that is killed asks nothing twice, and replays with its host gone", async (t) => {
  const shop = await mock(t, ({ url }, response) => url === "/never" || response.end("fine"));
  const phoenix = new Phoenix(t, makeEnvoy({ shop: shop.url }, example("grant")), BACKEND);
  await phoenix.rise();
  const order = { order: "A-1", account: 7, gems: 50 };
  assert.equal((await ask(phoenix, { url: shop.url }, "first")).body, "fine");
  const killed = await begin(
    phoenix,
    { url: `${shop.url}/never`, body: "1", timeout: 120 },
    "lost",
  );
  await shop.hasSeen(2);
  assert.deepEqual(await command(phoenix, "grant", order), { status: 200, result: { gems: 50 } });
  await phoenix.kill();

  const [waiting] = (await replay(phoenix.data, "--dump")).requests;
  assert.deepEqual(
    [waiting.id, waiting.name, waiting.to, waiting.message, waiting.data],
    [killed, "heard", "shop", `POST ${shop.url}/never\n\n1`, { note: "lost" }],
  );
  await phoenix.rise();
  assert.deepEqual((await command(phoenix, "grant", order)).result, { gems: 50 });
  assert.deepEqual((await command(phoenix, "grant", { ...order, order: "A-2" })).result, {
    gems: 100,
  });
  assert.equal((await command(phoenix, "grant", { ...order, order: "A-3", gems: -1 })).status, 409);
  const { error, note } = await outcomeOf(phoenix, killed);
  assert.deepEqual([error, note], ["restarted", "lost"]);

  // This one is in the snapshot of a clean stop.
  const stopped = await begin(phoenix, { url: `${shop.url}/never`, body: "2", timeout: 120 });
  await shop.hasSeen(3);
  await phoenix.server.stop();
  await phoenix.rise();
  assert.equal((await outcomeOf(phoenix, stopped)).error, "restarted");
  await phoenix.server.stop();

  const beside = await replay(phoenix.data, "--json");
  assert.deepEqual([beside.verified, beside.from, shop.seen.length], [true, 0, 3]);
  shop.close();
  assert.deepEqual(await replay(phoenix.data, "--json"), beside);
  assert.match(
    await replay(phoenix.data, "--history", "world.data.heard[2].error"),
    /null -> "restarted" by reply heard of request 2 to shop \(restarted\)\n/,
  );
  const { history } = await replay(phoenix.data, "--json", "--history", "world.data.gems[7]");
  assert.deepEqual(history.at(-1).cause, {
    type: "backend",
    name: "grant",
    body: '{"order":"A-2","account":7,"gems":50}',
  });
});

test("neither a request nor an answer leaves for a tick that the disk did not take", async (t) => {
  const shop = await mock(t);
  const data = newData();
  const server = startCramped(200, [
    "serve",
    makeEnvoy({ shop: shop.url }),
    "--port=0",
    BACKEND,
    "--data",
    data,
  ]);
  t.after(() => server.child.kill("SIGKILL"));
  [, server.url] = await server.until(() => server.stdout.match(/ (http:\S+)\n/));
  // To poll with commands would fill the disk.
  const kept = await begin(server, { url: `${shop.url}/kept` });
  await eventually(async () => /outcome="replied"} 1/.test(await metricsOf(server)));
  assert.equal((await outcomeOf(server, kept)).ok, true);
  const request = { url: `${shop.url}/lost` };
  await assert.rejects(command(server, "ask", { request, ballast: "x".repeat(250_000) }));
  assert.match((await server.done).stderr, /cannot keep the world/);
  assert.deepEqual([shop.seen.length, shop.connections], [1, 1]);
  assert.equal((await replay(data, "--dump")).world.last_request, 1);
});

test("a reload keeps a request, and needs its handler", async (t) => {
  const held = [];
  const shop = await mock(t, (_, response) => held.push(response));
  const game = makeEnvoy({ shop: shop.url });
  const server = await serve(t, game, [BACKEND]);
  const id = await begin(server, { url: shop.url, timeout: 120 }, "old");
  await shop.hasSeen(1);
  const main = path.join(game, "main.lua");
  const source = fs.readFileSync(main, "utf8");
  for (const [from, to, pattern] of [
    ['reply("heard"', 'reply("other"', /not reloaded.*waits for the reply 'heard'/],
    ["= data.note,", '= data.note .. " and new",', /reloaded \S+ after tick/],
  ]) {
    fs.writeFileSync(main, source.replace(from, to));
    server.child.kill("SIGHUP");
    await server.logged(pattern);
  }
  held[0].end();
  assert.equal((await outcomeOf(server, id)).note, "old and new");
});

test("a reload may not rename a host that an option names", async (t) => {
  const [real, staging] = [await mock(t), await mock(t)];
  const game = makeEnvoy({ shop: real.url });
  const server = await serve(t, game, [BACKEND, `--request-url=shop=${staging.url}`]);
  const main = path.join(game, "main.lua");
  fs.writeFileSync(main, fs.readFileSync(main, "utf8").replace('"shop"', '"store"'));
  server.child.kill("SIGHUP");
  await server.logged(/not reloaded.*--request-url: .* no 'shop'/);
  assert.equal((await ask(server, { url: real.url })).ok, true);
  assert.deepEqual([staging.seen.length, real.connections], [1, 0]);
});

test("run and check send nothing, and a client that asks stops predicting", async (t) => {
  const shop = await mock(t);
  const game = makeGame(`
    tellus.shared()
    tellus.host("shop", "${shop.url}")
    tellus.reply("heard", function(reply)
      assert(reply.error == "offline")
      tellus.data.count = (tellus.data.count or 0) + 1
    end)
    tellus.backend("unused", function() end)
    tellus.on("tick", function() tellus.request({ url = "${shop.url}" }, "heard") end)
    tellus.command("buy", {}, function()
      tellus.request({ url = "${shop.url}" }, "heard")
    end, { predict = true })
  `);
  const data = newData();
  await runJson(game, "--ticks=20", "--data", data);
  const resumed = await runJson(game, "--ticks=30", "--data", data);
  assert.deepEqual([resumed.hash, resumed.failures], [(await runJson(game, "--ticks=50")).hash, 0]);
  assert.equal((await replay(data, "--dump")).world.data.count, 49);
  const { status, stdout, stderr } = await run(["check", game]);
  assert.equal(status, 0, stderr);
  assert.match(stdout, /'buy' stops predicting at main\.lua:11: tellus\.request/);
  assert.equal(shop.connections, 0);
});

test("scripts get JSON, refusals that name the cause, and a way to fake the outside", async () => {
  const { status, stdout } = await run(["test", new URL("post", import.meta.url).pathname]);
  assert.equal(status, 0, stdout);
});
