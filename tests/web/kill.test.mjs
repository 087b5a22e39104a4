// Nothing that a client was told is lost, whatever becomes of its server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeGame, meadow } from "../cli/program.mjs";
import { Phoenix } from "../cli/saved.mjs";
import { launch, open } from "./browser.mjs";

const TRADERS = 5;
const ITEMS = ["wool", "ore", "salt"];
const STOCK = 40;

// Its ledger counts how often each trade has run.
const MARKET = `
  tellus.game { name = "market", tick_rate = 100 }
  local item = tellus.enum { "wool", "ore", "salt" }
  local number = tellus.int(1, 10000000)
  tellus.kind("stall", { name = tellus.string(64), bag = tellus.map(item, tellus.int(0, 999), 3) })

  tellus.on("start", function()
    tellus.data.ledger, tellus.data.stalls = {}, {}
    for i = 1, ${TRADERS} do
      local bag = { wool = ${STOCK}, ore = ${STOCK}, salt = ${STOCK} }
      tellus.data.stalls[i] = tellus.spawn("stall", { name = tostring(i), bag = bag })
    end
  end)
  tellus.on("join", function(player)
    tellus.data.joins = (tellus.data.joins or 0) + 1
    player.avatar = tellus.data.stalls[tonumber(player.name)]
  end)

  tellus.command("trade", { id = number, to = number, item = item, amount = number },
    function(player, args)
      local from, to, item = player.avatar.bag, tellus.data.stalls[args.to].bag, args.item
      if from[item] < args.amount then return tellus.refuse("too few") end
      from[item] = from[item] - args.amount
      to[item] = to[item] + args.amount
      tellus.data.ledger[args.id] = (tellus.data.ledger[args.id] or 0) + 1
    end)

  tellus.command("audit", { count = number }, function(_, args)
    local runs, bags = {}, {}
    for id = 1, args.count do runs[id] = tellus.data.ledger[id] or 0 end
    for i, stall in ipairs(tellus.data.stalls) do bags[i] = stall.bag end
    return { runs = table.concat(runs), bags = bags, joins = tellus.data.joins }
  end)
`;

const index = fs.readFileSync(new URL("workshop/public/index.html", import.meta.url));
const market = makeGame(MARKET, { "public/index.html": index });

function seeded(seed) {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
}

/** Each trader keeps three trades on their way, and notes the answer to each in `trades`. */
async function openMarket(t, url) {
  const page = await open(await launch(t), url);
  await page.evaluate(`window.random = (${seeded})(7)`);
  await page.evaluate(
    async ([count, items]) => {
      Object.assign(window, { trades: [], traders: [], trading: true, loops: [] });
      for (let from = 1; from <= count; from++) {
        traders.push(await join(String(from), { credential: String(from).repeat(32) }));
      }
      const trade = async (client, from) => {
        while (trading) {
          const [id, to, amount] = [trades.length + 1, 1 + random(count), 1 + random(30)];
          const args = { id, to, amount, item: items[random(items.length)] };
          trades.push({ from, ...args });
          trades[id - 1].answer = await client.send("trade", args);
          await new Promise((resolve) => setTimeout(resolve, random(12)));
        }
      };
      for (const [at, client] of traders.entries()) {
        loops.push(...[1, 2, 3].map(() => trade(client, at + 1)));
      }
    },
    [TRADERS, ITEMS],
  );
  return page;
}

// Clients wait ever longer for a server that keeps dying, unless the network is said to be back.
const hurry = (page) => page.evaluate(() => dispatchEvent(new Event("online")));

const allAreCutOff = (page) =>
  page.evaluate(() => until(() => traders.every(({ state }) => state !== "connected")));

const allAreBack = (page) =>
  page.evaluate(() => until(() => traders.every(({ state }) => state === "connected")));

