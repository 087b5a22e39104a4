// A page whose player changes scene, on a real server.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { issueToken } from "../../examples/token.mjs";
import { makeInn } from "../cli/inn.mjs";
import { makeFolder, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

// In the page.
function equip() {
  window.enter = async (options) => {
    const client = await join("Ann", options);
    const story = [];
    const label = ({ kind, fields }) => (kind === "sign" ? `sign of ${fields.scene}` : kind);
    client.on("enter", (entity) => story.push(`enter ${label(entity)}`));
    client.on("leave", (entity) => story.push(`leave ${label(entity)}`));
    client.on("scene", ({ name, type }) => story.push(`scene ${name}, ${type}`));
    client.on("event", ({ args }) => story.push(args.text));
    for (const name of ["disconnect", "reconnect", "close"])
      client.on(name, () => story.push(name));
    await sleep(); // for the first view to be told
    story.length = 0;
    return Object.assign(client, { story });
  };
  window.sleep = () => new Promise((resolve) => setTimeout(resolve, 10));
  window.reach = (client, name) => until(() => client.scene.name === name && client.avatar);
}

const cases = {
  async "to a page, a move is one client"(page) {
    const seen = await page.evaluate(async () => {
      const ann = await enter();
      await ann.send("count");
      const answer = await ann.send("go", { scene: "loft" });
      await reach(ann, "loft");
      await until(() => ann.story.includes("arrive loft"));
      return [answer, ann.story, ann.avatar.fields.count, ann.state, ann.stats.mismatches];
    });
    const [answer, story, ...rest] = seen;
    assert.deepEqual(answer, { ok: true, result: "going" });
    assert.deepEqual(
      [story[0], story.slice(1, 3).sort(), story[3], story.slice(4, 6).sort(), ...story.slice(6)],
      [
        "depart main",
        ["leave guest", "leave sign of main"],
        "scene loft, attic",
        ["enter guest", "enter sign of loft"],
        "arrive loft",
      ],
    );
    assert.deepEqual(rest, [1, "connected", 0]);
  },

  async "with a backend's tokens and a lossy link, each command is answered truthfully"(page) {
    const [answers, count, story] = await page.evaluate(async () => {
      const ann = await enter({ lossy: true, token: () => fetch("/token") });
      ann.simulate({ rtt: 0.1, loss: 0.2 });
      const answers = [];
      const counter = setInterval(() => answers.push(ann.send("count")), 20);
      await ann.send("go", { scene: "eaves" });
      await reach(ann, "eaves");
      const closing = await ann.send("close");
      await reach(ann, "main");
      clearInterval(counter);
      const { result } = await ann.send("count");
      return [[closing, ...(await Promise.all(answers))], result, ann.story];
    });
    assert.deepEqual(answers.shift(), { ok: true, result: "closing" });
    assert.equal(answers.filter(({ ok }) => ok).length + 1, count);
    for (const { ok, reason } of answers) assert.ok(ok || /did not run/.test(reason), reason);
    assert.ok(!story.includes("disconnect"), story.join());
  },

  async "scenes are listed, joined and created by name, or refused with a reason"(page) {
    const seen = await page.evaluate(async () => {
      const { listScenes } = await import("/tellus/tellus.js");
      const ann = await enter({ scene: "duel", sceneType: "room" });
      const [bob, cy] = [await enter(), await enter()];
      const joined = await bob.join("duel");
      let listed = [];
      while (listed[0]?.players !== 2) listed = await listScenes(undefined, "room");
      return {
        scenes: [ann.scene, bob.scene],
        joined: [joined, await bob.join("duel")],
        listed: [listed, await cy.scenes("room"), await cy.scenes("no such type")],
        full: [(await cy.join("duel")).reason, await failure(enter({ scene: "duel" }))],
        missing: [(await cy.join("den")).reason, await failure(enter({ scene: "den" }))],
        wrong: await Promise.all(
          [cy.join("Den"), cy.join(), enter({ sceneType: "room" })].map(failure),
        ),
        stayed: [cy.scene.name, cy.story.filter((line) => !/guest/.test(line))],
        back: [await ann.join("main"), ann.scene.name],
      };
    });
    const duel = { name: "duel", type: "room" };
    const met = { ok: true, result: null };
    const listed = [{ ...duel, players: 2, capacity: 2 }];
    assert.deepEqual(seen.scenes, [duel, duel]);
    assert.deepEqual(seen.joined, [met, met]);
    assert.deepEqual(seen.listed, [listed, listed, []]);
    for (const reason of seen.full) assert.match(reason, /full/);
    for (const reason of seen.missing) assert.match(reason, /no (such )?scene/);
    for (const reason of seen.wrong) assert.match(reason, /scene's name/);
    assert.deepEqual(seen.stayed, ["main", []]);
    assert.deepEqual(seen.back, [met, "main"]);
  },
};

test("a page and its scenes", async (t) => {
  const browser = await launch(t);
  const keyFile = path.join(makeFolder({}), "game.key");
  for (const [name, run] of Object.entries(cases)) {
    await t.test(name, async (t) => {
      const server = await serve(t, makeInn(), ["--token-key", keyFile, "--linger=0"]);
      const page = await open(browser, server.url);
      const claim = { account: 42, name: "Ann", addresses: [`127.0.0.1:${server.port}`] };
      const key = fs.readFileSync(keyFile, "utf8");
      await page.route("**/token", (route) => route.fulfill({ body: issueToken(key, claim) }));
      await page.evaluate(equip);
      await run(page);
      assert.deepEqual(page.errors, []);
      await page.close();
    });
  }
});
