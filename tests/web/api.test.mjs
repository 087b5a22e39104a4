// The TypeScript API in a real browser, against a real server of the game in workshop/.
// The functions that run in the page use the helpers of workshop/public/index.html.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

const workshop = fileURLToPath(new URL("workshop", import.meta.url));

const cases = {
  async "every type goes to the server, and comes back as a field and in an event"(page) {
    const { sent, answer, fields, echo, changed } = await page.evaluate(async () => {
      const ann = await join("Ann");
      const changed = [];
      ann.on("change", (_, change) => changed.push(...change.fields));
      const sent = {
        flag: true,
        count: -2147483648,
        weight: -1.3,
        aim: -40,
        mood: "cross",
        words: "\uFEFFhéllo 🌳 <b>",
        target: ann.avatar.id,
        numbers: [3, 1, 4],
        targets: [ann.avatar.id, ann.avatar.id],
        by_name: JSON.parse('{ "__proto__": true, "no": false }'),
        by_number: { "-3": "low", 2: "" },
        by_mood: { cross: 0.5 },
      };
      const answer = await ann.send("set", sent);
      const echo = await until(() => ann.heard.find(({ name }) => name === "echo"));
      await until(() => changed.length > 0);
      const [fields, args] = [ann.avatar.fields, echo.args].map((x) => JSON.stringify(x));
      return { sent: JSON.stringify(sent), answer, fields, echo: args, changed };
    });
    const rounded = { ...JSON.parse(sent), weight: -1.25, aim: 315 };
    assert.deepEqual(answer, { ok: true, result: null });
    assert.deepEqual(JSON.parse(fields), { ...rounded, name: "Ann", purse: 5 });
    assert.deepEqual(JSON.parse(echo), rounded);
    assert.deepEqual(changed, Object.keys(rounded).sort());
  },

  async "an argument that is left out takes the default that the game declared"(page) {
    const { count, weight } = await page.evaluate(async () => {
      const ann = await join("Ann");
      await ann.send("set", { target: ann.avatar.id });
      return (await until(() => ann.heard.find(({ name }) => name === "echo"))).args;
    });
    assert.deepEqual([count, weight], [7, 0]);
  },

  async "a command with no entity in a list is refused"(page) {
    const answer = await page.evaluate(async () => {
      const ann = await join("Ann");
      return ann.send("set", { target: ann.avatar.id, targets: [null, ann.avatar.id] });
    });
    assert.deepEqual(answer, { ok: false, reason: "set.targets: the entity is gone" });
  },

  async "over a simulated bad network, each command runs once and each event comes once"(page) {
    for (const lossy of [false, true]) {
      const { counts, waited, mismatches, refused } = await page.evaluate(async (lossy) => {
        const ann = await join("Ann", { lossy });
        const refused = await failure((async () => ann.simulate({ rtt: 200 }))());
        ann.simulate({ rtt: 0.05, loss: 0.25 });
        const began = performance.now();
        const set = (count) => ann.send("set", { count, target: ann.avatar.id });
        const answers = [await set(0)];
        const waited = performance.now() - began;
        for (let count = 1; count < 20; count++) {
          answers.push(set(count));
          await new Promise(requestAnimationFrame);
        }
        await Promise.all(answers);
        await until(() => ann.avatar.fields.count === 19 && ann.heard.length >= 21);
        ann.close();
        const counts = ann.heard.slice(1).map(({ args }) => args.count);
        return { counts, waited, mismatches: ann.stats.mismatches, refused };
      }, lossy);
      assert.deepEqual(counts, [...Array(20).keys()]);
      assert.ok(waited >= 49, `an answer came in ${waited} ms`);
      assert.equal(mismatches, 0);
      assert.match(refused, /an rtt of 0 to 2 seconds .* \(got rtt: 200\)/);
    }
  },

  async "owner-only fields follow the owner"(page) {
    const seen = await page.evaluate(async () => {
      const [ann, bob] = [await join("Ann"), await join("Bob")];
      const pawn = await until(() => find(bob, "Ann"));
      const before = [pawn.owned, pawn.fields.purse];
      const theft = await bob.send("give", { gift: pawn.id, to: bob.avatar.id });
      let ownership = false;
      bob.on("change", (entity, change) => {
        ownership ||= entity === pawn && change.ownership;
      });
      await ann.send("give", { gift: ann.avatar.id, to: (await until(() => find(ann, "Bob"))).id });
      await until(() => ownership && !ann.avatar.owned);
      return { before, theft, after: [pawn.owned, pawn.fields.purse, ann.avatar.fields.purse] };
    });
    assert.deepEqual(seen, {
      before: [false, null],
      theft: { ok: false, reason: "give.gift: you do not own that entity" },
      after: [true, 5, null],
    });
  },

  async "entities enter and leave with the view"(page) {
    const seen = await page.evaluate(async () => {
      const [ann, bob] = [await join("Ann"), await join("Bob")];
      const news = [];
      const pawn = await until(() => find(ann, "Bob"));
      ann.on("enter", (entity) => news.push(`enter ${entity.fields.name}`));
      const stop = ann.on("leave", (entity) => news.push(`leave ${entity.fields.name}`));
      await bob.send("move", { x: 3 });
      await until(() => pawn.newestPose().x === 3);
      await bob.send("move", { x: 3, plane: "cellar" });
      await until(() => !find(ann, "Bob") && bob.plane === "cellar");
      const lastPose = { ...pawn.pose() };
      stop();
      await bob.send("move", { x: 80 });
      await ann.send("watch", { x: 50, radius: 31 });
      await until(() => find(ann, "Bob") && !find(ann, "Ann"));
      return { news, lastPose, avatar: ann.avatar, plane: ann.plane, settings: ann.settings };
    });
    assert.deepEqual(seen, {
      news: ["enter Ann", "enter Bob", "leave Bob", "enter Bob"],
      lastPose: { x: 3, y: 0, z: 2, facing: 90 },
      avatar: null,
      plane: "main",
      settings: { name: "workshop", tickRate: 50, viewRadius: 10 },
    });
  },

  async "a pose is drawn between ticks, into the same object"(page) {
    const { xs, same } = await page.evaluate(async () => {
      const ann = await join("Ann");
      await ann.send("move", { x: 1 });
      await until(() => ann.avatar.pose().x === 1);
      const xs = [];
      ann.on("change", (pawn) => {
        for (let ahead = -500, now = performance.now(); ahead < 500; ahead++) {
          xs.push(pawn.pose(now + ahead).x);
        }
      });
      await ann.send("move", { x: 2 });
      await until(() => xs.length > 0);
      return { xs, same: ann.avatar.pose(0) === ann.avatar.pose() };
    });
    assert.ok(same);
    assert.ok(xs.filter((x) => x > 1 && x < 2).length >= 10, `${new Set(xs).size} positions`);
    assert.ok(xs.every((x, at) => at === 0 || x >= xs[at - 1]));
    assert.equal(xs.at(-1), 2);
  },

  async "a result keeps its shape, and its entities become ids"(page) {
    const { result, id } = await page.evaluate(async () => {
      const ann = await join("Ann");
      return {
        result: JSON.stringify(await ann.send("describe", { far: true })),
        id: ann.avatar.id,
      };
    });
    const rows = [[1.5, "é"], [true], { 7: null }];
    assert.deepEqual(JSON.parse(result), { ok: true, result: { me: id, rows } });
  },

  async "each step is cued once, and no sooner than it is drawn"(page) {
    const seen = await page.evaluate(async () => {
      const [ann, bob] = [await join("Ann"), await join("Bob", { delay: 0.5 })];
      const pawn = await until(() => find(bob, "Ann"));
      const cues = (now) =>
        [...pawn.cues(now)].map(({ type, step }) => `${type} ${step.pairs.action}`);
      const first = cues();
      await ann.send("act", { notation: "action:sit" });
      await until(() => pawn.step().pairs.action === "sit");
      first.push(...cues());
      // The moment that is drawn now, by a clock that each late packet sets back.
      const sitting = bob.drawTick();
      const before = (now = performance.now()) =>
        now - (1000 * (bob.drawTick(now) - sitting)) / bob.settings.tickRate;
      const changes = [];
      bob.on("change", (entity, change) => entity === pawn && changes.push(change.animation));
      ann.send("act", { notation: "action:wave hat=red" });
      ann.send("act", { notation: "action:bow" });
      await until(() => pawn.newestStep().pairs.action === "bow");
      const early = [cues(before()), pawn.step(before()).pairs.action];
      await until(() => pawn.step().pairs.action === "bow");
      const played = [cues(), cues(), cues(before())];
      const queue = pawn.queue();
      const same = queue === pawn.queue() && queue.equals(pawn.newestQueue());
      const { hat } = pawn.step().pairs;
      await ann.send("rethink", { notation: 'action:nod bp="" facing=0 plane=main xyz=0,0,0' });
      await until(() => pawn.step().pairs.action === "nod");
      return { first, early, played, same, hat, rewritten: cues(), changed: changes[0] };
    });
    assert.deepEqual(seen, {
      first: ["snap undefined", "play sit"],
      early: [[], "sit"],
      played: [["play wave", "play bow"], [], []],
      same: true,
      hat: "red",
      rewritten: ["rewind wave", "play nod"],
      changed: true,
    });
  },

  async "a viewer who arrives in mid-step knows how far along it is"(page) {
    const seen = await page.evaluate(async () => {
      const ann = await join("Ann");
      await ann.send("act", { notation: "action:walk xyz=8,0,0 duration:100" });
      // Two seconds of the server's ticks, which a stall makes fewer than the page counts.
      for (const end = ann.tick + 100; ann.tick < end; ) await ann.send("deny");
      await until(() => ann.avatar.step().pairs.action === "walk" && ann.avatar.elapsed() > 2);
      const bob = await join("Bob");
      const pawn = await until(() => find(bob, "Ann"));
      const now = performance.now() + 200;
      const cues = [...pawn.cues(now)].map(({ type, step }) => `${type} ${step.pairs.action}`);
      const [elapsed, progress, { x }] = [pawn.elapsed(now), pawn.progress(now), pawn.pose(now)];
      ann.close();
      await until(() => !find(bob, "Ann"));
      return { cues, elapsed, progress, x, kept: [pawn.step().pairs.xyz, pawn.progress()] };
    });
    assert.deepEqual(seen.cues, ["snap walk"]);
    assert.ok(seen.elapsed > 1.5 && seen.elapsed < 100, `${seen.elapsed} s`);
    assert.equal(seen.progress, seen.elapsed / 100);
    assert.ok(Math.abs(seen.x - 8 * seen.progress) < 0.02, `${seen.x} m at ${seen.progress}`);
    assert.deepEqual(seen.kept[0], [8, 0, 0]);
    assert.ok(seen.kept[1] > 0.015 && seen.kept[1] < 1);
  },

  async "events reach their audience alone, from the first tick on"(page) {
    const heard = await page.evaluate(async () => {
      const clients = [await join("Ann"), await join("Bob"), await join("Cy")];
      await clients[2].send("move", { x: 50 });
      await clients[0].send("shout");
      await until(() => clients.every(({ heard }) => heard.at(-1).args.text === "all"));
      return clients.map(({ heard }) => heard.map(({ args }) => args.text).join(" "));
    });
    assert.deepEqual(heard, ["welcome mine near all", "welcome near all", "welcome all"]);
  },

  async "refusals and script errors are answers, in order"(page, server) {
    const { answers, stats } = await page.evaluate(async () => {
      const ann = await join("Ann");
      const answers = await Promise.all(["deny", "crash", "shout"].map((name) => ann.send(name)));
      return { answers, stats: ann.stats };
    });
    assert.deepEqual(answers, [
      { ok: false, reason: "not today" },
      { ok: false, reason: "the game's script failed" },
      { ok: true, result: null },
    ]);
    assert.equal(stats.commandsAnswered, 3);
    await server.logged(/main\.lua:\d+: pawn has no field 'prse'/);
  },

  async "bad arguments are named, and leave the client usable"(page) {
    const slips = [
      ["sett", {}, /no command "sett"/],
      ["set", { cuont: 1 }, /set has no argument "cuont"/],
      ["set", [], /arguments of set must be a plain object \(got array\)/],
      ["set", { count: "1" }, /set\.count must be a number \(got string\)/],
      ["set", { weight: 11 }, /set\.weight: 11 is outside -10 to 10/],
      ["set", { weight: Number.NaN }, /set\.weight: NaN/],
      ["set", { mood: "sad" }, /set\.mood: "sad"/],
      ["set", { words: "x".repeat(16001) }, /set\.words: 16001 bytes/],
      ["set", { target: -1 }, /set\.target must be an entity's id/],
      ["set", { numbers: [1, null] }, /an item of set\.numbers must be a number \(got null\)/],
      ["set", { by_number: { "": "a" } }, /a key of set\.by_number must be an integer/],
    ];
    const { messages, answer } = await page.evaluate(async (slips) => {
      const ann = await join("Ann");
      const messages = await Promise.all(
        slips.map(([name, args]) => failure(ann.send(name, args))),
      );
      return { messages, answer: await ann.send("shout") };
    }, slips);
    for (const [at, [, , pattern]] of slips.entries()) {
      assert.match(messages[at], pattern);
    }
    assert.deepEqual(answer, { ok: true, result: null });
  },

  async "a connection that cannot be made says why"(page) {
    const messages = await page.evaluate(() =>
      Promise.all(
        [
          connect("/nowhere"),
          connect("/ws", { name: "x".repeat(65) }),
          connect("/ws", { nmae: "Ann" }),
          connect({ name: "Ann" }),
        ].map(failure),
      ),
    );
    assert.match(messages[0], /^cannot join ws:.*\/nowhere: the server cannot be reached$/);
    assert.match(messages[1], /64 bytes/);
    assert.match(messages[2], /no option "nmae"/);
    assert.match(messages[3], /takes a URL first/);
  },

  async "a handler that throws stops no other"(page) {
    const texts = await page.evaluate(async () => {
      const ann = await join("Ann");
      await until(() => ann.heard.length === 1);
      const texts = [];
      ann.on("event", () => {
        throw new Error("a slip");
      });
      ann.on("event", ({ args }) => texts.push(args.text));
      await ann.send("shout");
      return until(() => texts.length === 3 && texts);
    });
    assert.deepEqual(texts, ["mine", "near", "all"]);
    assert.deepEqual(page.errors.splice(0), ["a slip", "a slip", "a slip"]);
  },

  async "a view that makes the module's memory grow matches the server's digest"(page) {
    const { pose, stats } = await page.evaluate(async () => {
      const ann = await join("Ann");
      await ann.send("move", { x: 4 });
      ann.avatar.pose();
      await ann.send("scatter", { plane: "beach" });
      await until(() => ann.entities.size === 5001);
      const { digestsChecked } = ann.stats;
      await ann.send("move", { x: 5, plane: "main" });
      await ann.send("scatter", { plane: "beach" });
      await until(() => ann.entities.size === 10001 && ann.stats.digestsChecked > digestsChecked);
      return { pose: ann.avatar.newestPose(), stats: ann.stats };
    });
    assert.equal(pose.x, 5);
    assert.equal(stats.mismatches, 0);
  },

  async "all poses are read at once, as entities come, move and go"(page) {
    const seen = await page.evaluate(async () => {
      const ann = await join("Ann");
      const look = (kind) => {
        const now = performance.now();
        const visited = [];
        ann.poses(now, kind).forEach((entity, pose) => {
          visited.push(JSON.stringify(pose) === JSON.stringify(entity.pose(now)));
        });
        return visited.every(Boolean) && visited.length;
      };
      const counts = [look(), look("pebble")];
      await ann.send("scatter", { plane: "cellar" });
      await until(() => ann.entities.size === 5001);
      counts.push(look(), look("pebble"), look("pawn"));

      const changes = [];
      await ann.send("move", { x: 3, plane: "main" });
      await until(() => ann.entities.size === 1);
      ann.on("change", (entity, change) => changes.push([entity === ann.avatar, change]));
      await ann.send("move", { x: 5, plane: "main" });
      await until(() => ann.avatar.pose().x === 5);
      counts.push(look(), look("pebble"));
      const { x, y, z, facing } = ann.poses();
      const wrong = await failure((async () => ann.poses(0, "peble"))());
      return { counts, changes, pose: [x[0], y[0], z[0], facing[0]], wrong };
    });
    assert.deepEqual(seen, {
      counts: [1, 0, 5001, 5000, 1, 1, 0],
      changes: [[true, { fields: [], pose: true, animation: false, ownership: false }]],
      pose: [5, 0, 2, 90],
      wrong: 'there is no kind "peble"',
    });
  },

  async "closing fails what is unanswered, and is told once"(page) {
    const seen = await page.evaluate(async () => {
      const ann = await join("Ann");
      const reasons = [];
      ann.on("close", (reason) => reasons.push(reason));
      const unanswered = failure(ann.send("shout"));
      ann.close();
      ann.close();
      const later = await failure(ann.send("shout"));
      await until(() => reasons.length > 0);
      return [await unanswered, later, ...reasons, ann.avatar.fields.name];
    });
    const failed = "disconnected: closed by the page";
    assert.deepEqual(seen, [failed, failed, "closed by the page", "Ann"]);
  },
};

test("the web client", async (t) => {
  const page = await open(await launch(t), "about:blank");
  for (const [name, run] of Object.entries(cases)) {
    await t.test(name, async (t) => {
      const server = await serve(t, workshop);
      await page.goto(server.url);
      await run(page, server);
      assert.deepEqual(page.errors.splice(0), []);
    });
  }
});
