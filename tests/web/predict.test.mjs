// Prediction in a real browser, against a real server of the game in range/. Its page is the
// workshop's, whose helpers the functions that run in the page use.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeGame, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

const read = (file) => fs.readFileSync(new URL(file, import.meta.url), "utf8");
const index = read("workshop/public/index.html");
const rules = read("range/rules.lua");
const alike = read("../script/alike.lua").replace("1, 500", "1, 40").replace("1, 100", "1, 10");

const makeRange = () =>
  makeGame(read("range/main.lua"), {
    "public/index.html": index,
    "rules.lua": rules,
    "sums.lua": read("range/sums.lua"),
    "alike.lua": `tellus.shared() return function(SEED, print) ${alike} end`,
  });

const plain = `
  tellus.kind("pawn", { gold = tellus.int(0, 9) })
  tellus.on("join", function(player) player.avatar = tellus.spawn("pawn", { owner = player }) end)
`;
const makePlain = () => makeGame(plain, { "public/index.html": index });

function save(game, name, source) {
  fs.writeFileSync(path.join(game, "draft"), source);
  fs.renameSync(path.join(game, "draft"), path.join(game, name));
}

/** Loads the page and joins as `ann`. Gives [name, body, bytes sent] of each file of /tellus/. */
async function visit(page, server, options) {
  const responses = [];
  const note = (response) => response.url().includes("/tellus/") && responses.push(response);
  page.on("response", note);
  await page.goto(server.url);
  await page.evaluate(async (options) => {
    window.ann = await join("Ann", options);
  }, options);
  page.off("response", note);
  const files = responses.map(async (each) => [
    path.basename(each.url()),
    each.status() === 304 ? null : await each.body(),
    Number(each.headers()["content-length"]),
  ]);
  return Promise.all(files);
}

/** Joins the range, 200 ms away. `ann.news` has all that enters and leaves from then on. */
async function enterRange(t, page, { game = makeRange(), args = [], options } = {}) {
  const server = await serve(t, game, args);
  await visit(page, server, options);
  await page.evaluate(async () => {
    await until(() => ann.predicting);
    ann.simulate({ rtt: 0.2 });
    ann.news = [];
    ann.on("enter", ({ kind }) => kind === "archer" || ann.news.push(`enter ${kind}`));
    ann.on("leave", ({ kind }) => ann.news.push(`leave ${kind}`));

    /** Calls `look` in each frame, until drawing has passed all that has been sent by now. */
    window.watch = async (look) => {
      let end = Infinity;
      const sent = ann.send("wait");
      sent.then(() => (end = ann.tick + 2));
      for (let now = performance.now(); ann.drawTick(now) < end; ) {
        look(now);
        now = await new Promise(requestAnimationFrame);
      }
    };
  });
  return server;
}

function weigh(t, files, most) {
  const bytes = files.reduce((sum, [, , sent]) => sum + sent, 0);
  t.diagnostic(`${files.map(([name]) => name).join(" and ")}: ${bytes} bytes gzipped`);
  assert.ok(bytes <= most, `${bytes} bytes gzipped`);
}

const hasLua = ([, body]) => body.includes("attempt to compare two %s values");
const namesOf = (files) => files.map(([name]) => name);