/** Every trade ran once if it was acknowledged, and else never. Gives the trades. */
async function audit(page) {
  const { trades, result, mismatches } = await page.evaluate(async () => {
    trading = false;
    await Promise.all(loops);
    const { result } = await traders[0].send("audit", { count: trades.length });
    return { trades, result, mismatches: traders.map(({ stats }) => stats.mismatches) };
  });
  const stock = Object.fromEntries(ITEMS.map((item) => [item, STOCK]));
  const bags = Array.from({ length: TRADERS }, () => ({ ...stock }));
  for (const { id, from, to, item, amount, answer } of trades) {
    assert.doesNotMatch(answer.reason ?? "", /may have run/);
    assert.equal(result.runs[id - 1], answer.ok ? "1" : "0", `${id}: ${JSON.stringify(answer)}`);
    bags[from - 1][item] -= answer.ok ? amount : 0;
    bags[to - 1][item] += answer.ok ? amount : 0;
  }
  assert.deepEqual(result.bags, bags);
  for (const item of ITEMS) {
    const total = result.bags.reduce((sum, bag) => sum + bag[item], 0);
    assert.equal(total, TRADERS * STOCK);
  }
  assert.deepEqual([result.joins, mismatches, page.errors], [TRADERS, bags.map(() => 0), []]);
  return trades;
}

test("after 50 kills, every acknowledged trade is there exactly once", async (t) => {
  const phoenix = new Phoenix(t, market, "--snapshot-every=0.07");
  await phoenix.rise();
  const page = await openMarket(t, phoenix.url);
  const random = seeded(1);
  for (let kill = 0; kill < 50; kill++) {
    if (random(5) > 0) await allAreBack(page); // or else it dies as they come
    await sleep(random(160));
    await phoenix.kill();
    await allAreCutOff(page);
    await phoenix.rise();
    await hurry(page);
  }
  await allAreBack(page);
  const trades = await audit(page);
  const count = (pattern) => trades.filter(({ answer }) => pattern.test(answer.reason)).length;
  const [ran, lost] = [trades.filter(({ answer }) => answer.ok).length, count(/did not run/)];
  t.diagnostic(`${ran} ran, ${count(/too few|refused/)} were refused, and ${lost} never ran`);
  assert.ok(ran > 250 && lost > 0);
  await phoenix.server.stop();
});

test("a server whose disk fills stops, and has told of nothing that it lost", async (t) => {
  const phoenix = new Phoenix(t, market);
  await phoenix.rise();
  const page = await openMarket(t, phoenix.url);
  for (let round = 0; round < 5; round++) {
    await sleep(100);
    execFileSync("prlimit", ["--pid", `${phoenix.server.child.pid}`, "--fsize=4096"]);
    const { status, stderr } = await phoenix.server.done;
    assert.match(stderr, /tellus serve: cannot keep the world: .*(full|large).*\n$/);
    assert.equal(status, 1);
    await allAreCutOff(page);
    await phoenix.rise();
    await hurry(page);
    await allAreBack(page);
  }
  await audit(page);
  await phoenix.server.stop();
});

test("a page of meadow outlasts a kill, with its bag", async (t) => {
  const phoenix = new Phoenix(t, meadow);
  await phoenix.rise();
  const page = await open(await launch(t), phoenix.url, { viewport: { width: 480, height: 620 } });
  const name = await page.evaluate(async () => {
    window.client = (await import("/main.js")).meadow.client;
    const hero = await new Promise((found) => client.on("enter", (e) => e.owned && found(e)));
    const tree = await new Promise((found) =>
      client.on("enter", (e) => e.kind === "tree" && found(e)),
    );
    await client.send("chop", { tree: tree.id });
    return hero.fields.name;
  });
  await page.locator("#wood", { hasText: "3" }).waitFor();
  await phoenix.kill();
  await page.getByText("Reconnecting").waitFor();
  await phoenix.rise();
  await page.waitForFunction(() => client.stats.sessions === 2 && client.avatar);
  const hero = await page.evaluate(() => client.avatar.fields);
  assert.deepEqual([hero.name, hero.bag.wood, await page.textContent("#wood")], [name, 3, "3"]);
  assert.deepEqual([await page.isVisible("#reconnecting"), page.errors], [false, []]);
  await phoenix.server.stop();
});
