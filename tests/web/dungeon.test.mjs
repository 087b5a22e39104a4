// A party in meadow's real page goes to its dungeon and back.
import assert from "node:assert/strict";
import { test } from "node:test";
import { meadow, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

const viewport = { width: 800, height: 560 };

async function play(browser, server, name) {
  const page = await open(browser, `${server.url}?name=${name}`, { viewport });
  await page.evaluate(async () => {
    Object.assign(window, (await import("/main.js")).meadow);
    window.all = (kind) => [...client.entities.values()].filter((it) => it.kind === kind);
    client.on("disconnect", (reason) => reportError(new Error(reason)));
  });
  await page.waitForFunction(() => client.avatar && scene.island.children.length > 0);
  return page;
}

/** Clicks on the nearest of a kind, once the camera is still. */
async function pick(page, kind) {
  const found = await page.waitForFunction((kind) => {
    const { avatar } = client;
    if (!avatar || avatar.progress() < 1 || scene.cellar?.destroyed) return false;
    const from = { ...avatar.pose() };
    const distance = ({ x, y }) => Math.hypot(x - from.x, y - from.y);
    const poses = all(kind).map((it) => it.pose());
    const [{ x, y }] = poses.sort((a, b) => distance(a) - distance(b));
    scene.draw(performance.now());
    return { ...scene.world.toGlobal({ x: x * 100, y: y * 100 - 25 }) };
  }, kind);
  const { x, y } = await found.jsonValue();
  await page.mouse.click(x, y);
}

const reaches = (page, type) =>
  page.waitForFunction(
    (type) => client.scene.type === type && client.avatar && !scene.cellar === (type === "main"),
    type,
  );

test("a party shares a dungeon, and carries a gem home", async (t) => {
  const browser = await launch(t);
  const server = await serve(t, meadow);
  const [ann, bob] = [await play(browser, server, "Ann"), await play(browser, server, "Bob")];

  await Promise.all(
    [ann, bob].map((it) => it.evaluate(() => client.send("walk", { x: 0, y: -2 }))),
  );
  await bob.waitForFunction(() => all("hero").every((it) => it.newestPose().y === -2));
  await bob.click("#team-up");
  await ann.waitForSelector("#companions:text-is('With Bob')");

  await Promise.all([ann, bob].map((page) => pick(page, "gate")));
  await Promise.all([ann, bob].map((page) => reaches(page, "dungeon")));
  await ann.waitForFunction(() => all("hero").length === 2 && client.predicting);
  const below = () => [client.map.plane, all("gem").length, all("tree").length];
  assert.deepEqual(await ann.evaluate(below), ["dungeon", 5, 0]);

  await pick(ann, "gem");
  await ann.waitForSelector("#gems:text-is('1')");
  await bob.waitForFunction(() => all("gem").length === 4);
  await pick(ann, "gate");
  await reaches(ann, "main");
  await ann.waitForFunction(() => all("tree").length > 0);
  assert.equal(await ann.textContent("#gems"), "1");
  await bob.waitForFunction(() => all("hero").length === 1);
  for (const page of [ann, bob]) {
    assert.deepEqual(page.errors, []);
    assert.equal(await page.evaluate(() => client.stats.mismatches), 0);
  }
  assert.doesNotMatch(server.stderr, /\.lua/);
});
