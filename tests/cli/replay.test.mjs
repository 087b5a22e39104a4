// tellus replay, on worlds that run and serve have kept.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  assertComplaint,
  makeFolder,
  makeGame,
  played,
  run,
  serve,
  startBots,
} from "./program.mjs";

const BAZAAR = fs.readFileSync(new URL("bazaar/main.lua", import.meta.url), "utf8");
const REVISED = BAZAAR.replace("\nlocal revised = false", "\nlocal revised = true");

const newFolder = () => path.join(makeFolder({}), "world");

async function json(args, expectedStatus = 0) {
  const { status, stdout, stderr } = await run([...args, "--json"]);
  assert.equal(status, expectedStatus, stderr);
  return JSON.parse(stdout);
}

const keep = (data, game, ticks, ...args) =>
  json(["run", game, `--data=${data}`, `--ticks=${ticks}`, "--budget=30000", ...args]);

async function record(script, ticks, files = {}, bots = 0) {
  const data = newFolder();
  await keep(data, makeGame(script, files), ticks, `--bots=${bots}`);
  return data;
}

const contents = (folder) =>
  fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]);

test("a world is verified across restarts and a migration, and left as it was", async () => {
  const data = newFolder();
  const first = await keep(data, makeGame(BAZAAR), 100, "--bots=6");
  const last = await keep(data, makeGame(REVISED), 150, "--bots=6");
  const before = contents(data);

  const whole = await json(["replay", data]);
  assert.deepEqual([whole.from, whole.tick, whole.hash], [0, 250, last.hash]);
  assert.deepEqual([whole.verified, whole.mismatches, whole.first_mismatch], [true, 0, null]);
  assert.ok(whole.hashes_agreed >= 25);

  for (const from of [[], ["--from=100"]]) {
    const half = await json(["replay", data, "--until=100", ...from]);
    assert.deepEqual([half.tick, half.hash, half.verified], [100, first.hash, true]);
  }
  const late = await json(["replay", data, "--from=170"]);
  assert.deepEqual([late.from, late.hash, late.verified], [100, last.hash, true]);
  assert.ok(late.hashes_agreed < whole.hashes_agreed);

  const { hashes } = await json(["replay", data, "--hashes"]);
  assert.equal(Object.keys(hashes).length, 250);
  assert.deepEqual([hashes[100], hashes[250]], [first.hash, last.hash]);

  const { stdout, stderr } = await run(["replay", data, "--log"]);
  assert.match(stdout, /^from +0\ntick +250\nhash +[0-9a-f]{16}\nverified +yes, by \d+ hashes/);
  assert.match(stderr, /^tick 0: \* run started\n/);
  assert.match(stderr, /^tick 0: \* player 2 joins as bot 2$/m);
  assert.match(stderr, /^tick \d+: .*main.lua:\d+: a mistake/m);
  assert.match(stderr, /^tick 100: \* run stopped\ntick 100: \* run started\n/m);
  assert.match(stderr, /^tick 100: dropped the kind crate/m);
  assert.deepEqual(contents(data), before);
});

test("a tick of an idle world is vouched for by the next hash", async () => {
  const data = await record(BAZAAR, 90);
  const fresh = await json(["run", makeGame(BAZAAR), "--ticks=33"]);
  const { tick, hash, verified } = await json(["replay", data, "--until=33"]);
  assert.deepEqual([tick, hash, verified], [33, fresh.hash, true]);

  const nothing = await json(["replay", data, "--from=90"]);
  assert.deepEqual([nothing.tick, nothing.hashes_agreed, nothing.verified], [90, 0, false]);
});

