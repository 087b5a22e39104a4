// A page on a network that breaks, against a real server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../cli/program.mjs";
import { launch } from "./browser.mjs";
import { relayTo } from "./relay.mjs";
import { play, storyOf, tally } from "./tally.mjs";

const LOST = "disconnect | the connection was lost";
const NOT_RUN = { ok: false, reason: "the connection was lost, and the command did not run" };

const range = (first, count) => Array.from({ length: count }, (_, at) => first + at);
const counted = (server) => (server.stderr.match(/(?<=counted )\d+/g) ?? []).map(Number);
const comings = (server) => server.stderr.match(/(joined|left) Ann/g);

/** Sends counts, whose answers collect in the page's `answers`. */
const send = (page, numbers) =>
  page.evaluate((numbers) => {
    window.answers ??= [];
    answers.push(...numbers.map((n) => client.send("count", { n })));
  }, numbers);

const answersOf = (page) => page.evaluate(() => Promise.all(answers));

/** 1 to 5 run but their answers are lost, and 6 to 10 are lost on their way. */
async function loseBothWays({ ann, relay, server }) {
  relay.swallow("down");
  await send(ann, range(1, 5));
  await server.logged(/counted 5\n/);
  relay.swallow("up");
  await send(ann, range(6, 5));
}

async function survives(scene, cut, reason) {
  const { ann, relay, server, browser } = scene;
  const bob = await play(browser, server.url, "Bob");
  await bob.evaluate(() => Promise.all([client.send("beat"), client.send("swap")]));
  await ann.evaluate(async () => {
    await until(() => client.entities.size === 3 && heard("beat").length > 0);
    window.before = [client.avatar, find(client, "Bob")];
    window.moves = [];
    client.on("leave", ({ kind }) => moves.push(`leave ${kind}`));
    client.on("enter", ({ kind }) => moves.push(`enter ${kind}`));
    moves.length = 0;
  });
  await loseBothWays(scene);
  await bob.evaluate(() => client.send("swap"));
  cut();
  await storyOf(ann, 1);
  assert.equal(await ann.evaluate(() => client.state), "reconnecting");
  await send(ann, range(11, 5));
  relay.mend();

  const all = range(1, 15);
  const results = all.map((result) => ({ ok: true, result }));
  assert.deepEqual(await answersOf(ann), results);
  const seen = await ann.evaluate(async () => {
    const { digestsChecked } = client.stats;
    await until(
      () => before[0].fields.total === 15 && client.stats.digestsChecked > digestsChecked,
    );
    const same = before.every((entity) => client.entities.get(entity.id) === entity);
    return { story, same, moves: moves.sort(), state: client.state, echoes: heard("counted") };
  });
  assert.deepEqual(seen, {
    story: [reason, "reconnect | true"],
    same: true,
    moves: ["enter pebble", "leave pebble"],
    state: "connected",
    echoes: all,
  });
  const [beats, stats] = await ann.evaluate(() => [heard("beat"), client.stats]);
  assert.deepEqual(beats, range(beats[0], beats.length));
  assert.deepEqual([stats.sessions, stats.resumptions, stats.mismatches], [1, 1, 0]);
  assert.deepEqual([counted(server), comings(server)], [all, ["joined Ann"]]);
}

