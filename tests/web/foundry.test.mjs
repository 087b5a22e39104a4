// Two players in foundry's real page, driven by real input.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { meadow, serve } from "../cli/program.mjs";
import { aroundNextFrame, launch, open } from "./browser.mjs";
import { relayTo } from "./relay.mjs";

const viewport = { width: 1280, height: 720 };
const markup = "<img src=x onerror=alert(1)>";

async function centre(page) {
  await page.keyboard.press("Space");
  await page.waitForFunction(() => Math.abs(game.scene.camera.y - game.hero.pose().y) < 0.01);
}

async function play(browser, url, name) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await open(browser, `${url}?name=${encodeURIComponent(name)}`, {
    viewport,
    deviceScaleFactor: 0.5, // a quarter of the pixels, since no graphics card paints them
    permissions,
  });
  await page.evaluate(async () => {
    window.game = (await import("/main.js")).foundry;
    window.at = (x, y) => game.scene.structureAt({ x, y });
  });
  await page.waitForFunction(() => at(0, 0) && game.hero);
  await centre(page);
  return page;
}

/** Puts the pointer on a place, in tiles. */
async function pointAt(page, x, y) {
  const point = await page.evaluate((place) => game.scene.pointOf(place), { x, y });
  await page.mouse.move(point.x, point.y);
}

/** Presses on the first place, and lets go on the last. */
async function drag(page, places, button = "left") {
  for (const [index, [x, y]] of places.entries()) {
    await pointAt(page, x, y);
    if (index === 0) await page.mouse.down({ button });
  }
  await page.mouse.up({ button });
}

const click = (page, x, y, button) => drag(page, [[x, y]], button);

async function paste(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+v");
}

/** Waits for a page to have these structures, each as [x, y, type, direction]. */
const has = (page, ...structures) =>
  page.waitForFunction(
    (all) =>
      all.every(([x, y, type, way]) => at(x, y)?.type === type && at(x, y).direction === way),
    structures,
  );

const says = (page, selector, text) => page.locator(selector).getByText(text).first().waitFor();
const held = (page, item) => page.evaluate((item) => game.held(item), item);
const encode = (json) => `0${deflateSync(JSON.stringify(json)).toString("base64")}`;

const BELT = "transport-belt";
const TILES_A_TICK = (3 * 8) / 256; // three steps, at 8 positions each
const entity = (name, x, y, direction) => ({ name, position: { x, y }, direction });
const blueprint = {
  label: markup,
  entities: [
    entity(BELT, 0.5, 0.5, 2),
    entity(BELT, 1.5, 0.5, 2),
    entity("steel-chest", 2.5, 0.5),
    entity("small-lamp", 0.5, 1.5),
    entity("small-lamp", 1.5, 1.5),
    entity("pipe", 2.5, 1.5),
  ],
};

/** Runs in a page. Gives the moves of items between frames that had no bytes between them, on a
 * stretch of the starter factory's belt where nothing gets on or off. */
async function watchStarterBelt(wanted) {
  const { client, scene } = game;
  const nextFrame = async () => {
    const time = await new Promise(requestAnimationFrame);
    const tick = client.drawTick(time);
    const { count, places } = scene.riders;
    const xs = places.filter((_, i) => i < 2 * count && i % 2 === 0 && places[i + 1] === -2.75);
    return { time, tick, xs, bytes: client.stats.bytesReceived };
  };
  const moves = [];
  let before = await nextFrame();
  for (let frames = 0; frames < 3000 && moves.length < wanted; frames++) {
    const after = await nextFrame();
    const x = before.xs.find((x) => x > -13 && x < -10);
    const isLater = after.time > before.time; // a browser promises only that it is not earlier
    if (x !== undefined && isLater && after.bytes === before.bytes) {
      const next = Math.min(...after.xs.filter((other) => other >= x));
      moves.push({ tiles: next - x, ticks: after.tick - before.tick });
    }
    before = after;
  }
  return moves;
}

