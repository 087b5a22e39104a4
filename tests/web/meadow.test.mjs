// Two players in meadow's real page, driven by real input.
import assert from "node:assert/strict";
import { test } from "node:test";
import { meadow, serve } from "../cli/program.mjs";
import { aroundNextFrame, launch, open } from "./browser.mjs";

// Wherever a hero starts, the middle of the island is in this window and clear of the chat box.
const viewport = { width: 480, height: 620 };

async function play(browser, server, name) {
  const url = `${server.url}?name=${encodeURIComponent(name)}`;
  const page = await open(browser, url, { viewport, hasTouch: true });
  await page.evaluate(async () => {
    Object.assign(window, (await import("/main.js")).meadow);
    window.shown = (name) => [...scene.shown.values()].find((s) => s.entity.fields.name === name);

    // Where a hero is drawn, in metres.
    window.drawn = (name) => {
      const { x, y } = shown(name)?.figure ?? {};
      return { x: x / 100, y: y / 100 };
    };
  });
  await sees(page, name, ({ name }) => Math.hypot(drawn(name).x, drawn(name).y) > 0);
  return page;
}

const sees = (page, name, look, more) => page.waitForFunction(look, { name, ...more });

/** The point of the window at which a place is drawn. */
const pointOf = (page, place) =>
  page.evaluate(({ x, y }) => ({ ...scene.world.toGlobal({ x: x * 100, y: y * 100 }) }), place);

const arrives = (page, name, goal) =>
  sees(
    page,
    name,
    ({ name, x, y }) => Math.hypot(drawn(name).x - x, drawn(name).y - y) < 0.05,
    goal,
  );