const cases = {
  "a reset loses nothing, and repeats nothing": (scene) =>
    survives(scene, () => scene.relay.cut(), LOST),

  "nor does a connection that dies in silence": (scene) =>
    survives(scene, () => scene.relay.bar(), "disconnect | the server does not answer"),

  async "nor do many cuts, in the midst of commands"({ ann, relay, server }) {
    for (let round = 0; round < 12; round++) {
      relay.swallow(...[[], ["up"], ["down"]][round % 3]);
      await send(ann, range(1 + 20 * round, 20));
      await sleep(5 * round);
      relay.reset();
      await storyOf(ann, 2 * round + 1);
      await ann.evaluate(() => dispatchEvent(new Event("online")));
      await storyOf(ann, 2 * round + 2);
    }
    const all = range(1, 240);
    const results = (await answersOf(ann)).map(({ result }) => result);
    const echoes = await ann.evaluate(() => until(() => heard("counted")[239] && heard("counted")));
    await server.logged(/counted 240\n/);
    assert.deepEqual([results, echoes, counted(server)], [all, all, all]);
  },

  async "a join that is never answered is given up, and made again"({ ann, relay }) {
    relay.greeting = "swallow";
    relay.reset();
    await ann.waitForRequest(/join$/);
    await sleep(200);
    relay.mend();
    assert.deepEqual(await storyOf(ann, 2), [LOST, "reconnect | true"]);
  },

  async "coming online does not give up a socket that has sent its greeting"({ ann, relay }) {
    await ann.evaluate(() => {
      const { send } = WebSocket.prototype;
      window.used = new Set();
      WebSocket.prototype.send = function (data) {
        send.call(this, data);
        if (client.state !== "reconnecting") return;
        if (used.size === 0) queueMicrotask(() => dispatchEvent(new Event("online")));
        used.add(this);
      };
    });
    relay.reset();
    assert.deepEqual(await storyOf(ann, 2), [LOST, "reconnect | true"]);
    assert.equal(await ann.evaluate(() => used.size), 1);
  },

  async "a world with no news is not taken for a dead one"({ ann }) {
    await ann.evaluate(() => client.send("vanish"));
    await sleep(8000);
    assert.deepEqual(await ann.evaluate(() => [story, client.entities.size]), [[], 0]);
  },

  async "waits grow, and are cut short when the network or the tab is back"({ ann }) {
    const { waits, hurried } = await ann.evaluate(async () => {
      const waits = [];
      let asked = 0;
      const { setInterval, WebSocket } = window;
      let socket;
      window.WebSocket = class extends WebSocket {
        constructor(url) {
          socket = super(url);
        }
      };
      const token = () =>
        asked++ === 0
          ? fetch("/join", { method: "POST", body: "c".repeat(32) })
          : Promise.reject(new Error("down"));
      const other = await connect("/ws", { token });

      // From here on no real timer gets a turn, and nor does the server.
      let redial;
      window.setInterval = (call, wait) => {
        if (wait === 1000) return; // the beat
        waits.push(wait);
        redial = call;
      };
      const settle = async () => {
        for (let turn = 0; turn < 20; turn++) await null;
      };
      socket.dispatchEvent(new CloseEvent("close", { code: 1006 }));
      while (waits.length < 8) await settle(redial());
      const before = asked;
      await settle(dispatchEvent(new Event("online")));
      await settle(document.dispatchEvent(new Event("visibilitychange")));
      const hurried = asked - before;
      other.close();
      await settle(dispatchEvent(new Event("online")));
      Object.assign(window, { setInterval, WebSocket });
      return { waits: waits.slice(0, 8), hurried: [hurried, asked - before] };
    });
    const longest = [250, 500, 1000, 2000, 4000, 8000, 8000, 8000];
    assert.ok(
      waits.every((wait, at) => wait >= longest[at] / 2 && wait <= longest[at]),
      `${waits}`,
    );
    assert.equal(new Set(waits.slice(5)).size, 3);
    assert.deepEqual(hurried, [2, 2]);
  },

  async "closing while reconnecting fails what waits, once"({ ann, relay }) {
    relay.cut();
    await storyOf(ann, 1);
    const seen = await ann.evaluate(async () => {
      const waiting = failure(client.send("count"));
      client.close();
      return [await waiting, client.state, ...story];
    });
    const closed = "close | closed by the page | left";
    assert.deepEqual(seen, ["disconnected: closed by the page", "closed", LOST, closed]);
  },

  async "a frozen tab that keeps its connection carries on"({ ann, server }) {
    await ann.evaluate(() => client.send("beat"));
    const thaw = await freeze(ann);
    await sleep(7000);
    await thaw();
    await send(ann, [1]);
    assert.deepEqual(await answersOf(ann), [{ ok: true, result: 1 }]);
    const [beats, story] = await ann.evaluate(() => [heard("beat"), story]);
    assert.ok(beats.length > 100);
    assert.deepEqual([beats, story], [range(beats[0], beats.length), []]);
    assert.deepEqual(comings(server), ["joined Ann"]);
  },
};

/** Stops the page's code, as a browser does to a tab that is long hidden. */
async function freeze(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Debugger.enable");
  const paused = new Promise((resolve) => session.once("Debugger.paused", resolve));
  await session.send("Debugger.pause");
  await paused;
  return () => session.send("Debugger.disable");
}

