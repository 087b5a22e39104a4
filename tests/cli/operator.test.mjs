// The routes behind the dashboard.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ask, eventually, MILL, operate, TOKEN } from "./operator.mjs";
import { request } from "./peer.mjs";
import { assertComplaint, makeGame, run, serve, startBots } from "./program.mjs";
import { Phoenix, runJson } from "./saved.mjs";

const READS = ["state", "players", "bandwidth", "map", "entity?id=1", "player?id=1", "plane?id=0"];
const ACTIONS = ["kick?player=1", "reload", "save"];
const POST = { method: "POST" };

const serveMill = (t, script = MILL, ...args) =>
  serve(t, makeGame(script), ["--operator-token", TOKEN, ...args]);

function playOn(t, server, ...args) {
  const bots = startBots(server.url, 1, 120, ...args);
  t.after(() => bots.child.kill("SIGKILL"));
  return bots;
}

async function assertRefused(response, status, why) {
  assert.match(await response.text(), why);
  assert.equal(response.status, status);
}

test("nothing is told or done without the operator's token", async (t) => {
  const others = ["the-backend's-own-token", "the-token-of-the-metrics"];
  const server = await serveMill(
    t,
    MILL,
    "--backend-token",
    others[0],
    "--metrics-token",
    others[1],
  );
  const wrong = [null, "", TOKEN.slice(0, -1), `${TOKEN}x`, TOKEN.repeat(20), ...others];
  for (const token of wrong) {
    for (const route of [...READS, "frame?player=1", ...ACTIONS, "nothing"]) {
      const method = ACTIONS.includes(route) ? "POST" : "GET";
      const response = await operate(server, route, { token, method });
      await assertRefused(response, 401, /^the token is missing or wrong\n$/);
    }
  }
  await assertRefused(await operate(server, `state?token=${TOKEN}`, { token: null }), 401, /token/);
  const response = await operate(server, "state");
  assert.equal(response.headers.get("Cache-Control"), "no-store");
  assert.equal(response.headers.get("Access-Control-Allow-Origin"), null);
  assert.deepEqual((await response.json()).actions, []);
  await server.logged(/refused 127.0.0.1:\d+: a wrong token/);
  assert.ok(!server.stderr.includes(TOKEN.slice(0, -1)));
});

test("with no token the dashboard is off, and a weak one is refused", async (t) => {
  await assertRefused(await operate(await serve(t), "state"), 403, /--operator-token turns it on/);
  for (const flag of ["--operator-token", "--metrics-token"]) {
    const short = await run(["serve", makeGame(), flag, "hunter2"]);
    assertComplaint(short, 2, new RegExp(`${flag}: a token has 16 to 256 characters`));
    assert.doesNotMatch(short.stderr, /hunter2/);
  }
  const twice = ["--operator-token", TOKEN, "--metrics-token", TOKEN];
  assertComplaint(await run(["serve", makeGame(), ...twice]), 2, /must differ/);
});

