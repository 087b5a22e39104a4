// A game is edited while two pages play it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeGame, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

const mine = (find) => `
  tellus.kind("miner", { name = tellus.string(16), gold = tellus.int(0, 1000), digs = tellus.int(0, 99) })
  tellus.kind("shaft", {})
  tellus.on("start", function() tellus.spawn("shaft") end)
  tellus.on("join", function(player)
    player.avatar = tellus.spawn("miner", { owner = player, name = player.name })
  end)
  tellus.command("dig", {}, function(player)
    player.data.digs = (player.data.digs or 0) + 1
    player.avatar.digs = player.data.digs
    player.avatar.gold = player.avatar.gold + ${find}
  end)
`;

async function play(browser, server, name) {
  const page = await open(browser, server.url);
  await page.evaluate(async (name) => {
    window.client = await join(name);
  }, name);
  return page;
}

const dig = async (page) =>
  assert.deepEqual(await page.evaluate(() => client.send("dig")), { ok: true, result: null });

const sees = (page, name, fields) =>
  page.waitForFunction(
    ({ name, fields }) =>
      Object.entries(fields).every(([key, value]) => find(client, name)?.fields[key] === value),
    { name, fields },
  );

const ids = (page) => page.evaluate(() => [...client.entities.keys()].map(String).sort());

test("an edited rule and an edited schema take effect in two pages, and nothing is lost", async (t) => {
  const index = fs.readFileSync(new URL("workshop/public/index.html", import.meta.url));
  const game = makeGame(mine(1), { "public/index.html": index });
  const save = (source) => {
    fs.writeFileSync(path.join(game, "draft"), source);
    fs.renameSync(path.join(game, "draft"), path.join(game, "main.lua"));
  };
  const browser = await launch(t);
  const server = await serve(t, game, ["--watch"]);
  const ann = await play(browser, server, "Ann");
  const bob = await play(browser, server, "Bob");
  await dig(ann);
  await sees(bob, "Ann", { gold: 1, digs: 1 });
  const before = await ids(bob);
  assert.equal(before.length, 3);

  save(mine("+"));
  await server.logged(/not reloaded, the old rules go on: .*main.lua:\d+:/);
  await dig(ann);
  await sees(bob, "Ann", { gold: 2, digs: 2 });

  save(mine(100));
  await server.logged(/Z reloaded /);
  await dig(ann);
  await dig(bob);
  for (const page of [ann, bob]) {
    await sees(page, "Ann", { gold: 102, digs: 3 });
    await sees(page, "Bob", { gold: 100, digs: 1 });
    assert.deepEqual(page.errors, []);
  }
  assert.deepEqual(await ids(bob), before);

  const shapes = `tellus.kind("cart", {}) tellus.command("rest", {}, function() end)`;
  const renamed = shapes + mine(5).replaceAll("gold", "coins");
  save(renamed.replace("int(0, 99)", "int(0, 2)"));
  await server.logged(/not reloaded.*: miner.digs of entity 2 no longer fits/);
  save(`${renamed} tellus.migrate(function(miner, old) miner.coins = old.gold end)`);
  for (const page of [ann, bob]) {
    await sees(page, "Ann", { coins: 102, digs: 3, gold: undefined });
  }
  assert.deepEqual(await bob.evaluate(() => client.send("rest")), { ok: true, result: null });
  await dig(bob);
  await sees(ann, "Bob", { coins: 105, digs: 2 });
  assert.equal(await ann.evaluate(() => client.avatar.fields.name), "Ann");
  assert.equal((await ids(bob)).length, 3);
  assert.deepEqual([...ann.errors, ...bob.errors], []);
});
