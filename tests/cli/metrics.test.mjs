// /metrics and /readyz.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { eventually, MILL, TOKEN } from "./operator.mjs";
import { request } from "./peer.mjs";
import { makeGame, played, serve, startBots } from "./program.mjs";
import { newData, Phoenix } from "./saved.mjs";

function check(text) {
  const PATH = [path.resolve("fetched/bin"), process.env.PATH].join(path.delimiter);
  const done = spawnSync("promtool", ["check", "metrics"], { input: text, env: { PATH } });
  assert.ifError(done.error);
  return { status: done.status, complaints: `${done.stdout}${done.stderr}` };
}

async function scrape(server) {
  const response = await fetch(new URL("/metrics", server.url));
  assert.match(response.headers.get("Content-Type"), /^text\/plain; version=0.0.4/);
  const text = await response.text();
  const samples = [...text.matchAll(/^([^#].*) (\S+)$/gm)];
  return { text, ...Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)])) };
}

test("metrics pass promtool, and agree with what clients counted", async (t) => {
  const script = `${MILL.replace('"mill"', String.raw`'the "old" \\ mill'`)}
    tellus.timer("trip", function() error("over") end)
    tellus.command("fall", {}, function() tellus.after(0, "trip") end)`;
  const server = await serve(t, makeGame(script), ["--data", newData(), "--snapshot-every=1"]);
  const report = await played(startBots(server.url, 5, 2));
  const metrics = await eventually(async () => {
    const metrics = await scrape(server);
    return metrics.tellus_players === 0 && metrics.tellus_snapshots_total > 0 && metrics;
  });
  assert.deepEqual(check(metrics.text), { status: 0, complaints: "" });
  assert.notEqual(check(metrics.text.replace(/^# HELP tellus_players .*\n/m, "")).status, 0);

  const of = (name, type, handler) =>
    metrics[`tellus_handler_${name}_total{type="${type}",handler="${handler}"}`] ?? 0;
  assert.equal(
    of("calls", "command", "feel") + of("calls", "command", "fall"),
    report.commands_acked,
  );
  assert.equal(of("failures", "timer", "trip"), of("calls", "command", "fall"));
  assert.ok(metrics['tellus_scenes_ticks_total{type="main"}'] > 0);
  assert.equal(of("calls", "on", "join"), 5);
  assert.equal(of("calls", "on", "tick"), metrics.tellus_world_tick);
  assert.equal(metrics.tellus_tick_duration_seconds_count, metrics.tellus_world_tick);
  assert.equal(metrics['tellus_entities{kind="wheel"}'], 1);
  assert.equal(metrics.tellus_connections_accepted_total, 5);
  assert.deepEqual([metrics.tellus_connections, metrics.tellus_mismatches_total], [0, 0]);
  assert.ok(metrics.tellus_sent_bytes_total > metrics.tellus_sent_packets_total);
  assert.ok(metrics.tellus_received_packets_total >= 5);
  assert.ok(metrics.text.includes(String.raw`game="the \"old\" \\ mill"} 1`));
});

test("through a proxy, metrics need a token", async (t) => {
  const token = "the-token-of-the-metrics";
  const closed = await serve(t);
  const guarded = await serve(t, makeGame(), ["--metrics-token", token, "--operator-token", TOKEN]);
  const status = async (server, bearer) => {
    const authorization = bearer ? `Authorization: bearer ${bearer}\r\n` : "";
    const headers = `X-Forwarded-For: 127.0.0.1\r\n${authorization}`;
    return (await request(server.port, "/metrics", { headers })).status;
  };
  const proxied = await serve(t, makeGame(), ["--proxy", "127.0.0.1"]);
  assert.equal((await fetch(new URL("/metrics", proxied.url))).status, 403);
  assert.equal((await request(closed.port, "/metrics")).status, 403); // it names another host
  assert.deepEqual([await status(closed), await status(closed, token)], [403, 403]);
  assert.deepEqual([await status(guarded), await status(guarded, `${token}!`)], [401, 401]);
  assert.deepEqual([await status(guarded, token), await status(guarded, TOKEN)], [200, 200]);
});

test("a server whose tick is stuck is alive, and not ready", async (t) => {
  const stuck = MILL.replace('print("joined " .. player.name)', "while true do end");
  const server = new Phoenix(t, makeGame(stuck), "--budget=4000000000");
  await server.rise();
  const readiness = async (status) => {
    const answer = await request(server.port, "/readyz");
    return answer.status === status && String(answer.body);
  };
  assert.equal(await eventually(() => readiness(200)), "ready\n");
  const bots = startBots(server.url, 1, 60);
  t.after(() => bots.child.kill("SIGKILL"));
  assert.equal(await eventually(() => readiness(503)), "the world has stopped ticking\n");
  assert.equal((await request(server.port, "/healthz")).status, 200);
});
