// What the pages of meadow and the starter do about their connections.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeFolder, meadow, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";
import { relayTo } from "./relay.mjs";

// Whoever joins under one of these names does that to all the others.
const warden = (kind) => `
  tellus.timer("warden", function()
    for _, warden in ipairs(tellus.all("${kind}")) do
      for _, other in ipairs(tellus.all("${kind}")) do
        local punishes = warden.name == "kick" or warden.name == "ban"
        if punishes and other ~= warden then other.owner[warden.name](other.owner, "<b>rude") end
      end
    end
  end)`;

async function setUp(t, name, kind) {
  const game = makeFolder({});
  fs.cpSync(path.join(meadow, "..", name), game, { recursive: true });
  const rules = fs.readFileSync(`${game}/main.lua`, "utf8");
  const started = rules.replace('tellus.on("start", function()', '$& tellus.every(0.1, "warden")');
  fs.writeFileSync(`${game}/main.lua`, started + warden(kind));
  const relay = await relayTo(t, await serve(t, game));
  const profile = await (await launch(t)).newContext({ viewport: { width: 480, height: 620 } });
  return { relay, visit: (query = "") => open(profile, relay.url + query) };
}

const says = (page, text) => page.getByText(text).waitFor();

/** Logs in from this page, and leaves again once `work` is done. */
async function whileJoined(page, options, work) {
  await page.evaluate(async (options) => {
    window.visitor = await (await import("/tellus/tellus.js")).connect("/ws", options);
  }, options);
  await work();
  await page.evaluate(() => visitor.close());
}

test("meadow's page", async (t) => {
  const { relay, visit } = await setUp(t, "meadow", "hero");
  const heroOf = (page) =>
    page.evaluate(async () => {
      window.client = (await import("/main.js")).meadow.client;
      const hero = await new Promise((found) => client.on("enter", (e) => e.owned && found(e)));
      const { x, y } = hero.newestPose();
      return { name: hero.fields.name, x, y };
    });
  const page = await visit();
  const hero = await heroOf(page);

  await t.test("is a second hero in a second tab, and the same after a reload", async () => {
    const second = await visit();
    assert.notEqual((await heroOf(second)).name, hero.name);
    await second.close();
    await page.reload();
    assert.deepEqual(await heroOf(page), hero);
  });

  await t.test("gets its map, even if the first try for the decoder fails", async () => {
    await page.route("**/tellus/map.js", (route) => route.abort(), { times: 1 });
    await page.reload();
    await heroOf(page);
    await page.waitForFunction(() => client.map !== null);
  });

  await t.test("says that it is reconnecting, and then acts on what was typed", async () => {
    relay.cut();
    await says(page, "Reconnecting");
    await page.fill("#words", "Still here");
    await page.keyboard.press("Enter");
    relay.mend();
    await page.locator("#lines li", { hasText: "Still here" }).waitFor();
    assert.equal(await page.isVisible("#reconnecting"), false);
  });

  await t.test("says why it was sent away", async () => {
    const other = await visit("icon.svg");
    const rejoin = async () => {
      await Promise.all([page.waitForEvent("load"), page.click("#rejoin")]);
    };
    await whileJoined(other, { guest: "browser" }, () => says(page, "Opened in another tab"));
    await rejoin();
    assert.deepEqual(await heroOf(page), hero);
    await whileJoined(other, { name: "kick", guest: "tab" }, () => says(page, "You were kicked"));
    assert.equal(await page.textContent("#detail"), "<b>rude");
    await rejoin();
    await heroOf(page);
    await whileJoined(other, { name: "ban", guest: "tab" }, () => says(page, "You were banned"));
    await rejoin();
    await says(page, "Banned: <b>rude");
  });
  assert.deepEqual(page.errors, []);
});

test("the starter's page says who it is, and how its connection fares", async (t) => {
  const { relay, visit } = await setUp(t, "starter", "runner");
  const page = await visit();
  await says(page, "You are Guest 1.");
  const other = await visit();
  await says(other, "You are Guest 2.");
  relay.cut();
  await says(page, "Reconnecting");
  relay.mend();
  await says(page, "Connected again.");
  await whileJoined(other, { guest: "browser" }, () => says(page, "open in another tab"));
  await page.reload();
  await says(page, "You are Guest 1.");
  await whileJoined(other, { name: "kick" }, () => says(page, "kicked: <b>rude"));
  await page.click("canvas");
  assert.deepEqual(page.errors, []);
});