test("foundry", async (t) => {
  const browser = await launch(t);
  const server = await serve(t, path.join(meadow, "../foundry"));
  const relay = await relayTo(t, server);
  const ann = await play(browser, server.url, "Ann");
  const other = await play(browser, relay.url, markup);

  await t.test("one page builds a line from drill to chest, which the other sees", async () => {
    await ann.keyboard.press("KeyH");
    await ann.keyboard.press("Digit3");
    await click(ann, -7.5, 5.5);
    await ann.keyboard.press("Digit1");
    await drag(ann, [
      [-5.5, 5.5],
      [-4.5, 5.5],
      [-4.5, 6.5],
    ]);
    await ann.keyboard.press("Shift+KeyR");
    await ann.keyboard.press("Digit2");
    await click(ann, -3.5, 6.5);
    await click(ann, -0.5, 6.5);
    await ann.keyboard.press("Digit4");
    await click(ann, -2, 7);
    await ann.keyboard.press("Digit5");
    await click(ann, 0.5, 6.5);
    await ann.keyboard.press("KeyQ");
    await has(
      other,
      [-8, 5, "electric-mining-drill", "east"],
      [-6, 5, BELT, "east"],
      [-5, 5, BELT, "south"],
      [-5, 6, BELT, "south"],
      [-4, 6, "inserter", "east"],
      [-3, 6, "stone-furnace", "north"],
      [-1, 6, "inserter", "east"],
      [0, 6, "iron-chest", "north"],
    );
  });

  await t.test("a drag pans the view, and a click on ore starts mining", async () => {
    await drag(ann, [
      [6, 0],
      [6, 8],
    ]);
    await ann.waitForFunction(() => game.scene.camera.y < -3);
    await ann.evaluate(() => new Promise(requestAnimationFrame));
    await click(ann, 8.5, -7.5);
    await ann.waitForFunction(() => game.held("stone") > 0);
    await centre(ann);
  });

  await t.test("a furnace says why it has stopped, and takes coal from its panel", async () => {
    await click(ann, -2, 7);
    await says(ann, "#status", "no fuel");
    await ann.locator("#offers").getByRole("button", { name: "Coal" }).click();
    await says(ann, "#status", "Making iron plate");
    await ann.keyboard.press("Escape");
  });

  await t.test("building on an occupied tile is shown red, refused, and free", async () => {
    const before = await held(ann, "iron-chest");
    await ann.keyboard.press("Digit5");
    await pointAt(ann, 0.5, 0.5);
    await ann.waitForFunction(() => game.scene.ghosts[0]?.tone === "bad");
    await click(ann, 0.5, 0.5);
    await says(ann, "#notes", "occupied");
    await ann.keyboard.press("KeyQ");
    assert.equal(await held(ann, "iron-chest"), before);
  });

  await t.test("a pasted blueprint lists what it skips, turns, and is built", async () => {
    await paste(ann, ` ${encode({ blueprint }).replace(/.{40}/g, "$&\n")} `);
    await says(ann, "#plan", markup);
    const lines = (list) => ann.locator(`${list} li`).allTextContents();
    assert.deepEqual(await lines("#skipped"), ["pipe × 1", "small-lamp × 2"]);
    assert.match((await lines("#cost")).join(), /^2 × Belt.*1 × Steel chest.*have 0$/);
    await ann.keyboard.press("KeyR");
    await click(ann, 4.5, 6.5);
    await has(other, [4, 5, BELT, "south"], [4, 6, BELT, "south"]);
    await says(ann, "#plan", "Still to build");
    assert.deepEqual(await lines("#cost"), ["1 × Steel chesthave 0"]);
  });

  await t.test("a structure is turned, and a dragged box removes it and any ghosts", async () => {
    const before = await held(ann, BELT);
    await pointAt(ann, 4.5, 5.5);
    await ann.keyboard.press("KeyR");
    await has(other, [4, 5, BELT, "west"]);
    const corners = [
      [3.5, 4.5],
      [5.5, 7.5],
    ];
    await drag(ann, corners, "right");
    await other.waitForFunction(() => !at(4, 5) && !at(4, 6));
    await ann.waitForFunction((belts) => game.held("transport-belt") === belts, before + 2);
    await ann.locator("#plan").waitFor({ state: "hidden" });
  });

  await t.test("a bad blueprint is refused by its cause, and a book offers its pages", async () => {
    await paste(ann, encode({ blueprint }).slice(0, -20));
    await says(ann, "#paste-error", "cut short");
    await paste(ann, "hello");
    await says(ann, "#paste-error", "not a blueprint");
    const second = { label: "One arm", entities: [entity("inserter", 0.5, 0.5)] };
    await paste(
      ann,
      encode({ blueprint_book: { blueprints: [{ blueprint }, { blueprint: second }] } }),
    );
    await says(ann, "#pages", markup);
    await ann.getByRole("button", { name: "One arm" }).click();
    await says(ann, "#cost", "1 × Arm");
    await ann.keyboard.press("Escape");
  });

  await t.test("a recipe that is clicked on is made by hand", async () => {
    await ann.keyboard.press("KeyE");
    await ann.locator("#recipes").getByRole("button", { name: "Gear" }).click();
    await ann.locator("#bag").getByRole("button", { name: "Gear" }).waitFor();
    await ann.keyboard.press("KeyE");
  });

  await t.test("the other page sees plates arrive in the chest, and on the graph", async () => {
    await other.waitForFunction(() => at(0, 6).entity.fields.contents["iron-plate"] > 0);
    await pointAt(other, 0.5, 6.5);
    await other.locator("#contents").getByRole("button", { name: "Iron plate" }).waitFor();
    await other.keyboard.press("KeyP");
    await says(other, "#legend", "Iron plate");
    await other.keyboard.press("KeyP");
  });

  await t.test("stone that is mined by hand and put in the hub meets a goal for both", async () => {
    await ann.waitForFunction(() => game.held("stone") >= 10);
    await click(ann, 0, 0);
    await ann.locator("#offers").getByRole("button", { name: "Stone" }).click();
    await says(other, "#fanfare", "Goal 1 met");
    await says(other, "#goal", "Goal 2 of");
  });

  await t.test("a dragged tunnel has both its ends", async () => {
    await says(ann, "#goal", "Goal 2 of");
    await ann.keyboard.press("Digit7");
    await ann.keyboard.press("KeyC");
    await ann.waitForFunction(() => game.held("underground-belt") === 2);
    await drag(ann, [
      [3.5, 8.5],
      [11.5, 8.5],
    ]);
    await has(other, [3, 8, "underground-belt", "east"], [8, 8, "underground-belt", "east"]);
    assert.deepEqual(await other.evaluate(() => [3, 8].map((x) => at(x, 8).look.exit)), [
      false,
      true,
    ]);
    await ann.keyboard.press("KeyQ");
  });

  await t.test("the pipette copies an arm with the filter chosen in its panel", async () => {
    await click(ann, -0.5, 6.5);
    await ann.getByText("Filter: none").click();
    await ann.locator("#setup").getByRole("button", { name: "Brick" }).click();
    await says(ann, "#setup", "Filter: Brick");
    await pointAt(ann, -0.5, 6.5);
    await ann.keyboard.press("KeyQ");
    await click(ann, 2.5, 6.5);
    await has(other, [2, 6, "inserter", "east"]);
    assert.equal(await other.evaluate(() => at(2, 6).look.filter), "stone-brick");
  });

  await t.test("belts dragged out of reach are built once the hero has walked near", async () => {
    await ann.keyboard.press("Escape");
    await ann.keyboard.press("Escape");
    await ann.keyboard.press("Digit1");
    await drag(ann, [
      [14.5, 10.5],
      [17.5, 10.5],
    ]);
    await has(other, [14, 10, BELT, "east"]);
    await says(ann, "#cost", "3 × Belt");

    // They are kept if the page sends them too soon, as when the hero is predicted ahead.
    const refusal = await ann.evaluate(() => {
      const { promise, resolve } = Promise.withResolvers();
      game.isInReach = () => true;
      game.send = (command, args) => {
        const answer = game.client.send(command, args);
        if (command === "build") {
          delete game.isInReach;
          delete game.send;
          resolve(answer);
        }
        return answer;
      };
      return promise;
    });
    assert.equal(refusal.reason, "That is out of reach.");
    await ann.keyboard.down("KeyD");
    await has(other, ...[15, 16, 17].map((x) => [x, 10, BELT, "east"]));
    await ann.keyboard.up("KeyD");
    await ann.waitForFunction(() => game.hero.newestStep().pairs.action === "stand");

    // A stop that reaches the server late is corrected, and the view glides with the hero.
    await ann.evaluate(() => game.client.send("stop"));
    await ann.waitForFunction(() => game.hero.pose().x === game.hero.newestPose().x);
  });

  await t.test("at 200 ms, a belt is there on the next frame, and stays", async () => {
    await ann.evaluate(() => game.client.simulate({ rtt: 0.2 }));
    await centre(ann);
    const x = await ann.evaluate(() => Math.floor(game.hero.pose().x));
    const belts = await held(ann, BELT);
    const build = () => click(ann, x + 0.5, 9.5);
    const look = `() => [(window.built = at(${x}, 9))?.type ?? null, game.held("${BELT}")]`;
    assert.deepEqual(await aroundNextFrame(ann, "pointerup", build, look), [
      [null, belts],
      [BELT, belts - 1],
    ]);
    await ann.evaluate(() => game.client.send("move", { dx: 0, dy: 0 }));
    assert.ok(await ann.evaluate((x) => at(x, 9) === built, x));
    await has(other, [x, 9, BELT, "east"]);
  });

  await t.test("and a key moves the hero on the next frame", async () => {
    await ann.evaluate(async () => {
      const { prototype } = (await import("/heroes.js")).HeroFigure;
      const { draw } = prototype;
      prototype.draw = function (...args) {
        draw.apply(this, args);
        if (this.hero.owned) window.drawnX = this.x;
      };
      await new Promise(requestAnimationFrame);
    });
    const press = () => ann.keyboard.down("KeyA");
    const [before, after] = await aroundNextFrame(ann, "keydown", press, () => drawnX);
    assert.ok(after < before, `from ${before} to ${after}`);
    await ann.keyboard.up("KeyA");
  });

  await t.test("a player's name stays text", async () => {
    await says(ann, "#players", markup);
    assert.equal(await ann.locator("img").count(), 0);
  });

  await t.test("items are drawn gliding along a belt while no bytes come", async () => {
    const moves = await other.evaluate(watchStarterBelt, 10);
    assert.equal(moves.length, 10);
    for (const { tiles, ticks } of moves) {
      const glides = tiles > 0 && Math.abs(tiles - ticks * TILES_A_TICK) < 1e-6;
      assert.ok(glides, `${tiles} tiles in ${ticks} ticks`);
    }
  });

  await t.test("a lost connection is shown until it is back", async () => {
    relay.cut();
    await other.locator("#reconnecting").waitFor();
    relay.mend();
    await other.locator("#reconnecting").waitFor({ state: "hidden" });
    await says(other, "#company", "Online");
  });

  assert.deepEqual([...ann.errors, ...other.errors], []);
});
