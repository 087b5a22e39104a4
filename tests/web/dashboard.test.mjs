// The operator's dashboard, in a browser, beside a player in another page.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { MILL, TOKEN } from "../cli/operator.mjs";
import { makeGame, serve } from "../cli/program.mjs";
import { newData } from "../cli/saved.mjs";
import { launch, open } from "./browser.mjs";

const NAME = "<img src=x onerror=window.hacked=1>";
const SHOUT = "</td><script>window.hacked=1</script>";
const RULES = `${MILL}
  tellus.command("shout", { words = tellus.string(99) }, function(_, args) error(args.words) end)
  tellus.event("clack", { beat = tellus.int(0, 3) })
  tellus.timer("clack", function() tellus.emit("clack", { beat = 1 }, { to = "all" }) end)
  tellus.command("start_clacking", {}, function() tellus.every(0.025, "clack") end)`;

const shows = (page, where, text) => page.locator(where).getByText(text).first().waitFor();

/** How many colours a canvas has. */
const colours = (page, id) =>
  page.evaluate((id) => {
    const canvas = document.getElementById(id);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  }, id);

test("the dashboard", async (t) => {
  const game = makeGame(RULES);
  const server = await serve(t, game, ["--operator-token", TOKEN, "--data", newData()]);
  const browser = await launch(t);
  const player = await open(browser, server.url);
  await player.evaluate(
    async ([name, words]) => {
      const client = await (await import("/tellus/tellus.js")).connect("/ws", { name });
      window.ending = new Promise((resolve) => client.on("close", resolve));
      await client.send("start_clacking", {});
      await client.send("shout", { words }).catch(() => {});
    },
    [NAME, SHOUT],
  );
  const address = new URL("/tellus/dashboard", server.url).href;
  const page = await open(browser, address, { viewport: { width: 1400, height: 1500 } });
  const assertShowsNothing = async () => {
    await page.locator("#gate").waitFor();
    assert.equal(await page.locator("#board").isVisible(), false);
    assert.doesNotMatch(await page.content(), /mill|wheel|pawn|hacked/);
  };

  await t.test("shows nothing without the token, or with a wrong one", async () => {
    await assertShowsNothing();
    for (const wrong of [`${TOKEN}x`, "ünïcode, and spaces"]) {
      await page.fill("#token", wrong);
      await page.keyboard.press("Enter");
      await shows(page, "#gate", "the token is missing or wrong");
      await assertShowsNothing();
    }
  });

  await t.test("graphs tick time by stage and by handler", async () => {
    await page.fill("#token", ` ${TOKEN} `);
    await page.keyboard.press("Enter");
    await shows(page, "#game", "mill");
    await shows(page, "#legend", "frames");
    assert.ok((await colours(page, "graph")) > 5);
    await page.selectOption("#split", "handler");
    await shows(page, "#legend", "timer grind");
  });

  await t.test("points out a jittering field, and inspects an entity that has it", async () => {
    const creak = page.locator("#bandwidth tr", { hasText: "creak" });
    assert.match(await creak.innerText(), /^creak\s+[\d.]+ B\/s\s+[\d.]+/);
    const row = page.locator("#bandwidth tr", { hasText: "jitters" });
    assert.match(await row.innerText(), /^load\s/);
    await row.getByRole("button").click();
    await shows(page, "#subject", "wheel 1");
    const turns = page.locator("#facts tr", { hasText: "turns" });
    const before = await turns.innerText();
    await turns.filter({ hasNotText: before.split(/\s+/)[1] }).waitFor();
  });

  await t.test("maps the entities, and picks one by a click", async () => {
    await shows(page, "#map-note", "3 entities");
    const { width, height } = await page.locator("#map").boundingBox();
    const scale = Math.min(width / 110, height / 55); // the rock is at the far corner of 100 by 50
    await page.click("#map", {
      position: { x: width / 2 + 50 * scale, y: height / 2 + 25 * scale },
    });
    await shows(page, "#subject", "rock 2");
    await shows(page, "#facts", '{ "vein": { "depth": 7 } }');
  });

  await t.test("shows a player's link, view and frame", async () => {
    const row = page.locator("#players tbody tr", { hasText: / ms/ });
    assert.match(await row.innerText(), /WebSocket\s+\d+ ms\s+–\s+[\d.]+ K?B\/s/);
    await row.getByRole("button", { name: "View" }).click();
    await shows(page, "#map-note", "told of the 2 bright ones");
    await row.getByRole("button", { name: "Frame" }).click();
    await page.locator(".frame-heading").waitFor();
    const tree = await page.locator(".frame-tree").innerText();
    await page.click("#shut");
    assert.match(tree, /clack\.beat.*wheel changes/s); // every tick has both an event and a change
  });

  await t.test("what players type stays text", async () => {
    await shows(page, "#errors", SHOUT);
    await page.locator("#players").getByRole("button", { name: NAME }).click();
    await shows(page, "#facts", NAME);
    await page.locator("#facts").getByRole("button", { name: "entity 3" }).click();
    await shows(page, "#subject", "pawn 3");
    await shows(page, "#facts", NAME);
    for (const where of ["#map-note", "#captured"]) {
      assert.ok((await page.textContent(where)).includes(NAME));
    }
    assert.equal(await page.locator("#board img, #board script").count(), 0);
    assert.equal(await page.evaluate(() => window.hacked), undefined);
    const { headers } = await fetch(address);
    assert.match(
      headers.get("Content-Security-Policy"),
      /default-src 'self'.*frame-ancestors 'none'/,
    );
  });

  await t.test("saves, reloads and kicks", async () => {
    await page.click("#save");
    await shows(page, "#outcome", /Saved a snapshot at tick \d+/);
    fs.writeFileSync(path.join(game, "main.lua"), "oops(");
    await page.click("#reload");
    await shows(page, "#outcome", /Reloading failed: .*main.lua:1:/);
    fs.writeFileSync(path.join(game, "main.lua"), `${RULES} tellus.kind("gull", {})`);
    await page.click("#reload");
    await shows(page, "#outcome", /Reloaded the rules at tick \d+/);

    await page.locator("#players").getByRole("button", { name: "Kick" }).click();
    await page.fill("#reason", "no shouting");
    await page.keyboard.press("Enter");
    assert.match(JSON.stringify(await player.evaluate(() => window.ending)), /no shouting/);
    await shows(page, "#actions", `kicked player 1 (${NAME}): no shouting`);
    await shows(page, "#players", "Nobody.");
    assert.equal(await page.locator("#actions tbody tr").count(), 4);
  });

  await t.test("locks, and opens by a link that it then forgets", async () => {
    await page.click("#lock");
    await assertShowsNothing();
    await page.goto(`${address}/#token=${TOKEN}`);
    await shows(page, "#game", "mill");
    assert.equal(page.url(), `${address}/`);
  });

  await t.test("says so when the server has gone", async () => {
    await server.stop();
    await shows(page, "#trouble", "out of date: the server did not answer");
    assert.deepEqual(page.errors, []);
  });
});