test("a served session with bots and a hot reload replays, even while it runs", async (t) => {
  const data = newFolder();
  const noKicks = BAZAAR.replace(/command\("offend".*?\nend\)/s, "");
  const game = makeGame(noKicks.replace('"leave", function(player)', '$& print("left")'));
  const main = path.join(game, "main.lua");
  const server = await serve(t, game, [`--data=${data}`, "--budget=30000"]);
  const bots = startBots(server.url, 8, 3);
  await server.logged(/a mistake|past the budget/);
  fs.writeFileSync(main, fs.readFileSync(main, "utf8").replaceAll("= false", "= true"));
  server.child.kill("SIGHUP");
  const [, reloaded] = await server.logged(/reloaded .* after tick (\d+)/);
  assert.ok((await played(bots)).commands_sent > 0);
  await server.until(() => server.stderr.match(/ left$/gm)?.length === 8);
  assert.equal((await json(["replay", data])).verified, true);
  await server.stop();

  const world = await json(["replay", data, "--dump"]);
  assert.equal(world.verified, true);
  assert.ok(world.players.length === 8 && world.players.every(({ present }) => !present));
  assert.ok(world.players.every(({ account }) => BigInt(account) >= 2n ** 63n));

  const { stderr: log } = await run(["replay", data, "--log"]);
  assert.match(log, new RegExp(`^tick ${reloaded}: \\* serve reloaded its scripts$`, "m"));

  const { history } = await json(["replay", data, "--history=1.coins"]);
  assert.deepEqual(
    [history[0].tick, history[0].change, history[0].cause],
    [Number(reloaded), "added", { type: "migration" }],
  );
  const visits = await json(["replay", data, "--history=player:1.present"]);
  assert.deepEqual(
    visits.history.map((change) => [change.new, change.cause.type]),
    [
      [true, "join"],
      [false, "leave"],
    ],
  );
});

test("a mismatch names its tick and the likely cause", async (t) => {
  const data = newFolder();
  const game = makeGame(`
    tellus.game { tick_rate = 100 }
    local count = 0
    tellus.on("tick", function() count = count + 1 tellus.data.count = count end)`);
  const server = await serve(t, game, [`--data=${data}`, "--snapshot-every=1"]);
  await played(startBots(server.url, 1, 2.5));
  await server.stop();

  const whole = await json(["replay", data]);
  assert.equal(whole.verified, true);
  const { status, stdout, stderr } = await run([
    "replay",
    data,
    `--from=${whole.tick - 1}`,
    "--json",
  ]);
  const late = JSON.parse(stdout);
  assert.deepEqual([status, late.verified], [1, false]);
  assert.ok(late.from > 0 && late.first_mismatch > late.from && late.mismatches > 0);
  assert.match(stderr, new RegExp(`does not match the record at tick ${late.first_mismatch};`));
  assert.match(stderr, /state in a Lua variable.*These scripts do/);
});