async function setUp(t, browser, args = []) {
  const server = await serve(t, tally, args);
  const relay = await relayTo(t, server);
  const ann = await play(browser, relay.url, "Ann");
  t.after(() => ann.close());
  return { browser, server, relay, ann };
}

// Most of these only wait, so they run together.
test("a page whose connection breaks", { concurrency: 4 }, async (t) => {
  const browser = await launch(t);
  const running = Object.entries(cases).map(([name, run]) =>
    t.test(name, async (t) => {
      const scene = await setUp(t, browser);
      await run(scene);
      assert.deepEqual(scene.ann.errors, []);
    }),
  );
  await Promise.all(running);
});

test("a page whose session has ended", async (t) => {
  const browser = await launch(t);

  await t.test("thaws as the same player, with no burst of old input", async (t) => {
    const scene = await setUp(t, browser, ["--linger=1"]);
    const { ann, relay, server } = scene;
    await ann.evaluate(() => {
      window.old = client.avatar;
    });
    await loseBothWays(scene);
    await send(ann, range(11, 400));
    const thaw = await freeze(ann);
    relay.reset();
    await server.logged(/left Ann/);
    await thaw();

    const answers = await answersOf(ann);
    assert.deepEqual(answers.slice(0, 5), Array(5).fill({ ok: true, result: null }));
    assert.deepEqual(answers.slice(5), Array(405).fill(NOT_RUN));
    assert.deepEqual(await storyOf(ann, 2), [LOST, "reconnect | false"]);
    const seen = await ann.evaluate(async () => {
      const { player, total } = (await until(() => client.avatar)).fields;
      const stale = client.entities.has(old.id);
      return [player, total, stale, old.pose().x, await client.send("count", { n: 999 })];
    });
    assert.deepEqual(seen, [ann.player, 5, false, 0, { ok: true, result: 6 }]);
    await server.logged(/counted 999/);
    assert.deepEqual([counted(server), ann.errors], [[1, 2, 3, 4, 5, 999], []]);
  });

  await t.test("comes back after it was dropped for sleeping through too much", async (t) => {
    const { ann, server } = await setUp(t, browser);
    const bob = await play(browser, server.url, "Bob");
    await bob.evaluate(() => client.send("beat"));
    const thaw = await freeze(ann);
    await bob.evaluate(async () =>
      client.send("roar", { pawn: (await until(() => find(client, "Ann"))).id }),
    );
    await server.logged(/left Ann/);
    await thaw();
    const story = await storyOf(ann, 2);
    assert.match(story.join(), /^disconnect \| too far behind.*,reconnect \| false$/);
    const player = await ann.evaluate(() => until(() => client.avatar?.fields.player));
    assert.deepEqual([player, ann.errors], [ann.player, []]);
  });

  await t.test("closes for good if it returns to a server of another version", async (t) => {
    const { ann, relay } = await setUp(t, browser);
    await ann.evaluate(() => {
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (message) {
        const bytes = new Uint8Array(message).slice();
        if (bytes[0] === 0 && bytes[1] === 1) bytes[2]++; // a greeting's version
        send.call(this, bytes);
      };
    });
    relay.reset();
    assert.deepEqual(await storyOf(ann, 2), [
      LOST,
      "close | the client speaks protocol 2, and this server 1 | failed",
    ]);
  });

  await t.test("goes on with a server that has restarted", async (t) => {
    const { ann, relay, server } = await setUp(t, browser);
    relay.swallow("up");
    await send(ann, [1]);
    await server.stop();
    assert.deepEqual(await storyOf(ann, 1), ["disconnect | the server is stopping"]);
    await send(ann, [2]);

    // This one is sent between the old session's end and the new schema.
    await ann.evaluate(() => {
      answers.push(answers[1].then(() => client.send("count", { n: 3 })));
    });
    const next = await serve(t, tally);
    relay.target = next.port;
    const [first, second, third] = await answersOf(ann);
    const unknown = { ok: false, reason: "the connection was lost, and the command may have run" };
    assert.deepEqual([first, second, third], [unknown, NOT_RUN, NOT_RUN]);
    assert.equal((await storyOf(ann, 2))[1], "reconnect | false");
    await send(ann, [4]);
    await next.logged(/counted 4/);
    assert.deepEqual(counted(next), [4]);
    await ann.evaluate(() => until(() => client.avatar && client.entities.size === 1));
    assert.deepEqual(ann.errors, []);
  });
});
