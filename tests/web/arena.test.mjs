// The arena's page, as it is played over a slow link.
import assert from "node:assert/strict";
import { test } from "node:test";
import { appended, arena, arenaWith, NO_ROBOTS } from "../cli/arena.mjs";
import { serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

// In the page, before it loads.
function equip() {
  const nextFrame = requestAnimationFrame;
  window.requestAnimationFrame = (draw) =>
    window.dozing ? setTimeout(() => nextFrame(draw), 200) : nextFrame(draw);
  window.sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
  window.until = async (look) => {
    const deadline = performance.now() + 60_000;
    while (!look()) {
      if (performance.now() > deadline) throw new Error(`still not ${look}`);
      await sleep(20);
    }
    return look();
  };
  window.drawn = () => arena.scene.places.get(arena.game.fighter(arena.game.hero.fields.fighter));
}

async function visit(browser, server, name) {
  const context = await browser.newContext({ viewport: { width: 520, height: 420 } });
  await context.addInitScript(equip);
  const page = await open(context, `${server.url}?name=${encodeURIComponent(name)}`);
  await page.evaluate(async () => {
    window.arena = (await import("/main.js")).arena;
    window.client = arena.client;
    window.heard = [];
    client.on("event", (event) => heard.push(event));
    await until(() => client.predicting && arena.game.hero && drawn());
  });
  return page;
}

/** Sets the slider, and walks into a wall until the client has measured the new round trip. */
async function slowDown(page) {
  await page.fill("#rtt", "200");
  await page.keyboard.down("w");
  await page.evaluate(() => until(() => client.stats.lead > 0.19 && drawn().y < 1.41));
  await page.evaluate(() => sleep(1000));
  await page.keyboard.up("w");
}

/** How far the hero has moved in the first frame that is drawn after a key goes down, and when. */
async function firstFrameAfter(page, key) {
  await page.evaluate(async () => {
    for (let x; x !== drawn().x; await sleep(600)) x = drawn().x;
    window.first = new Promise((resolve) => {
      const measure = () => {
        const [from, pressed] = [drawn().x, performance.now()];
        requestAnimationFrame(() =>
          resolve({ moved: drawn().x - from, after: performance.now() - pressed, from }),
        );
      };
      addEventListener("keydown", measure, { once: true, capture: true });
    });
  });
  await page.keyboard.down(key);
  const first = await page.evaluate(() => first);
  await page.evaluate((from) => until(() => Math.abs(drawn().x - from) > 0.1), first.from);
  await page.keyboard.up(key);
  return first;
}

// In the page. Takes the haste and the power, and then presses keys at random.
async function playForAMinute() {
  let seed = 7;
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  let held = [];
  const hold = (...codes) => {
    const press = (type) => (code) => dispatchEvent(new KeyboardEvent(type, { code }));
    codes.filter((code) => !held.includes(code)).forEach(press("keydown"));
    held.filter((code) => !codes.includes(code)).forEach(press("keyup"));
    held = codes;
  };
  const mouse = (type) => {
    const at = { clientX: random(260), clientY: random(340), bubbles: true };
    document.querySelector("canvas").dispatchEvent(new MouseEvent(type, at));
  };
  const place = () => ({ ...client.avatar.newestPose() });
  const walkTo = (x, y) =>
    until(() => {
      const [dx, dy] = [x - place().x, y - place().y];
      hold(dx > 0.4 && "KeyD", dx < -0.4 && "KeyA", dy > 0.4 && "KeyS", dy < -0.4 && "KeyW");
      return Math.hypot(dx, dy) < 0.6;
    });

  const end = performance.now() + 60_000;
  await walkTo(13, 3.2);
  await walkTo(16.5, 4.5);
  await walkTo(16.5, 10.5);
  let bumps = 0;
  while (performance.now() < end) {
    const way = [["KeyA", "KeyD"][random(3)], ["KeyW", "KeyS"][random(3)]];
    hold(...way, ["KeyQ", "KeyE", "KeyF"][random(6)]);
    mouse(random(2) ? "mousedown" : "mouseup");
    await sleep(200 + random(600));
    const from = place();
    mouse("mousemove");
    await sleep(100);
    bumps += Number(Boolean((way[0] && place().x === from.x) || (way[1] && place().y === from.y)));
  }
  hold();
  mouse("mouseup");
  await client.send("describe");
  const deeds = heard.map(({ args }) => args.skill ?? args.buff);
  return { bumps, deeds, ...client.stats };
}

test("a minute of undisturbed play at 200 ms has no corrections", async (t) => {
  const page = await visit(await launch(t), await serve(t, arenaWith(NO_ROBOTS)), "Ann");
  await page.evaluate("window.dozing = true");
  await slowDown(page);
  const { bumps, deeds, predictions, corrections, mismatches, lead } =
    await page.evaluate(playForAMinute);
  t.diagnostic(`${predictions} predictions, ${deeds.length} events, ${bumps} bumps, lead ${lead}`);
  assert.deepEqual({ corrections, mismatches }, { corrections: 0, mismatches: 0 });
  assert.deepEqual([...new Set(deeds)].filter((deed) => deed !== "shield").sort(), [
    "bolt",
    "haste",
    "nova",
    "power",
    "shot",
    "stealth",
  ]);
  assert.ok(predictions > 1000 && deeds.length > 60 && bumps >= 5 && lead > 0.19);
  assert.deepEqual(page.errors, []);
});

// What no client can foresee.
const MEDDLING = appended(`
  tellus.command("shove", {}, function(player) player.avatar.y = player.avatar.y + 1.5 end)
  tellus.command("jam", {}, function(player) player.avatar.ready.nova = tellus.tick() + 9000 end)
  tellus.command("locate", {}, function(player) return { player.avatar.x, player.avatar.y } end)
  tellus.command("corner", {}, function(player)
    for _, hero in ipairs(tellus.all("hero")) do
      hero.x, hero.y, hero.buffs = 14, 8.5, {}
      if hero ~= player.avatar then hero.x, hero.health = 18, 20 end
    end
  end)
`);

test("at 200 ms", async (t) => {
  const [browser, server] = [await launch(t), await serve(t, arenaWith(NO_ROBOTS, MEDDLING))];
  const page = await visit(browser, server, "Ann");
  await slowDown(page);

  await t.test("the hero moves on the next drawn frame after a key press", async () => {
    assert.ok((await firstFrameAfter(page, "d")).moved > 0);
    assert.ok((await firstFrameAfter(page, "a")).moved < 0);
  });

  await t.test("and does not with prediction switched off", async () => {
    await page.uncheck("#predict");
    let first;
    do {
      first = await firstFrameAfter(page, "d");
    } while (first.after >= 200); // a frame that took a whole round trip shows nothing
    assert.equal(first.moved, 0);
    await page.check("#predict");
  });

  await t.test("a forced misprediction converges", async () => {
    await page.keyboard.down("d");
    const [before, { y }] = await page.evaluate(async () => {
      const start = [client.stats.corrections, drawn()];
      await client.send("shove");
      return start;
    });
    await page.keyboard.up("d");
    const { result } = await page.evaluate(() => client.send("locate"));
    assert.ok(Math.abs(result[1] - y - 1.5) < 0.001);
    await page.evaluate(
      ([x, y]) => until(() => Math.hypot(drawn().x - x, drawn().y - y) < 0.001),
      result,
    );
    assert.ok((await page.evaluate(() => client.stats.corrections)) > before);
  });

  await t.test("a bolt is there at once, and stays one thing with one event", async () => {
    const story = await page.evaluate(async () => {
      const story = [];
      for (const name of ["enter", "leave"]) client.on(name, ({ kind }) => story.push(name + kind));
      client.on("event", ({ name }) => story.push(name));
      story.length = 0; // of those that were there already
      await client.send("cast", { skill: "bolt", aim: 45 });
      story.push("answer");
      await until(() => story.includes("leavebolt"));
      return story;
    });
    assert.deepEqual(story, ["enterbolt", "cast_result", "answer", "leavebolt"]);
  });

  await t.test("casts that a stall holds up are late, but no correction", async () => {
    const outcome = await page.evaluate(async () => {
      await until(() => arena.game.cooldownLeft(client.avatar, "bolt", performance.now()) === 0);
      const before = client.stats.corrections;
      const casts = ["stealth", "bolt"].map((skill) => client.send("cast", { skill, aim: 45 }));
      await sleep(0);
      for (const end = performance.now() + 250; performance.now() < end; );
      const answers = await Promise.all(casts);
      await client.send("locate");
      return [...answers.map(({ ok }) => ok), client.stats.corrections - before];
    });
    assert.deepEqual(outcome, [true, true, 0]);
  });

  await t.test("a cast that the server refuses is taken back, with its reason", async () => {
    const outcome = await page.evaluate(async () => {
      client.send("jam");
      const answer = client.send("cast", { skill: "nova", aim: 0 });
      await null;
      const guessed = arena.game.cooldownLeft(client.avatar, "nova", performance.now());
      const { reason } = await answer;
      await until(() => arena.game.cooldownLeft(client.avatar, "nova", performance.now()) > 100);
      return [Math.round(guessed), reason];
    });
    assert.deepEqual(outcome, [5, "Not ready yet."]);
  });

  await t.test("a click kills, and the name stays text in the feed and on the board", async () => {
    const name = "<img src=x>";
    const victim = await visit(browser, server, name);
    const aim = await page.evaluate(async () => {
      await client.send("corner");
      await sleep(1000); // so that even the oldest moment that a shot can claim is after it
      const [zero, one] = [0, 1].map((x) => arena.scene.placeAt({ x, y: 0 }));
      return [(25 - zero.x) / (one.x - zero.x), (8.5 - zero.y) / (one.x - zero.x)];
    });
    await page.mouse.click(...aim);
    assert.equal(await victim.locator("#feed li").textContent(), `Annshot${name}`);
    await page.locator("#scores tr", { hasText: `${name}01` }).waitFor();
    assert.equal(await page.locator("img").count(), 0);
    await victim.evaluate(() => until(() => arena.game.hero?.fields.health === 100));
    assert.deepEqual(victim.errors, []);
  });
  assert.deepEqual(page.errors, []);
});

test("a newcomer finds a fight, and sees what it costs, whatever is lost", async (t) => {
  const page = await visit(await launch(t), await serve(t, arena), "Ann");
  await page.fill("#loss", "20");
  await page.evaluate(() => until(() => heard.some(({ name }) => name === "damage")));
  assert.equal(await page.locator("#scores tr").count(), 5);
  await page.locator("#bytes", { hasText: /^[1-9]/ }).waitFor(); // a rate takes two samples
  assert.match(await page.textContent("#bytes"), /^[1-9]\d+ bytes\/s$/);
  assert.equal(await page.evaluate(() => client.stats.mismatches), 0);
  assert.deepEqual(page.errors, []);
});