test("a dump holds everything, whatever the text and the numbers", async () => {
  const data = await record(
    String.raw`
    tellus.game { name = "attic" }
    tellus.kind("box", {
      label = tellus.string(64), mood = tellus.enum { "calm", "wild" }, open = tellus.bool(),
      weight = tellus.fixed(0, 9, { visible = "server" }), next = tellus.entity(),
      marks = tellus.list(tellus.int(-9, 9), 4), slots = tellus.map(tellus.int(0, 9), tellus.bool(), 4),
    })
    tellus.timer("creak", function() end)
    tellus.on("join", function(player) player.data.seen = true end)
    tellus.on("start", function()
      for _ = 1, 100 do tellus.spawn("box", {}) end
      for _, box in ipairs(tellus.all()) do if box.id % 40 ~= 1 then box:remove() end end
      local box = tellus.spawn("box", { x = 0.29, y = -3, facing = 90, plane = "loft",
        label = '"\\\n\27[2J\u{9b}é😀', mood = "wild", weight = 1.1, next = tellus.all()[2],
        marks = { -1, 2 }, slots = { [3] = true } })
      box.data = { bytes = "\255\0", big = math.maxinteger, far = -math.huge, third = 1 / 3, whole = 2.0,
        huge = 1e300, box = box, list = { "a", {} }, mixed = { [0] = 1, [true] = 2 }, cash = { ["$"] = 1 } }
      box:animate { action = "wave" }
      box:show("always")
      box:every(2, "creak", { loud = false })
      tellus.data.motto = "</script>"
      tellus.tiles.create({ '#"', "~." }, { x = -1, size = 0.5, legend = { ["~"] = { cost = 3 } } })
    end)`,
    5,
    {},
    1,
  );
  const { stdout } = await run(["replay", data, "--dump", "--until=3"]);
  assert.doesNotMatch(stdout.replaceAll("\n", ""), /\p{Cc}/u);
  assert.match(stdout, /"whole": 2\.0/);
  const world = JSON.parse(stdout);
  assert.deepEqual([world.game, world.tick, world.verified], ["attic", 3, true]);
  assert.deepEqual(world.world.data, { motto: "</script>" });
  assert.deepEqual(
    world.entities.map(({ id }) => id),
    [1, 41, 81, 101],
  );
  const { steps, ...box } = world.entities[3];
  assert.match(steps.queue.at(-1), /action:wave/);
  assert.deepEqual(box, {
    ...{ id: 101, kind: "box", plane: "loft", x: 0.29, y: -3, z: 0, facing: 90 },
    ...{ owner: null, priority: 0, showing: { all: "always" } },
    data: {
      ...{ bytes: { $bytes: "ff00" }, big: { $integer: "9223372036854775807" } },
      ...{ far: { $number: "-inf" }, third: 1 / 3, whole: 2, huge: 1e300 },
      ...{ box: { $entity: 101 }, list: ["a", {}], cash: { $pairs: [["$", 1]] } },
      mixed: {
        $pairs: [
          [0, 1],
          [true, 2],
        ],
      },
    },
    fields: {
      ...{ label: '"\\\n\x1b[2J\x9bé😀', mood: "wild", open: false, weight: 1.1, next: 41 },
      ...{ marks: [-1, 2], slots: { 3: true } },
    },
  });
  const [{ name, present, data: own }] = world.players;
  assert.deepEqual([name, present, own], ["bot 1", true, { seen: true }]);
  assert.deepEqual(world.timers, [
    { id: 1, name: "creak", entity: 101, due: 40, period: 40, data: { loud: false } },
  ]);
  const legend = [
    { tile: "#", solid: true, opaque: true, cost: 1 },
    { tile: "~", solid: false, opaque: false, cost: 3 },
  ];
  assert.deepEqual(world.planes, [
    { name: "main", tiles: { x: -1, y: 0, size: 0.5, legend, rows: ['#"', "~."] } },
    { name: "loft", tiles: null },
  ]);
});

// At two ticks a second, a bot has a turn before every tick.
const DUEL = `
  tellus.game { tick_rate = 2 }
  tellus.kind("dummy", { health = tellus.int(0, 99, { default = 50, visible = "server" }) })
  local function dummy() return tellus.all("dummy")[1] end
  tellus.on("join", function() tellus.spawn("dummy", { data = { tale = ("long"):rep(99) } }) end)
  tellus.command("hit", { force = tellus.int(0, 99) }, function(_, args)
    dummy().health = dummy().health - args.force
    dummy().data.last = { force = args.force }
    if args.force == 7 then error("too hard") end
    if args.force == 8 then tellus.refuse("no") end
    if args.force == 2 then dummy():after(0.5, "mend") end
  end)
  tellus.timer("mend", function(dummy)
    dummy.health = dummy.health + 10
    dummy:animate { xyz = { x = 4, y = 0 }, duration = 1 }
    tellus.after(1, "rest")
  end)
  tellus.timer("rest", function() dummy().health = 2 end)
  tellus.timer("botch", function() dummy().health = 0 error("botched") end)
  tellus.on("tick", function()
    if tellus.tick() == 3 then dummy().health = 1 tellus.after(0.5, "botch") end
    if tellus.tick() == 6 then dummy():remove() end
  end)`;
const DUELLIST = {
  "bot.lua": `return function(bot)
    if bot.time == 0.5 then for _, force in ipairs { 1, 7, 0, 8, 2 } do bot.send("hit", { force = force }) end end
  end`,
};

