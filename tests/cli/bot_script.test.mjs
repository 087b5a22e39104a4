// A game's bot.lua, under `tellus run`, `tellus check` and `tellus bots`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { exchange, request } from "./peer.mjs";
import {
  assertComplaint,
  makeFolder,
  makeGame,
  played,
  run,
  serve,
  startBots,
  YARD,
} from "./program.mjs";

const withBot = (body, rules = YARD, top = "") =>
  makeGame(rules, { "bot.lua": `${top} return function(bot)\n${body}\nend` });

const lines = (log) => [...new Set(log.match(/(?<=Z ).*/g))];

async function play(game, ...options) {
  const args = ["run", game, "--json", "--ticks=200", "--bots=1", ...options];
  const { status, stdout, stderr } = await run(args);
  assert.equal(status, 0, stderr);
  return { ...JSON.parse(stdout), stderr };
}

const STAGE = `
  tellus.game { view_radius = 10 }
  tellus.kind("pawn", {
    secret = tellus.int(0, 9, { visible = "server" }),
    purse = tellus.int(0, 9, { visible = "owner", default = 7 }),
    friend = tellus.entity(),
    known = tellus.list(tellus.entity(), 4),
    by_name = tellus.map(tellus.string(9), tellus.entity(), 4),
  })
  tellus.kind("rock", { name = tellus.string(9), marks = tellus.list(tellus.int(0, 9), 4) })
  local function rock(name, x, plane)
    return tellus.spawn("rock", { name = name, x = x, plane = plane, marks = { 4, 2 } })
  end
  tellus.on("join", function(player)
    local far, edge, near, hidden = rock("far", 50), rock("edge", 10), rock("near", -1), rock("hid", 2)
    hidden:show("never")
    rock("beacon", 90):show("always", player)
    rock("lamp", 5):show("always")
    rock("below", 1, "cellar"):show("always")
    tellus.spawn("pawn", { y = 3, friend = near })
    player.avatar = tellus.spawn("pawn", {
      owner = player, friend = hidden, known = { far, edge }, by_name = { a = far, b = near },
    })
  end)
  local rock_type = tellus.entity("rock")
  tellus.command("point", {
    one = rock_type, some = tellus.list(rock_type, 3), n = tellus.int(0, 9),
    named = tellus.map(tellus.string(9), rock_type, 3),
  }, function(_, args) print(args.one.name, args.some[2].name, args.named.z.name, args.n) end)
`;

test("a bot knows just what its player is told, with a replica or without", async (t) => {
  const game = withBot(
    `if not bot.avatar then return end
     local me, other, rocks = bot.avatar, bot.nearest("pawn"), bot.nearby("rock")
     local names = {}
     for i, rock in ipairs(rocks) do names[i] = rock.name end
     print(table.concat(names, ","), #bot.nearby(), #bot.nearby(nil, 3), bot.plane, bot.number)
     assert(bot.avatar.plane == "main")
     print(me.purse, other.purse, me.mine, other.mine, me:distance(other), other.kind, other.y)
     print(me.friend, other.friend == rocks[1], me.known[1], me.known[2].name, me.by_name.a,
       me.by_name.b.name, rocks[1].marks[2], me:distance { x = 3, y = 4 })
     print(select(2, pcall(function() return me.secret end)):match("pawn .*"))
     local lamp = bot.nearest("rock", function(rock) return rock.x > 0 end)
     bot.send("point", { one = lamp, some = { lamp, rocks[3] }, named = { z = rocks[4] }, n = 5 })`,
    STAGE,
  );
  const seen = [
    "near,lamp,edge,beacon 5 2 main 1",
    "7 nil true false 3.0 pawn 3.0",
    "nil true false edge nil near 2 5.0",
    "pawn has no field 'secret' that a player is told",
  ];
  const heard = "lamp edge beacon 5";
  assert.deepEqual(lines((await play(game)).stderr), [...seen, heard]);

  const server = await serve(t, game);
  const bots = startBots(server.url, 1, 200, "--rate=20");
  await server.logged(new RegExp(heard));
  bots.child.kill("SIGINT");
  assert.equal((await played(bots)).scripted, true);
  assert.deepEqual(lines(bots.stderr).slice(-4), seen);
});

test("random numbers and whims follow from the seed, the bot and the time", async () => {
  const body = `print(bot.number, bot.time, math.random(1000), bot.whim(5, LETTERS))`;
  const game = withBot(body, YARD, "local LETTERS = { ('abcdefghijklmnop'):byte(1, -1) }");
  const turns = async (...options) =>
    lines((await play(game, "--ticks=2000", ...options)).stderr).map((line) => line.split(" "));
  const alone = await turns();
  const crowd = await turns("--bots=3");
  const of = (number) => crowd.filter(([who]) => who === number);
  assert.deepEqual(of("1"), alone);
  assert.notDeepEqual(await turns("--seed=2"), alone);
  assert.ok(new Set(alone.map((turn) => turn[2])).size > alone.length / 2);

  const whims = (list) => list.map((turn) => turn[3]).filter((whim, i, all) => whim !== all[i - 1]);
  assert.ok(whims(alone).length >= 7 && whims(alone).length <= 11, "one for each 5 s of 50");
  assert.notDeepEqual(whims(of("2")), whims(alone));
});

