// Players in arena's real page create, fill and win a match.
import assert from "node:assert/strict";
import { test } from "node:test";
import { appended, arenaWith } from "../cli/arena.mjs";
import { serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

const game = arenaWith(
  ["matches.lua", "CAPACITY = 4", "CAPACITY = 2"],
  ["matches.lua", "CLOSING_SECONDS = 4", "CLOSING_SECONDS = 0.5"],
  appended(`
    tellus.command("triumph", {}, function(player)
      local own = player.data.fighter
      own.kills = fighters.kills_to_win() - 1
      for _, hero in ipairs(tellus.all("hero")) do
        if hero.fighter ~= own then return fighters.kill(hero, own) end
      end
    end)`),
);

async function visit(browser, url) {
  const page = await open(browser, url, { viewport: { width: 640, height: 600 } });
  await page.evaluate(async () => {
    window.arena = (await import("/main.js")).arena;
    arena?.client.on("disconnect", (reason) => reportError(new Error(reason)));
  });
  return page;
}

const shows = (page, selector, text) => page.waitForSelector(`${selector}:has-text("${text}")`);

test("a match is created, joined from the list, full, and over", async (t) => {
  const browser = await launch(t);
  const server = await serve(t, game);
  const early = await browser.newPage();
  await early.route("**/main.js", (route) => route.abort()); // so that it never connects
  await early.goto(server.url);
  assert.equal(await early.locator("#new-match :is(input, [type=submit]):disabled").count(), 2);
  await early.close();

  const ann = await visit(browser, `${server.url}?name=Ann`);
  await shows(ann, "#goal", "first to 15");
  await ann.locator("#match-name").pressSequentially("Sea Dew"); // all of them keys of the game
  await ann.keyboard.press("Enter");
  await shows(ann, "#title", "sea-dew");
  await shows(ann, "#goal", "first to 5");

  const bob = await visit(browser, `${server.url}?name=Bob`);
  await shows(bob, "#match-list", "1 of 2");
  await bob.click("[aria-label='Join sea-dew']");
  await shows(ann, "#scores", "Bob");
  await bob.waitForFunction(() => arena.client.scene.type === "match" && arena.game.hero);
  assert.equal(await bob.locator("#scores tr").count(), 2);

  const cy = await visit(browser, `${server.url}?name=Cy&match=sea-dew`);
  assert.match(await cy.textContent("#detail"), /full/);

  await Promise.all([
    ...[ann, bob].map((page) => shows(page, "#banner", "wins the match")), // which soon goes
    ann.evaluate(() => arena.client.send("triumph")),
  ]);
  for (const page of [ann, bob]) {
    await shows(page, "#title", "Arena");
    await shows(page, "#goal", "first to 15");
    await page.waitForFunction(() => arena.game.hero && arena.game.fighters.length === 5);
    assert.deepEqual(page.errors, []);
  }
  assert.doesNotMatch(server.stderr, /\.lua/);
});
