// Who a page plays as, and how it is sent away.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { issueToken } from "../../examples/token.mjs";
import { makeFolder, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";
import { relayTo } from "./relay.mjs";
import { joinIn, play, storyOf, tally } from "./tally.mjs";

const REPLACED = "close | the player has logged in elsewhere | replaced";

async function reload(page, options) {
  await page.reload();
  return joinIn(page, "Again", options);
}

async function takeTurns({ profile, server }) {
  const first = await play(profile, server.url, "Ann");
  const second = await play(profile, server.url, "Bob");
  assert.deepEqual([first.player, second.player], [1, 2]);
  assert.deepEqual([await reload(second), await reload(first)], [2, 1]);
  await first.goto("about:blank");
  assert.equal(await reload(second), 2);
  const third = await play(profile, server.url, "Cy");
  assert.equal(third.player, 1);
  assert.deepEqual(await second.evaluate(() => story), []);
  for (const page of [second, third]) await page.goto("about:blank");
  assert.equal((await play(profile, server.url, "Ann")).player, 1);
}

const punish = (page, command, name) =>
  page.evaluate(
    async ([command, name]) =>
      client.send(command, { pawn: (await until(() => find(client, name))).id }),
    [command, name],
  );

const cases = {
  "each tab is a player of its own, and a reload or a return is the same": takeTurns,

  async "a tab that is opened from another does not take its player"({ profile, server }) {
    const first = await play(profile, server.url, "Ann");
    const opening = profile.waitForEvent("page");
    await first.evaluate(() => void open("/")); // which copies sessionStorage
    const second = await opening;
    await second.waitForFunction(() => window.join);
    assert.equal(await joinIn(second, "Bob"), 2);
  },

  async "tabs take turns on a page that has no locks, too"(scene) {
    await scene.profile.addInitScript(() => delete Navigator.prototype.locks);
    await takeTurns(scene);
  },

  async "with storage forbidden, a guest lasts as long as its page"({ profile, server }) {
    await profile.addInitScript(() => {
      for (const shelf of ["localStorage", "sessionStorage"]) {
        Object.defineProperty(window, shelf, { get: () => null.forbidden });
      }
    });
    const page = await play(profile, server.url, "Ann");
    await page.evaluate(() => client.close());
    assert.deepEqual([await joinIn(page, "Ann"), await reload(page)], [1, 2]);
  },

  async "a damaged credential is replaced, and each server has its own"({ t, profile, server }) {
    const [one, two] = [await relayTo(t, server), await relayTo(t, server)];
    const page = await play(profile, one.url, "Ann");
    const kept = await page.evaluate(
      async (urls) => {
        client.close();
        for (const key of Object.keys(localStorage)) localStorage[key] = "oops";
        for (const url of urls) await connect(url);
        return Object.values(localStorage);
      },
      [one.url, two.url],
    );
    assert.match(kept.join(), /^(\w{32}),(?!\1)\w{32}$/);
  },

  async "a tab's own guest outlasts a reload, but not the tab"({ profile, server }) {
    const page = await play(profile, server.url, "Ann", { guest: "tab" });
    assert.equal(await reload(page, { guest: "tab" }), 1);
    await page.close();
    assert.equal((await play(profile, server.url, "Ann", { guest: "tab" })).player, 2);
  },

  async "a second login replaces the first, which stays away"({ profile, server }) {
    for (const options of [{ guest: "browser" }, { credential: "x".repeat(32) }]) {
      const first = await play(profile, server.url, "Ann", options);
      const second = await play(profile, server.url, "Ann", options);
      assert.equal(second.player, first.player);
      assert.deepEqual(await storyOf(first, 1), [REPLACED]);
      await first.evaluate(() => dispatchEvent(new Event("online")));
      assert.equal((await second.evaluate(() => client.send("count"))).ok, true);
    }
  },

  async "one who is replaced while cut off does not take its place back"({ t, profile, server }) {
    const relay = await relayTo(t, server);
    const options = { credential: "x".repeat(32) };
    const first = await play(profile, relay.url, "Ann", options);
    relay.cut();
    const second = await play(profile, server.url, "Ann", options);
    relay.mend();
    assert.equal((await storyOf(first, 2))[1], REPLACED);
    assert.equal((await second.evaluate(() => client.send("count"))).ok, true);
  },

  async "a kick is told, even to one who was cut off, who may join again"({ t, profile, server }) {
    const relay = await relayTo(t, server);
    const ann = await play(profile, server.url, "Ann");
    const bob = await play(profile, relay.url, "Bob");
    const kicked = "close | kicked: <b>rude | kicked";
    await punish(ann, "kick", "Bob");
    assert.deepEqual(await storyOf(bob, 1), [kicked]);
    assert.equal(await joinIn(bob, "Bobby"), bob.player);

    relay.cut();
    await storyOf(bob, 1);
    const waiting = bob.evaluate(() => failure(client.send("count")));
    await punish(ann, "kick", "Bobby");
    relay.mend();
    assert.equal(await waiting, "disconnected: kicked: <b>rude");
    assert.equal((await storyOf(bob, 2))[1], kicked);
    assert.doesNotMatch(server.stderr, /counted/);
  },

  async "a ban holds through a reload, until it is lifted"({ profile, server }) {
    const ann = await play(profile, server.url, "Ann");
    const bob = await play(profile, server.url, "Bob");
    await punish(ann, "ban", "Bob");
    assert.deepEqual(await storyOf(bob, 1), ["close | banned: cheat | banned"]);
    await assert.rejects(reload(bob), /cannot join ws:\S+ banned: cheat/);
    await ann.evaluate((id) => client.send("unban", { id }), bob.player);
    assert.equal(await reload(bob), bob.player);
  },

  async "a backend is asked at each attempt, until it refuses"({ t, profile, server, key }) {
    const relay = await relayTo(t, server);
    const page = await open(profile, relay.url);
    const claim = { account: 42, name: "Ann", addresses: [`127.0.0.1:${server.port}`] };
    const token = (key) => ({ body: issueToken(key, claim) });
    const forged = () => token("0".repeat(64));
    const replies = [token(key), { status: 503 }, forged(), token(key)];
    await page.route("**/token", (route) => route.fulfill(replies.shift()));
    const enter = () =>
      page.evaluate(async () => {
        window.client = await join("", { token: (signal) => fetch("/token", { signal }) });
        window.story = [];
        client.on("reconnect", (resumed) => story.push(resumed));
        client.on("close", (reason, ending) => story.push(`${ending}: ${reason}`));
        return [client.avatar.fields.name, client.avatar.fields.account];
      });
    assert.deepEqual(await enter(), ["Ann", 42]);
    relay.reset();
    assert.deepEqual(await storyOf(page, 1), [true]);
    replies.push({ status: 401, contentType: "text/plain", body: "logged out\n" });
    relay.reset();
    assert.deepEqual(await storyOf(page, 2), [true, "failed: logged out"]);

    replies.push(token(key), forged(), forged(), forged());
    await enter();
    relay.reset();
    assert.match((await storyOf(page, 1))[0], /^failed: .*token/);
    assert.deepEqual([replies, page.errors], [[], []]);
  },

  async "options that cannot be used are named"({ profile, server }) {
    const page = await open(profile, server.url);
    const messages = await page.evaluate(() =>
      Promise.all(
        [
          { guest: "window" },
          { credential: "short" },
          { token: new Uint8Array(2048) },
          { guest: "tab", token() {} },
          { token: () => "dG9rZW4=" },
          { token: () => new Uint8Array(5) },
          { token: () => Promise.reject(new Error("no login")) },
        ].map((options) => failure(connect("/ws", options))),
      ),
    );
    const patterns = [
      /"free", "browser" or "tab"/,
      /32 to 128/,
      /must be a function/,
      /only one of/,
      /2048 bytes \(got string\)/,
      /\(got 5\)/,
      /: no login$/,
    ];
    for (const [at, pattern] of patterns.entries()) assert.match(messages[at], pattern);
  },
};

test("a browser's players", async (t) => {
  const browser = await launch(t);
  const keyFile = path.join(makeFolder({}), "game.key");
  for (const [name, run] of Object.entries(cases)) {
    await t.test(name, async (t) => {
      const server = await serve(t, tally, ["--token-key", keyFile, "--origins=*"]);
      const profile = await browser.newContext();
      t.after(() => profile.close());
      await run({ t, profile, server, key: fs.readFileSync(keyFile, "utf8") });
    });
  }
});
