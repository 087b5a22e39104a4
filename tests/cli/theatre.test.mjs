// The routes of `tellus replay --serve`, as a script uses them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { exchange, UPGRADE } from "./peer.mjs";
import { assertComplaint, makeGame, played, run, serve, startBots, YARD } from "./program.mjs";
import { filesOf } from "./saved.mjs";
import { record, screen } from "./theatre.mjs";

const request = (port, target, { method = "GET", headers = "", name = "localhost" } = {}) =>
  exchange(port, `${method} ${target} HTTP/1.1\r\nHost: ${name}:${port}\r\n${headers}\r\n`);

test("the remote control", async (t) => {
  const data = await record(makeGame(), "--ticks=4000", "--bots=3");
  const before = filesOf(data);
  const server = await screen(t, data);

  await t.test("it opens paused at the start, on loopback, with the recorded page", async () => {
    assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+\/tellus\/replay\/$/);
    assert.equal(String((await request(server.port, "/")).body), "<p>Yard</p>");
    assert.deepEqual(await server.reaches(), {
      game: "yard",
      tick_rate: 40,
      first_tick: 0,
      last_tick: 4000,
      tick: 0,
      playing: false,
      speed: 1,
      seeking: null,
      chosen: null,
      followed: null,
      first_mismatch: null,
      trouble: null,
      present: 0,
      players: [],
    });
  });

  await t.test("it seeks both ways, and steps no further than the ends", async () => {
    const orders = { "seek/3000": 3000, "seek/70": 70, "step/1": 71, "step/-2": 69 };
    Object.assign(orders, { "step/-999": 0, "step/999999999999999999": 4000, "seek/800": 800 });
    for (const [order, tick] of Object.entries(orders)) {
      assert.equal((await server.obeys(order)).tick, tick, order);
    }
  });

  await t.test("it follows the first who is present, or the one chosen", async () => {
    const { players, followed } = await server.ask();
    assert.deepEqual([players.map(({ id }) => id), followed], [[1, 2, 3], 1]);
    await server.ask("follow/3");
    await server.reaches((state) => state.chosen === 3 && state.followed === 3);
    await server.ask("follow/99");
    await server.reaches((state) => state.followed === null);
    await server.ask("follow/0");
    await server.reaches((state) => state.chosen === null && state.followed === 1);
  });

  await t.test("it plays to the end, and then again from the start", async () => {
    await server.ask("speed/1000");
    await server.ask("play");
    const end = await server.reaches((state) => !state.playing);
    assert.deepEqual([end.tick, end.first_mismatch, end.trouble], [4000, null, null]);
    await server.ask("speed/0.25");
    assert.equal((await server.ask("play")).seeking, 0);
    await server.reaches((state) => state.playing && state.tick > 0 && state.tick < 4000);
    await server.ask("pause");
  });

  await t.test("spectators of any kind are served, and change nothing", async () => {
    const { tick } = await server.ask();
    await played(startBots(new URL("/", server.url).href, 2, 0.5));
    const state = await server.ask();
    assert.deepEqual([state.tick, state.present], [tick, 3]);
  });

  await t.test("a bad order says why, and changes nothing", async () => {
    const state = await server.ask();
    const refusals = [
      ["POST", "seek/4001", 400, /ticks 0 to 4000, not 4001/],
      ["POST", "seek/-1", 400, /whole number from 0 up/],
      ["POST", "seek/", 400, /whole number/],
      ["POST", "step/1.5", 400, /whole number/],
      ["POST", `follow/${"9".repeat(19)}`, 400, /at most 18 digits/],
      ["POST", "speed/0", 400, /from 0.01 to 1000/],
      ["POST", "speed/nan", 400, /from 0.01 to 1000/],
      ["POST", "speed/fast", 400, /expected a number/],
      ["POST", "rewind", 404, /the controls are play, pause/],
      ["GET", "play", 405, /a control is a POST/],
      ["POST", "state", 405, /the state is a GET/],
      ["POST", "play", 403, /that page/, "Origin: https://example.com\r\n"],
      ["GET", "state", 403, /that page/, "Origin: null\r\n"],
    ];
    for (const [method, order, status, why, headers] of refusals) {
      const answer = await request(server.port, `/tellus/remote/${order}`, { method, headers });
      assert.equal(answer.status, status, order);
      assert.match(String(answer.body), why);
    }
    assert.deepEqual(await server.ask(), state);
    const answer = await request(server.port, "/tellus/remote/state");
    assert.equal(answer.header("Access-Control-Allow-Origin"), undefined);
  });

  await t.test("it answers to no other name", async () => {
    for (const [target, headers] of [["/tellus/remote/state"], ["/join"], ["/ws", UPGRADE]]) {
      const answer = await request(server.port, target, { name: "localhost.example", headers });
      assert.equal(answer.status, 403, target);
      assert.match(String(answer.body), /without --host/);
    }
  });

  await server.stop();
  assert.deepEqual(filesOf(data), before);
});

test("--until says where it opens, and --page finds a game that has moved", async (t) => {
  const game = makeGame();
  const data = await record(game, "--ticks=100");
  fs.rmSync(game, { recursive: true });
  assertComplaint(await run(["replay", data, "--serve", "--port=0"]), 1, /--page: cannot read/);
  const moved = makeGame(YARD, { "public/index.html": "moved" });
  const server = await screen(t, data, "--page", moved, "--until=60", "--host=127.0.0.1");
  assert.equal((await server.reaches()).tick, 60);
  assert.equal(String((await request(server.port, "/", { name: "any.example" })).body), "moved");
});

/** Flips one byte of the journal, after the first tick and before the last snapshot. */
async function damageJournal(data) {
  const file = path.join(data, "world.db");
  const whole = fs.readFileSync(file);
  for (let at = whole.length - 100; at > 0; at -= 1024) {
    fs.writeFileSync(
      file,
      whole.map((byte, i) => (i === at ? ~byte : byte)),
    );
    const { status, stderr } = await run(["replay", data]);
    const passes = async (range) => (await run(["replay", data, range])).status === 0;
    if (status !== 0 && (await passes("--until=100")) && (await passes("--from=4000"))) {
      return stderr;
    }
  }
  assert.fail("no byte was found to flip");
}

test("damage stops the playing and is named, and the rest can still be watched", async (t) => {
  const data = await record(makeGame(), "--ticks=4000", "--bots=3");
  const complaint = await damageJournal(data);
  const server = await screen(t, data);
  await server.ask("speed/1000");
  await server.ask("play");
  const { trouble, tick } = await server.reaches((state) => !state.playing);
  assert.ok(complaint.includes(trouble) && tick < 4000, trouble);
  await server.logged(/the replay has stopped: .*world\.db/);
  for (const goal of [4000, 50]) {
    const state = await server.obeys(`seek/${goal}`);
    assert.deepEqual([state.tick, state.trouble], [goal, null]);
  }
});

test("options that do not go together are refused", async () => {
  assertComplaint(await run(["replay", "x", "--serve", "--game=y"]), 2, /--page names/);
  assertComplaint(await run(["replay", "x", "--port=0"]), 2, /go with --serve/);
});

test("a crowd is counted in full and listed in part", async (t) => {
  const server = await screen(t, await record(makeGame(), "--ticks=5", "--bots=300"), "--until=3");
  await server.ask("follow/300");
  const { present, players } = await server.reaches((state) => state.followed === 300);
  assert.deepEqual([present, players.length, players.at(-1).id], [300, 201, 300]);
});

test("a live server has no remote control", async (t) => {
  assert.equal((await request((await serve(t)).port, "/tellus/remote/state")).status, 404);
});