async function historyOf(data, where, ...args) {
  const { status, stdout, stderr } = await run(["replay", data, "--history", where, ...args]);
  assert.equal(status, 0, stderr);
  return stdout.split("\n\n")[0].split("\n");
}

test("a history tells each change apart, with its cause, and none that was undone", async () => {
  const data = await record(DUEL, 8, DUELLIST, 1);
  const hit = (force) => `by command hit {"force": ${force}} of player 1 "bot 1"`;
  assert.deepEqual(await historyOf(data, "1.health"), [
    'tick 0: spawned with 50 by the joining of player 1 "bot 1"',
    `tick 2: 50 -> 49 ${hit(1)}`,
    `tick 2: 49 -> 47 ${hit(2)}`,
    `tick 3: 47 -> 57 by timer mend of entity 1, set going at tick 2 ${hit(2)}`,
    "tick 3: 57 -> 1 by the tick handler",
    `tick 5: 1 -> 2 by timer rest, set going at tick 2 ${hit(2)}`,
    "tick 6: removed with 2 by the tick handler",
  ]);
  assert.deepEqual((await historyOf(data, "1.x", "--until=5")).slice(1), [
    "tick 4: 0 -> 2 by a step under way",
    "tick 5: 2 -> 4 by a step under way",
  ]);
  assert.deepEqual((await historyOf(data, '1.data.last["force"]', "--until=5")).slice(1), [
    `tick 2: null -> 1 ${hit(1)}`,
    `tick 2: 1 -> 0 ${hit(0)}`,
    `tick 2: 0 -> 2 ${hit(2)}`,
  ]);
  assert.deepEqual(await historyOf(data, "timer:1"), [
    `tick 2: added with "mend" ${hit(2)}`,
    `tick 3: removed with "mend" by timer mend of entity 1, set going at tick 2 ${hit(2)}`,
  ]);

  const { history } = await json(["replay", data, "--history=1.data"]);
  assert.deepEqual(
    history.map(({ change }) => change),
    ["spawned", "changed", "changed", "changed", "removed"],
  );
  const tale = "long".repeat(99);
  assert.deepEqual(history[1], {
    ...{ tick: 2, change: "changed", old: { tale }, new: { tale, last: { force: 1 } } },
    cause: {
      type: "command",
      name: "hit",
      arguments: { force: 1 },
      player: 1,
      player_name: "bot 1",
    },
  });

  const rested = (await json(["replay", data, "--history=1.health"])).history.at(-2);
  assert.deepEqual(rested.cause, { type: "timer", name: "rest", timer: 2, entity: null });
  assert.deepEqual([rested.origin.tick, rested.origin.cause.arguments], [2, { force: 2 }]);

  const lacking = [
    ["1.helth", /1.helth: that dummy has no 'helth' \(did you mean 'health'\?\)/],
    ["1.mana", /that dummy has no 'mana', only health, data, /],
    ["2.health", /2.health: there was no such entity in the ticks replayed/],
  ];
  for (const [where, pattern] of lacking) {
    assertComplaint(await run(["replay", data, "--history", where]), 1, pattern);
  }
});