const cases = {
  async "a game that predicts nothing downloads no VM, and 60,000 bytes at most"(t, page) {
    const server = await serve(t, makePlain());
    const files = await visit(page, server);
    assert.deepEqual(namesOf(files), ["tellus.js", "tellus.wasm"]);
    assert.ok(!files.some(hasLua));
    weigh(t, files, 60_000);
    assert.equal(await page.evaluate(() => ann.predicting), false);

    const asked = await visit(page, server, { predict: true });
    assert.deepEqual(namesOf(asked), ["tellus.js", "tellus-lua.wasm"]);
    assert.deepEqual(page.lines, []);
  },

  async "a game that predicts downloads one module, and 220,000 bytes at most"(t, page) {
    const files = await visit(page, await serve(t, makeRange()));
    assert.deepEqual(namesOf(files), ["tellus.js", "tellus.wasm"]);
    assert.ok(hasLua(files[1]));
    weigh(t, files, 220_000);
  },

  async "a shared script gives the same hash natively and in the browser"(t, page) {
    await visit(page, await serve(t, makeRange()));
    const sums = await page.evaluate(async () => {
      await until(() => ann.predicting);
      const sums = [];
      for (const topic of ["maths", "edges", "numerals", "order", "errors", "patterns"]) {
        for (const seed of [1, 2]) {
          const answer = ann.send("sum", { topic, seed });
          sums.push({ topic, guess: ann.avatar.fields.digest, answer: await answer });
        }
      }
      return sums;
    });
    for (const { topic, guess, answer } of sums) {
      assert.deepEqual({ topic, answer }, { topic, answer: { ok: true, result: guess } });
    }
    assert.equal(new Set(sums.map(({ guess }) => guess)).size, 12);
  },

  async "a frame is drawn later than its time only to show a guess"(t, page) {
    await enterRange(t, page);
    const seen = await page.evaluate(async () => {
      const putOff = async (command) => {
        const now = await new Promise(requestAnimationFrame);
        ann.send(command);
        const ticks = ann.drawTick(now) - ann.drawTick(now - 1000);
        return ticks - ann.settings.tickRate > 1e-6;
      };
      return { wait: await putOff("wait"), earn: await putOff("earn") };
    });
    assert.deepEqual(seen, { wait: false, earn: true });
  },

  async "a predicted spawn is one object, its event is shown once, and a step plays once"(t, page) {
    await enterRange(t, page);
    const seen = await page.evaluate(async () => {
      [...ann.avatar.cues()];
      ann.send("shoot");
      const arrow = ann.entities.get(ann.avatar.fields.arrow);
      const atOnce = [...ann.news, ...ann.heard.map(({ name }) => name)];
      const cues = [];
      const frames = [];
      await watch((now) => {
        for (const entity of [ann.avatar, arrow]) {
          cues.push(
            ...[...entity.cues(now)].map(({ type, step }) => `${type} ${step.pairs.action}`),
          );
        }
        const same = ann.entities.get(ann.avatar.fields.arrow) === arrow;
        const listed = ann.poses(now, "arrow");
        const agrees = listed.entities[0] === arrow && listed.x[0] === arrow.pose(now).x;
        frames.push({ same, agrees, count: ann.entities.size, x: arrow.pose(now).x });
      });
      const heard = ann.heard.map(({ args }) => args.arrow === arrow.id);
      const marking = await ann.send("mark", { arrow: arrow.id });
      const { marked } = arrow.fields;
      await ann.send("gather", { arrow: arrow.id });
      await watch((now) => cues.push(...ann.avatar.cues(now)));
      return { atOnce, cues, frames, heard, marking, marked, news: ann.news, stats: ann.stats };
    });
    assert.deepEqual(seen.atOnce, ["enter arrow", "twang"]);
    assert.deepEqual(seen.cues, ["play shoot", "snap fly"]);
    assert.deepEqual(seen.heard, [true]);
    assert.ok(seen.frames.every(({ same, count }) => same && count === 2));
    assert.ok(seen.frames.every(({ agrees }) => agrees));
    assert.ok(seen.frames.at(-1).x > 0);
    assert.deepEqual([seen.marking.ok, seen.marked], [true, true]);
    assert.deepEqual(seen.news, ["enter arrow", "leave arrow"]);
    assert.equal(seen.stats.mismatches, 0);
  },

  async "going from the present back to the delayed time is no rewind"(t, page) {
    await enterRange(t, page, { options: { delay: 0.3 } });
    const cues = await page.evaluate(async () => {
      const cues = [...ann.avatar.cues()];
      const sent = ann.send("shoot");
      cues.push(...ann.avatar.cues());
      await sent;
      ann.predicting = false;
      await watch((now) => cues.push(...ann.avatar.cues(now)));
      return cues.map(({ type }) => type);
    });
    assert.deepEqual(cues, ["snap", "play"]);
  },

  async "a refusal rolls back, and the page learns why"(t, page) {
    await enterRange(t, page);
    const seen = await page.evaluate(async () => {
      const cues = () => [...ann.avatar.cues()].map(({ type }) => type);
      const look = () => [ann.avatar.fields.gold, ann.entities.size, ...cues()];
      cues();
      const sent = ann.send("buy");
      const guessed = look();
      const answer = await sent;
      await until(() => ann.avatar.fields.gold === 10);
      return { guessed, answer, after: look(), news: ann.news };
    });
    assert.deepEqual(seen, {
      guessed: [6, 2, "play"],
      answer: { ok: false, reason: "sold out" },
      after: [10, 1, "rewind"],
      news: ["enter arrow", "leave arrow"],
    });
    assert.equal(page.lines.length, 1);
    assert.match(page.lines[0], /^info tellus: a guess ends at rules.lua:\d+: .*data/);
  },

  async "an error undoes its guess, and is on the console once"(t, page) {
    await enterRange(t, page);
    const golds = await page.evaluate(async () => {
      const golds = new Set();
      for (let i = 0; i < 12; i++) ann.send("fumble");
      await watch(() => golds.add(ann.avatar.fields.gold));
      return [...golds];
    });
    assert.deepEqual(golds, [10]);
    assert.equal(page.lines.length, 1);
    assert.match(page.lines[0], /^warning tellus: rules.lua:\d+: butterfingers/);
  },

  async "a forced misprediction converges"(t, page) {
    await enterRange(t, page);
    const { guessed, corrections } = await page.evaluate(async () => {
      const sent = ann.send("leap");
      const guessed = ann.avatar.newestPose().x;
      await sent;
      await until(() => ann.avatar.pose().x === 1);
      return { guessed, corrections: ann.stats.corrections };
    });
    assert.deepEqual([guessed, corrections], [3, 1]);
  },

  async "an input moves at once, and is let go when the tab is hidden"(t, page) {
    await enterRange(t, page);
    const seen = await page.evaluate(async () => {
      const bob = await join("Bob");
      const wrong = await failure((async () => ann.input("earn"))());
      ann.input("run", { dx: 1 });
      const first = ann.avatar.newestPose().x;
      await until(() => ann.avatar.newestPose().x >= 1);
      Object.defineProperty(document, "hidden", { value: true });
      document.dispatchEvent(new Event("visibilitychange"));
      const hidden = ann.avatar.newestPose().x;
      ann.input("run", { dx: 1 });
      await watch(() => {});
      await until(() => find(bob, "Ann").newestPose().x === ann.avatar.newestPose().x);
      return { wrong, first, hidden, last: ann.avatar.newestPose().x };
    });
    assert.match(seen.wrong, /earn.* input/);
    assert.ok(seen.first >= 0.25);
    assert.equal(seen.last, seen.hidden);
  },

  async "predicting can be switched off, which takes guesses back, and on again"(t, page) {
    await enterRange(t, page);
    const golds = await page.evaluate(async () => {
      const golds = [];
      const note = () => golds.push(`${ann.predicting} ${ann.avatar.fields.gold}`);
      ann.send("earn");
      note();
      ann.predicting = false;
      ann.send("earn");
      note();
      await until(() => ann.avatar.fields.gold === 12);
      ann.predicting = true;
      ann.send("earn");
      note();
      return golds;
    });
    assert.deepEqual(golds, ["true 11", "false 10", "true 13"]);
  },

  async "an edited rule reaches the page"(t, page) {
    const game = makeRange();
    const server = await enterRange(t, page, { game, args: ["--watch"] });
    save(game, "rules.lua", rules.replace("WAGE = 1", "WAGE = 100"));
    await server.logged(/Z reloaded /);
    const guessed = await page.evaluate(async () => {
      await watch(() => {});
      ann.send("earn");
      return ann.avatar.fields.gold;
    });
    assert.equal(guessed, 110);
  },

  async "a page is told when an edit adds the first predicted command"(t, page) {
    const game = makePlain();
    const server = await serve(t, game, ["--watch"]);
    await visit(page, server);
    const told = page.waitForEvent("console", (line) => line.text().includes("tellus:"));
    const command = `tellus.command("rest", {}, function() end, { predict = true })`;
    save(game, "main.lua", `tellus.shared() ${plain} ${command}`);
    assert.match((await told).text(), /no Lua VM: reload it/);
    await visit(page, server); // the browser has the smaller module in its cache
    await page.waitForFunction(() => ann.predicting);
  },
};

test("prediction in a page", async (t) => {
  const page = await open(await launch(t), "about:blank");
  page.on("console", (line) => {
    if (line.text().includes("tellus:")) page.lines.push(`${line.type()} ${line.text()}`);
  });
  for (const [name, run] of Object.entries(cases)) {
    await t.test(name, async (t) => {
      page.lines = [];
      await run(t, page);
      await page.goto("about:blank");
      assert.deepEqual(page.errors.splice(0), []);
    });
  }
});
