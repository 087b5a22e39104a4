// What tellus check says of a game that predicts, and inputs under test, run and bots.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { makeGame, meadow, played, run, serve, startBots } from "./program.mjs";

const MAIN = `
  tellus.kind("hero", { luck = tellus.int(0, 9, { visible = "server" }) })
  tellus.on("join", function(player) player.avatar = tellus.spawn("hero", { owner = player }) end)
  SPEED = 1
  require "rules"`;

const sharing = (rules, files = {}) =>
  makeGame(MAIN, { "rules.lua": `tellus.shared()\n${rules}`, "odds.lua": "return {}", ...files });

const predicted = (name, body) =>
  `tellus.command("${name}", {}, function(player) ${body} end, { predict = true })`;

test("check says where each predicted handler stops, which is no failure", async () => {
  const game = sharing(`local odds = require "odds"
    ${predicted("walk", "player.avatar.x = 1")}
    ${predicted("roll", "local _ = player.avatar.luck")}
    ${predicted("bet", "pcall(function() return odds.best end)")}`);
  const { status, stdout, stderr } = await run(["check", game]);
  assert.deepEqual([status, stderr], [0, ""]);
  assert.deepEqual(stdout.split("\n").slice(0, 2), [
    "'bet' stops predicting at rules.lua:5: the unshared file odds.lua",
    "'roll' stops predicting at rules.lua:4: hero.luck",
  ]);
  assert.match(stdout, /luck\nClients predicted \d{3} commands.\nNo problems/);

  const report = JSON.parse((await run(["check", game, "--json"])).stdout);
  assert.deepEqual(report.stops[1], { command: "roll", where: "rules.lua:4: hero.luck" });
  assert.deepEqual([report.stops.length, report.client_failures], [2, 0]);
});

test("check fails a shared file or a handler that works only on the server", async () => {
  const mistakes = [
    [`local _ = SPEED * 2 ${predicted("go", "")}`, /shared files fail on a client: rules.lua:2: /],
    [predicted("go", "local _ = SPEED * 2"), /'go' fails on a client: rules.lua:2: .*'SPEED'/],
  ];
  for (const [rules, pattern] of mistakes) {
    const { status, stderr } = await run(["check", sharing(rules)]);
    assert.equal(status, 1);
    assert.match(stderr, pattern);
  }
});

test("meadow and foundry pass the check, and no guess of theirs stops", async () => {
  for (const game of [meadow, path.join(meadow, "../foundry")]) {
    const { status, stdout, stderr } = await run(["check", game, "--json"]);
    assert.equal(status, 0, stderr);
    const { predictions, stops } = JSON.parse(stdout);
    assert.ok(predictions > 20);
    assert.deepEqual(stops, []);
  }
});

const STRIDE = `
  tellus.command("move", { dx = tellus.int(-1, 1) }, function(player, args)
    player.avatar.x = player.avatar.x + args.dx
    if player.avatar.x == 30 and not tellus.predicting() then print("arrived") end
  end, { predict = true, input = true })`;

test("t.send gives an input one tick", async () => {
  const body = `tellus.test("moves", function(t)
    local ann = t.join()
    assert(t.send(ann, "move", { dx = 1 }) and t.send(ann, "move", { dx = 1 }))
    t.step(5)
    t.equal(ann.avatar.x, 2)
  end)`;
  const { stdout } = await run(["test", sharing(STRIDE, { "tests/move.lua": body })]);
  assert.match(stdout, /\n1 passed\n$/);
});

test("a bot holds an input between its turns, until it lets go", async (t) => {
  const bot = `require "common" return function(bot)
    if bot.avatar and bot.avatar.x < 30 then bot.input("move", { dx = 1 }) else bot.input(nil) end
  end`;
  const game = sharing(STRIDE, { "bot.lua": bot, "common.lua": "tellus.shared()" });
  const { stdout } = await run(["run", game, "--bots=1", "--ticks=1000", "--json"]);
  const { commands, failures } = JSON.parse(stdout);
  assert.ok(commands >= 30 && commands < 100 && failures === 0, stdout);

  const server = await serve(t, game);
  const bots = startBots(server.url, 1, 20);
  await server.logged(/arrived/);
  bots.child.kill("SIGINT");
  assert.equal((await played(bots)).script_failures, 0);
});

test("a bot that sends an input is told to hold it", async () => {
  const game = sharing(STRIDE, { "bot.lua": `return function(bot) bot.send("move", {}) end` });
  const { stderr } = await run(["run", game, "--bots=1", "--ticks=100"]);
  assert.match(stderr, /bot.lua:1: move is an input: use bot.input/);
});