test("other scripts are run beside the recorded ones, up to the first difference", async () => {
  const data = await record(DUEL, 8, DUELLIST, 1);
  const beside = (...change) => ["replay", data, "--game", makeGame(DUEL.replace(...change))];

  const harmless = beside(
    'tellus.kind("dummy", {',
    'tellus.kind("aa", {}) tellus.command("aa", {}, print) $& armour = tellus.bool(),',
  );
  assert.match((await run(harmless)).stdout, /^Nothing differs/);
  const same = await json(harmless);
  assert.deepEqual([same.difference, same.tick, same.verified], [null, 8, true]);

  const harder = beside("- args.force", "- 2 * args.force");
  const { difference } = await json(harder, 1);
  const { recorded, other, ...place } = difference;
  assert.deepEqual(place, {
    tick: 2,
    where: "1.health",
    entity: 1,
    kind: "dummy",
    field: "health",
    count: 1,
  });
  assert.deepEqual([recorded.value, other.value], [47, 44]);
  assert.deepEqual(
    other.changes.map((change) => [change.new, change.cause.arguments.force]),
    [
      [48, 1],
      [44, 2],
    ],
  );

  const broken = await run(beside("dummy():remove()", "dummy():remov()"));
  assert.equal(broken.status, 1);
  assert.deepEqual(broken.stdout.split("\n").slice(0, 5), [
    "At tick 6, 1 (dummy) differs.",
    "  recorded  does not exist",
    '    tick 6: removed with "dummy" by the tick handler',
    '  other     "dummy"',
    "    unchanged in this tick",
  ]);
  assert.match(
    broken.stderr,
    /^tick 6: other: .*main.lua:\d+: .*remov.*\ntellus replay: .* tick 6/,
  );

  const begun = await json(beside(/$/, ' tellus.on("start", function() math.random() end)'), 1);
  assert.deepEqual([begun.difference.tick, begun.difference.where], [0, "world.random"]);
  assertComplaint(await run(beside(/$/, " if")), 1, /main.lua:\d+:/);
});

test("a recorded reload is a difference, unless the comparison starts after it", async () => {
  const data = newFolder();
  await keep(data, makeGame(BAZAAR), 60, "--bots=6");
  await keep(data, makeGame(REVISED), 20, "--bots=6");
  await keep(data, makeGame(REVISED), 60, "--bots=6");
  const old = ["replay", data, "--game", makeGame(BAZAAR)];
  assert.equal((await json([...old, "--until=60"])).difference, null);
  assert.equal((await json(old, 1)).difference.tick, 61);
  const revised = await json(["replay", data, "--game", makeGame(REVISED), "--from=80"]);
  assert.deepEqual([revised.difference, revised.tick], [null, 140]);
});

test("a damaged world is replayed to the same end, or else the damage is named", async () => {
  const data = await record(BAZAAR, 200, {}, 6);
  const { hash } = await json(["replay", data]);
  const file = path.join(data, "world.db");
  const whole = fs.readFileSync(file);
  const filled = [...whole.keys()].filter((at) => whole[at] > 127);
  let complaints = 0;
  for (let i = 0; i < 30; i++) {
    const damaged = Buffer.from(whole);
    damaged[filled[Math.floor((i * filled.length) / 30)]] ^= 0x55;
    fs.writeFileSync(file, damaged);
    const result = await run(["replay", data, "--dump"]);
    const report = JSON.parse(result.stdout || "{}");
    if (result.status === 0) {
      assert.deepEqual([report.from, report.hash, report.verified], [0, hash, true]);
    } else {
      assertComplaint(result, 1, /world.db is damaged/);
      assert.ok(!report.verified && (report.tick === 200 || !report.entities));
      complaints++;
    }
    assert.ok(fs.readFileSync(file).equals(damaged));
  }
  assert.ok(complaints > 10);
});

test("a mistake or a missing world gets one line", async () => {
  const data = await record(BAZAAR, 10);
  const mistakes = [
    [[], 2, /DIR is missing/],
    [[data, "--dump", "--hashes"], 2, /only one of/],
    [[data, "--from=5", "--until=4"], 2, /--from is later than --until/],
    ...["hp", "1.", "1..hp", "1.data[x]", '1.data["x', "player.name", "99999999999999999999.x"].map(
      (where) => [[data, "--history", where], 2, /--history: expected an entity's id and a field/],
    ),
    [[data, "--until=11"], 1, /--until 11 is out of range: the folder holds ticks 0 to 10/],
    [[data, "--from=11"], 1, /--from 11 is out of range/],
    [[data, "--game", makeFolder({})], 1, /main.lua/],
    [[path.join(data, "nowhere")], 1, /nowhere/],
    [[makeFolder({})], 1, /no world/],
  ];
  for (const [args, status, pattern] of mistakes) {
    const result = await run(["replay", ...args]);
    assertComplaint(result, status, pattern);
    assert.equal(result.stdout, "");
  }
});
