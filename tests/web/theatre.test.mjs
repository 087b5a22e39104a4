// Recorded sessions, watched in their games' own pages through the bar of `replay --serve`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeGame, meadow, run, serve } from "../cli/program.mjs";
import { newData, runJson } from "../cli/saved.mjs";
import { record, screen } from "../cli/theatre.mjs";
import { launch, open } from "./browser.mjs";

async function watch(browser, server) {
  const page = await open(browser, server.url, { viewport: { width: 900, height: 420 } });
  await page.waitForSelector("#game[src]");
  const game = await (await page.$("#game")).contentFrame();
  await game.waitForURL(new URL("/", server.url).href);
  return { page, game };
}

async function goTo(page, server, tick) {
  await page.fill("#tick", String(tick));
  await page.press("#tick", "Enter");
  await server.reaches((state) => state.tick === tick);
}

/** Lets some of the server's ticks reach the page. */
async function wait(game, ticks) {
  const from = await game.evaluate(() => client.tick);
  await game.waitForFunction((until) => client.tick >= until, from + ticks);
}

test("meadow", async (t) => {
  const data = await record(meadow, "--ticks=2000", "--bots=6");
  await runJson(meadow, "--data", data, "--ticks=1000", "--bots=6"); // from a second snapshot
  const browser = await launch(t);
  const server = await screen(t, data);
  const { page, game } = await watch(browser, server);
  await game.evaluate(async () => {
    Object.assign(window, (await import("/main.js")).meadow);
    window.facts = (entity, { x, y }) => JSON.stringify([entity.kind, x, y]);
    window.held = () => [...client.entities.values()].map((e) => facts(e, e.newestPose())).sort();
  });

  /** The page must come to hold what the player could see, by the dump of the tick shown. */
  async function holdsTheRecording() {
    const { tick, followed } = await server.reaches();
    const dump = await run(["replay", data, `--until=${tick}`, "--dump"]);
    const { entities, players } = JSON.parse(dump.stdout);
    const { avatar } = players.find(({ id }) => id === followed);
    const hero = entities.find(({ id }) => id === avatar);
    const within = (radius) =>
      entities
        .filter((e) => e.plane === hero.plane && Math.hypot(e.x - hero.x, e.y - hero.y) <= radius)
        .map(({ kind, x, y }) => JSON.stringify([kind, x, y]));
    await game.waitForFunction(
      ({ must, may, hero }) => {
        const all = held();
        const drawn = client.avatar?.pose();
        return (
          must.every((fact) => all.includes(fact)) &&
          all.every((fact) => may.includes(fact)) &&
          client.avatar.fields.name === hero.fields.name &&
          Math.hypot(drawn.x - hero.x, drawn.y - hero.y) < 0.001
        );
      },
      { must: within(25.99), may: within(26 * 1.1 + 0.01), hero },
    );
    assert.equal(await game.textContent("#wood"), String(hero.fields.bag.wood ?? 0));
    return tick;
  }

  await t.test("before anyone has joined, it looks from the origin", async () => {
    await game.waitForFunction(() => held().includes('["campfire",0,0]'));
    assert.equal(await game.evaluate(() => client.avatar), null);
  });

  await t.test("it plays, and a pause stops every walk where it was", async () => {
    await page.click("#play");
    await server.reaches((state) => state.tick > 20);
    await page.click("#play");
    await server.reaches((state) => !state.playing);
    await holdsTheRecording();
    const paused = await game.evaluate(() => held());
    const walks = () => [...client.entities.values()].filter((e) => e.progress() < 1).length;
    await wait(game, 20);
    assert.ok((await game.evaluate(walks)) > 0, "nothing was in mid-walk");
    assert.deepEqual(await game.evaluate(() => held()), paused);
  });

  await t.test("at speed, up to 16 ticks pass for each of the page's", async () => {
    await page.selectOption("#speed", "16");
    const before = await server.reaches((state) => state.speed === 16);
    const started = await game.evaluate(() => client.tick);
    await server.ask("play");
    await server.reaches((state) => state.tick > before.tick + 300);
    await server.ask("pause");
    const shown = async () => (await game.evaluate(() => client.tick)) - started;
    assert.ok((await shown()) < 300);
    const ticks = (await holdsTheRecording()) - before.tick;
    assert.ok(ticks <= 16 * (await shown()));
  });

  await t.test("it seeks forwards and backwards, and steps", async () => {
    await page.locator("#slider").fill("2500");
    await server.reaches((state) => state.tick === 2500);
    assert.equal(await holdsTheRecording(), 2500);
    await goTo(page, server, 700);
    await holdsTheRecording();
    for (const [button, tick] of Object.entries({ "#back": 699, "#on": 700 })) {
      await page.click(button);
      await server.reaches((state) => state.tick === tick);
      await holdsTheRecording();
    }
    await page.getByText("00:35 / 02:30").waitFor();
  });

  await t.test("it follows another player, and refuses commands", async () => {
    await page.selectOption("#follow", "4");
    await server.reaches((state) => state.followed === 4);
    await holdsTheRecording();
    const answer = await game.evaluate(() => client.send("walk", { x: 0, y: 0 }));
    assert.deepEqual(answer, { ok: false, reason: "this is a replay, which can only be watched" });
  });

  assert.equal(await game.evaluate(() => client.stats.mismatches), 0);
  assert.ok(await page.isHidden("#notice"));
  assert.deepEqual(page.errors, []);
});

