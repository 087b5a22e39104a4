// A game that asks whatever its backend tells it to, and hosts on loopback for it to ask.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { makeGame } from "./program.mjs";

export const TOKEN = "0123456789abcdef-for-tests";

/** `hosts` gives the URL of each by its name. */
export function makeEnvoy(hosts, more = "") {
  const declared = Object.entries(hosts).map(([name, url]) => `tellus.host("${name}", "${url}")`);
  return makeGame(`
    tellus.game { name = "envoy", tick_rate = 60 }
    ${declared.join("\n")}
    tellus.on("start", function() tellus.data.heard = {} end)
    tellus.backend("ask", function(args)
      local id = tellus.request(args.request, "heard", { note = args.note })
      if args.refuse then tellus.refuse(args.refuse) end
      assert(not args.fail, "as asked")
      return id
    end)
    tellus.reply("heard", function(reply, data, id)
      assert(not tellus.data.heard[id], "a second outcome")
      reply.note, reply.size, reply.body = data.note, #reply.body, reply.body:sub(1, 1000)
      tellus.data.heard[id] = reply
    end)
    tellus.backend("heard", function(args) return tellus.data.heard[args.id] end)
    ${more}
  `);
}

/** Sends a backend's command, and gives the status with the members of the answer. */
export async function command(server, name, body = {}, token = TOKEN) {
  const response = await fetch(new URL(`/tellus/backend/${name}`, server.url), {
    method: "POST",
    headers: token === null ? {} : { Authorization: `Bearer ${token}` },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const isJson = response.headers.get("content-type") === "application/json";
  return { status: response.status, ...(isJson ? JSON.parse(text) : { text }) };
}

export async function outcomeOf(server, id) {
  for (let tries = 0; tries < 3000; tries++) {
    const { result } = await command(server, "heard", { id });
    if (result !== null) return result;
    await sleep(10);
  }
  assert.fail(`request ${id} never had an outcome`);
}

export async function begin(server, request, note) {
  const asked = await command(server, "ask", { request, note });
  assert.equal(asked.status, 200, server.stderr);
  return asked.result;
}

export const ask = async (server, request, note) =>
  outcomeOf(server, await begin(server, request, note));

/** A host that notes each connection and request, and has `answer` reply once it has the body. */
export async function mock(t, answer = (_, response) => response.end("fine"), tls = null) {
  const host = Object.assign(new EventEmitter(), { seen: [], connections: 0 });
  const handle = async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const { method, url, headers } = request;
    host.seen.push({ method, url, headers, body: Buffer.concat(chunks).toString() });
    answer(request, response);
    host.emit("seen");
  };
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  server.on("connection", () => host.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  host.port = server.address().port;
  host.url = `${tls ? "https" : "http"}://127.0.0.1:${host.port}`;
  host.hasSeen = async (count) => {
    while (host.seen.length < count)
      await once(host, "seen", { signal: AbortSignal.timeout(60_000) });
  };
  host.close = () => {
    server.close();
    server.closeAllConnections();
  };
  t.after(host.close);
  return host;
}