test("an operator sees what a running game does", async (t) => {
  const failing = `
    tellus.command("trip", {}, function(player) error("over " .. player.id * tellus.tick()) end)`;
  const server = await serveMill(t, MILL + failing);
  playOn(t, server, "--transport=udp", "--rtt=300", "--loss=0.3");
  await server.logged(/joined/);
  playOn(t, server);

  await t.test("a value that turns back is pointed out, and one that climbs is not", async () => {
    const fields = await eventually(async () => {
      const wheel = (await ask(server, "bandwidth")).kinds.find(({ name }) => name === "wheel");
      return wheel.fields.some(({ jitter }) => jitter) && wheel.fields;
    });
    const [turns, load] = ["turns", "load"].map((name) => fields.find((one) => one.name === name));
    assert.deepEqual(load.jitter, { share: 1, example: 1 });
    assert.equal(turns.jitter, undefined);
    assert.ok(turns.bytes > 0 && Math.abs(turns.changes - 40) < 2, JSON.stringify(turns));
  });

  await t.test("each player has a round trip, loss and bytes", async () => {
    const [far, near] = await eventually(async () => {
      const { players } = await ask(server, "players?sort=loss");
      const known = players.filter(({ round_trip, sending }) => round_trip !== null && sending > 0);
      return known.length === 2 && known[0].loss > 0 && known;
    });
    assert.deepEqual([far.id, far.link, near.id, near.link], [1, "UDP", 2, "WebSocket"]);
    assert.ok(far.round_trip >= 295 && far.loss < 1 && far.receiving > 0, JSON.stringify(far));
    assert.deepEqual([near.loss, near.in_view, near.mismatches], [null, 3, 0]);
    const found = await ask(server, `players?find=${encodeURIComponent(near.name.toUpperCase())}`);
    assert.ok(found.players.some(({ id }) => id === 2));
    assert.deepEqual(await ask(server, "players?find=no%20one%26"), { found: 0, players: [] });
  });

  await t.test("errors that differ only in numbers are listed once, by handler", async () => {
    const state = await eventually(async () => {
      const state = await ask(server, "state");
      return state.errors[0]?.count > 1 && state;
    });
    const [error, ...others] = state.errors;
    const handler = state.handlers.find(({ id }) => id === error.handler);
    assert.deepEqual(others, []);
    assert.match(error.message, /main.lua:\d+: over \d+/);
    assert.deepEqual([handler.type, handler.name], ["command", "trip"]);
    assert.deepEqual([handler.calls, handler.failures], [error.count, error.count]);
  });

  await t.test("every tick is split by stage and by handler", async () => {
    const { ticks, stages, handlers } = await ask(server, "state");
    const grind = handlers.find(({ type, name }) => type === "timer" && name === "grind");
    assert.deepEqual(
      ticks.slice(0, 8).map(({ tick }) => tick),
      [1, 2, 3, 4, 5, 6, 7, 8],
    );
    for (const tick of ticks) {
      const ground = tick.dearest.find(([id]) => id === grind.id)?.[1];
      assert.equal(ground !== undefined, tick.tick % 4 === 0);
      assert.ok((ground ?? 0) <= tick.stages[stages.indexOf("timers")]);
    }
    const since = ticks.at(-2).tick;
    assert.equal((await ask(server, `state?since=${since}`)).ticks[0].tick, since + 1);
  });

  await t.test("the map has every entity, and a view only what its player was told", async () => {
    const ids = ({ entities }) => entities.map(([id]) => id).sort();
    const map = await ask(server, "map?player=2");
    assert.deepEqual(
      [ids(map), ids(map.view)],
      [
        [1, 2, 3, 4],
        [1, 3, 4],
      ],
    );
    assert.deepEqual([map.view.eye, map.view.radius], [[0, 0], 20]);
    const corner = await ask(server, "map?box=90,40,110,60");
    assert.deepEqual(corner.entities, [[2, map.kinds.indexOf("rock"), 100, 50]]);
  });

  await t.test("the inspector has what no client is sent", async () => {
    const rock = await ask(server, "entity?id=2");
    assert.deepEqual(
      [rock.kind, rock.fields, rock.data],
      ["rock", { ore: 42 }, { vein: { depth: 7 } }],
    );
    assert.equal((await ask(server, "player?id=2")).avatar, 4);
  });

  await t.test("a frame is captured", async () => {
    const { player, packets } = await ask(server, "frame?player=2");
    assert.equal(player, "2");
    assert.match(JSON.stringify(packets), /wheel\.turns/);
  });

  await t.test("a bad request says why", async () => {
    const refusals = [
      ["entity?id=99", 404, /no entity 99/],
      ["entity", 400, /lacks id=N/],
      ["entity?id=-1", 400, /whole number/],
      [`entity?id=${"9".repeat(20)}`, 400, /whole number/],
      ["map?plane=1", 404, /no plane 1/],
      ["map?box=1,2,3", 400, /a box is/],
      ["map?box=1,2,3,nan", 400, /a box is/],
      ["players?sort=name", 400, /sorted by id/],
      [`players?find=${"a".repeat(600)}`, 414, /too long/],
      ["frame?player=9", 404, /player/],
      ["kick?player=1", 400, /kick is a POST/],
      ["kick?player=9", 404, /player 9/, POST],
      ["kick?player=1", 400, /UTF-8 of at most/, { ...POST, body: "a".repeat(1000) }],
      ["kick?player=1", 400, /UTF-8 of at most/, { ...POST, body: Buffer.of(0xff) }],
      ["save", 400, /--data DIR keeps it/, POST],
      ["state", 405, /GET/, { method: "DELETE" }],
      ["", 404, /no such route/],
    ];
    for (const [route, status, why, options] of refusals) {
      await assertRefused(await operate(server, route, options), status, why);
    }
    const headers = `Authorization: Bearer ${TOKEN}\r\nContent-Length: 300000\r\n`;
    assert.equal(
      (await request(server.port, "/tellus/operator/kick", { ...POST, headers })).status,
      413,
    );
    const { actions, players } = await ask(server, "state");
    assert.deepEqual([actions, players], [[], 2]);
  });
});