const vault = (field) => `
  tellus.game { tick_rate = 40 }
  tellus.kind("miser", { name = tellus.string(64), ${field} = tellus.int(0, 99, { visible = "owner" }) })
  tellus.event("whisper", { amount = tellus.int(0, 99) })
  tellus.on("join", function(player)
    player.avatar = tellus.spawn("miser", { owner = player, name = player.name })
  end)
  tellus.command("hoard", { amount = tellus.int(0, 99) }, function(player, args)
    player.avatar.${field} = args.amount
    tellus.emit("whisper", args, { to = player })
    return tellus.tick()
  end)
`;

test("two spectators watch a live session across a change of schema", async (t) => {
  const markup = '<img src=x onerror=alert(1)> "\\';
  const index = fs.readFileSync(new URL("workshop/public/index.html", import.meta.url));
  const folder = makeGame(vault("gold"), { "public/index.html": index });
  const data = newData();
  const browser = await launch(t);

  const live = await serve(t, folder, ["--data", data]);
  const players = await open(browser, live.url);
  await players.evaluate(async (name) => {
    window.clients = [await join(name), await join("Bob")];
  }, markup);
  const hoard = (who, amount) =>
    players.evaluate(
      async ([who, amount]) => (await clients[who].send("hoard", { amount })).result,
      [who, amount],
    );
  const rich = await hoard(0, 7);
  await hoard(1, 8);
  fs.writeFileSync(path.join(folder, "main.lua"), vault("gems"));
  live.child.kill("SIGHUP");
  await players.waitForFunction(() => clients[0].avatar?.fields.gems === 0);
  await hoard(0, 9);
  await live.stop();
  await players.close();

  const server = await screen(t, data, `--until=${rich - 1}`);
  const spectators = [await watch(browser, server), await watch(browser, server)];
  const allSee = (look) => Promise.all(spectators.map(({ game }) => game.waitForFunction(look)));
  for (const { game } of spectators) {
    await game.waitForFunction(() => window.join);
    await game.evaluate(async () => {
      window.client = await join("spectator");
    });
  }
  await allSee(() => client.avatar.fields.gold === 0);
  await server.obeys("step/1");
  await allSee(() => client.avatar.fields.gold === 7 && client.heard.length === 1);
  await server.ask("play");
  await allSee(() => client.avatar?.fields.gems === 9 && client.heard.length === 2);
  await server.obeys(`seek/${rich}`);
  await allSee(() => client.avatar?.fields.gold === 7);

  for (const { page, game } of spectators) {
    assert.deepEqual(
      await game.evaluate(() => client.heard.map(({ args }) => args.amount)),
      [7, 9],
    );
    assert.equal(await game.evaluate(() => find(client, "Bob").fields.gold ?? null), null);
    assert.equal(await page.textContent("#follow [value='1']"), `1: ${markup}`);
    assert.equal(await page.locator("img").count(), 0);
    assert.deepEqual(page.errors, []);
  }
});