test("meadow", async (t) => {
  const browser = await launch(t);
  const server = await serve(t, meadow);
  const markup = "<img src=x onerror=alert(1)>";
  const ann = await play(browser, server, "Ann");
  const other = await play(browser, server, markup);

  await t.test("a click moves a hero in the other page", async () => {
    // Heroes start at least 1.6 m from the middle.
    const { x, y } = await pointOf(ann, { x: 0, y: 0 });
    await ann.mouse.click(x, y);
    await arrives(other, "Ann", { x: 0, y: 0 });
    await arrives(ann, "Ann", { x: 0, y: 0 });
  });

  await t.test("so does a tap", async () => {
    const { x, y } = await pointOf(ann, { x: -1, y: 1 });
    await ann.touchscreen.tap(x, y);
    await arrives(other, "Ann", { x: -1, y: 1 });
  });

  await t.test("so does a key, until it is let go", async () => {
    await ann.keyboard.down("KeyD");
    await sees(other, "Ann", ({ name }) => drawn(name).x > 3);
    await ann.keyboard.up("KeyD");
    await sees(other, "Ann", ({ name }) => shown(name).figure.pairs.action === "stand");
    const { x, y } = await other.evaluate(() => shown("Ann").entity.newestPose());
    assert.equal(y, 1);
    assert.ok(x < 40, "the hero walked on to the shore");
  });

  await t.test("at 200 ms, a key moves the hero on the next frame", async () => {
    await arrives(ann, "Ann", await other.evaluate(() => shown("Ann").entity.newestPose()));
    await ann.evaluate(() => client.simulate({ rtt: 0.2 }));
    const press = () => ann.keyboard.down("KeyA");
    const [before, after] = await aroundNextFrame(ann, "keydown", press, () => drawn("Ann").x);
    assert.ok(after < before, `from ${before} to ${after}`);
    await ann.keyboard.up("KeyA");
    await ann.evaluate(() => client.simulate());
  });

  await t.test("a felled tree fills its feller's bag, which no one else sees", async () => {
    const tree = await ann.evaluate(async () => {
      const trees = [...client.entities.values()].filter(({ kind }) => kind === "tree");
      const from = drawn("Ann");
      const away = ({ x, y }) => Math.hypot(x - from.x, y - from.y);
      const [{ x, y }] = trees.map((tree) => tree.newestPose()).sort((a, b) => away(a) - away(b));
      await client.send("walk", { x: x - 2, y }); // so that it is in the window
      return { x, y };
    });
    await arrives(ann, "Ann", { x: tree.x - 2, y: tree.y });
    await ann.evaluate(async () => {
      const { prototype } = (await import("/figures.js")).Figure;
      const { play } = prototype;
      window.played = [];
      prototype.play = function (cue) {
        if (cue.type === "play") played.push(cue.step.pairs.action);
        play.call(this, cue);
      };
    });
    const { x, y } = await pointOf(ann, tree);
    await ann.mouse.click(x, y);
    await ann.locator("#wood", { hasText: "3" }).waitFor();
    await ann.waitForFunction(() => played.includes("fall"));
    const actions = await ann.evaluate(() => played.filter((action) => action !== "walk"));
    assert.deepEqual(actions.sort(), ["chop", "chop", "chop", "fall", "shake", "shake"]);
    assert.equal(await other.textContent("#wood"), "0");
    assert.equal(await other.evaluate(() => shown("Ann").entity.fields.bag), null);
  });

  await t.test("trees and the chest are drawn where they stand", async () => {
    const anchors = await ann.evaluate(() =>
      [...scene.shown.values()]
        .filter(({ entity }) => entity.kind === "tree" || entity.kind === "chest")
        .flatMap(({ figure }) => figure.children.map(({ anchor }) => anchor.x)),
    );
    assert.deepEqual(new Set(anchors), new Set([0.5]));
  });

  await t.test("names and chat stay text", async () => {
    await other.keyboard.press("Enter");
    await other.keyboard.insertText("<b>wasd</b>");
    await other.keyboard.press("Enter");
    assert.equal(await ann.textContent("#lines li"), `${markup} <b>wasd</b>`);
    assert.equal(await other.textContent("#name"), markup);
    for (const page of [ann, other]) {
      assert.equal(await page.locator("img, #lines b").count(), 0);
    }
  });

  /** Ann walks to the campfire, from where it is in the window, and clicks on the thing. */
  async function annPicks(kind) {
    await ann.evaluate(() => client.send("walk", { x: 0, y: 0 }));
    await arrives(ann, "Ann", { x: 0, y: 0 });
    const place = await ann.evaluate((kind) => {
      const { x, y } = [...client.entities.values()].find((it) => it.kind === kind).newestPose();
      return { x, y: y - 0.3 };
    }, kind);
    const { x, y } = await pointOf(ann, place);
    await ann.mouse.click(x, y);
  }

  await t.test("what one hero puts in the chest, another takes", async () => {
    await annPicks("chest");
    await ann.getByRole("button", { name: "Put wood" }).click({ modifiers: ["Shift"] });
    await ann.locator("#wood", { hasText: "0" }).waitFor();
    await sees(ann, "Ann", ({ name }) => shown(name).figure.note.text === "−3 wood");
    await other.evaluate(() => client.send("walk", { x: 3, y: -1 }));
    await other.getByRole("button", { name: "Take wood" }).tap();
    await other.locator("#wood", { hasText: "1" }).waitFor();
    await ann.locator("#stored-wood", { hasText: "2" }).waitFor();
    await other.getByRole("button", { name: "Take apples" }).tap();
    await other.locator(".hint", { hasText: "The chest has no apples." }).waitFor();
    await ann.keyboard.press("KeyE");
    await other.locator("#chest").waitFor({ state: "hidden" });
  });

  await t.test("the door leads out of sight to the cellar, and back", async () => {
    await annPicks("door");
    await sees(other, "Ann", ({ name }) => shown(name) === undefined);
    await sees(ann, markup, ({ name }) => scene.cellar && !scene.island.visible && !shown(name));
    await ann.keyboard.press("KeyE");
    await sees(other, "Ann", ({ name }) => shown(name) !== undefined);
    await sees(ann, markup, ({ name }) => !scene.cellar && scene.island.visible && shown(name));
  });

  await t.test("a hero goes with its page", async () => {
    await other.close();
    await sees(ann, markup, ({ name }) => shown(name) === undefined);
  });

  await t.test("a page says when it is reconnecting", async () => {
    assert.equal(await ann.isVisible("#reconnecting"), false);
    assert.equal(await ann.evaluate(() => client.stats.mismatches), 0);
    await server.stop();
    await ann.getByText("Reconnecting").waitFor();
    assert.equal(await ann.isVisible("#notice"), false);
  });

  assert.deepEqual([...ann.errors, ...other.errors], []);
  assert.doesNotMatch(server.stderr, /main\.lua/);
});