test("a large world is sampled, and a subject that is too large is refused", async (t) => {
  const crowded = `
    tellus.game { name = "heath" }
    tellus.kind("bush", {})
    tellus.on("start", function()
      for i = 0, 19999 do tellus.spawn("bush", { x = i % 200, y = i // 200 }) end
      local hoard = tellus.spawn("bush").data
      for i = 1, 500 do hoard[i] = ("x"):rep(10000) end
    end)`;
  const server = await serveMill(t, crowded);
  const { count, entities } = await ask(server, "map");
  assert.equal(count, 20001);
  assert.ok(entities.length > 2000 && entities.length <= 3000, `${entities.length}`);
  assert.deepEqual((await ask(server, "map")).entities, entities);
  await assertRefused(await operate(server, "entity?id=20001"), 400, /over 4 MiB/);
  assert.equal((await ask(server, "entity?id=20000")).x, 199);
});

test("what an operator was told is done is in the journal, even after a kill", async (t) => {
  const game = makeGame(MILL);
  const phoenix = new Phoenix(t, game, "--operator-token", TOKEN);
  const server = await phoenix.rise();
  const bots = playOn(t, phoenix);
  await server.logged(/joined/);

  const saved = await ask(phoenix, "save", POST);
  fs.writeFileSync(path.join(game, "main.lua"), `${MILL} oops(`);
  await assertRefused(await operate(phoenix, "reload", POST), 400, /main.lua:\d+:/);
  fs.writeFileSync(path.join(game, "main.lua"), MILL.replace("tellus.tick() % 2", "5"));
  await ask(phoenix, "reload", POST);
  assert.equal((await ask(phoenix, "entity?id=1")).fields.load, 9);
  await ask(phoenix, "kick?player=1", { ...POST, body: "too\nloud" });
  await phoenix.kill();
  assert.match((await bots.done).stderr, /too.loud/);

  const { status, stdout, stderr } = await run(["replay", phoenix.data, "--log", "--json"]);
  assert.equal(status, 0, stderr);
  assert.equal(JSON.parse(stdout).verified, true);
  const deeds = [...stderr.matchAll(/\* an operator at 127.0.0.1 (.*)/g)].map((found) => found[1]);
  assert.equal(deeds.length, 4, stderr);
  assert.match(
    deeds.join("\n"),
    /^asked for a snapshot\nfailed to reload the rules: .*\nreloaded the rules\nkicked player 1 \(.*\): too\?loud$/,
  );

  await phoenix.rise();
  const history = await run(["replay", phoenix.data, "--history", "player:1.kicked"]);
  assert.match(history.stdout, /true.* by an operator/, history.stderr);
  const kicked = await ask(phoenix, "player?id=1");
  assert.deepEqual([kicked.present, kicked.kicked, kicked.reason], [false, true, "too\nloud"]);
  await phoenix.kill();
  assert.ok((await runJson(game, "--ticks=0", "--data", phoenix.data)).tick >= saved.tick);
});