test("a mistake in a turn is named with its line, and the world goes on", async () => {
  const mistakes = [
    ["bot.send('fele')", /no command 'fele' \(did you mean 'feel'\?\)/],
    ["bot.send('feel', { mod = 1 })", /feel has no field 'mod' \(did you mean 'mood'\?\)/],
    ["bot.send('feel', { mood = 1001 })", /feel.mood.*1001/],
    ["bot.send('feel', { mood = bot.avatar })", /feel.mood must be a number \(got entity\)/],
    ["bot.send('poke', { at = 3 })", /poke.at must be an entity \(got number\)/],
    ["bot.send('poke', { all = { [2] = bot.avatar } })", /poke.all is a list/],
    ["for _ = 1, 9 do bot.send('feel') end", /may send 8 commands in a turn/],
    ["bot.nearest('pwan')", /no kind 'pwan' \(did you mean 'pawn'\?\)/],
    ["bot.nearest('pawn', 3)", /the test must be a function/],
    ["bot.whim(1, {})", /the choices must be a list of at least one/],
    ["bot.whim(0, { 1 })", /a whim must last/],
    ["print(bot.avtar)", /no bot.avtar \(did you mean 'avatar'\?\)/],
    ["print(bot.avatar.mod)", /no field 'mod' .*\(did you mean 'mood'\?\)/],
    ["bot.avatar.mood = 1", /only with bot.send/],
    ["bot.goal = 1", /remembers nothing/],
    ["kept = kept or bot.avatar print(kept.x)", /kept from another turn/],
    ["tellus.spawn('pawn')", /a bot has no tellus.spawn/],
    ["require 'late'", /at the top level first/],
    ["while true do pcall(print) pcall(function() while true do end end) end", /budget of 9000/],
  ];
  const rules = `${YARD} local pawn = tellus.entity()
    tellus.command("poke", { at = pawn, all = tellus.list(pawn, 2) }, function() end)`;
  for (const [body, pattern] of mistakes) {
    const { stderr, failures, tick } = await play(withBot(body, rules), "--budget=9000");
    assert.match(stderr, new RegExp(`bot.lua:2: .*${pattern.source}`));
    assert.ok(failures > 0 && tick === 200, body);
  }
});

test("a script that cannot be loaded is refused", async () => {
  for (const [script, pattern] of [
    ["return function(", /bot.lua:1: /],
    ["local x = 1", /bot.lua must end with `return function\(bot\)/],
    ["math.random()", /bot.lua:1: .*not at the top level/],
    ["while true do end", /bot.lua:1: ran past the budget/],
  ]) {
    const game = makeGame(YARD, { "bot.lua": script });
    assertComplaint(await run(["check", game, "--budget=9000"]), 1, pattern);
    assert.ok((await play(game, "--invent")).commands > 0);
  }
});

test("state that a bot tries to keep is reported", async (t) => {
  const game = withBot("turns = turns + 1 print('turn')", YARD, "local turns = 0");
  assert.equal((await play(game)).unsaved, 1);
  const checked = await run(["check", game]);
  assert.match(checked.stderr, /the local 'turns' .*bot.lua:1/);
  assert.equal(checked.status, 1);

  const bots = startBots((await serve(t, game)).url, 1, 200, "--rate=20");
  await bots.logged(/the local 'turns'/);
  bots.child.kill("SIGINT");
  assert.equal((await bots.done).status, 1);
});

test("check also invents commands that the script would never send", async () => {
  const game = withBot("", `${YARD} tellus.command("odd", {}, function() error("found") end)`);
  assert.equal((await play(game)).failures, 0);
  assert.match((await run(["check", game])).stderr, /main.lua:\d+: found/);
});

test("bots find the script through a server on loopback, which never serves it", async (t) => {
  const game = makeGame(YARD, {
    "bot.lua": "local mood = require 'mood' return function(bot) bot.send('feel', mood) end",
    "mood.lua": "return { mood = 3 }",
  });
  const server = await serve(t, path.basename(game), [], { cwd: path.dirname(game) });
  const scripted = async (...args) => (await played(startBots(server.url, 2, 0, ...args))).scripted;
  assert.equal(await scripted(), true);
  assert.equal(await scripted("--invent"), false);
  for (const route of ["/bot.lua", "/tellus/bot.lua"]) {
    assert.equal((await request(server.port, route)).status, 404);
  }

  const ask = async (headers) =>
    (await exchange(server.port, `GET /tellus/bots HTTP/1.1\r\n${headers}\r\n\r\n`)).status;
  assert.equal(await ask("Host: localhost"), 200);
  assert.equal(await ask("Host: localhost\r\nX-Forwarded-For: 192.0.2.1"), 404);
  assert.equal(await ask(`Host: 127.0.0.1:${server.port}`), 404);

  fs.rmSync(path.join(game, "bot.lua"));
  assert.equal(await ask("Host: localhost"), 404);
  assert.equal(await scripted(), false);
  assertComplaint(await startBots(server.url, 1, 0, "--game", game).done, 1, /no bot.lua in /);
});

test("--game needs only the script, and its failures fail the run", async (t) => {
  const server = await serve(t);
  const folder = makeFolder({ "bot.lua": "return function() error('oops') end" });
  const bots = startBots(server.url, 2, 200, "--rate=20", "--game", folder);
  await bots.logged(/bot.lua:1: oops/);
  bots.child.kill("SIGINT");
  const { status, stdout, stderr } = await bots.done;
  assert.match(stderr, /turns of bot.lua that failed: [1-9]/);
  assert.ok(status === 1 && JSON.parse(stdout).script_failures > 0);
});
