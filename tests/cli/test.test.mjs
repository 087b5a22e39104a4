// tellus test: a game's own tests.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { assertComplaint, makeGame, makeMeadow, meadow, run, YARD } from "./program.mjs";

const GAME = `${YARD}
  tellus.event("rang", { notes = tellus.list(tellus.int(0, 9), 4) })
  tellus.command("ring", { to = tellus.enum { "me", "near", "all" } }, function(player, args)
    local audiences = { me = { to = player }, near = { near = player.avatar }, all = { to = "all" } }
    tellus.emit("rang", { notes = { 1, 2 } }, audiences[args.to])
  end)
  tellus.command("break", {}, function() error("snapped") end)
  tellus.command("spin", {}, function() while true do end end)
  tellus.command("call", {}, function() lent() end)
`;

const asCase = (body, i) => `tellus.test("case \\"${i}\\"", function(t) ${body} end)`;

function firstExample(name) {
  const page = fs.readFileSync(new URL(`../../docs/${name}`, import.meta.url), "utf8");
  return page.split("```lua\n")[1].split("```")[0];
}

/** Each body becomes a test, on a line of its own. */
async function runBodies(bodies) {
  const game = makeGame(GAME, { "tests/é b.lua": `\ufeff${bodies.map(asCase).join("\r\n")}` });
  const { status, stdout } = await run(["test", game, "--json", "--budget=200000"]);
  return { status, ...JSON.parse(stdout) };
}

test("meadow's tests pass, and so does the example in the docs", async () => {
  const { status, stdout, stderr } = await run(["test", meadow]);
  assert.equal(stderr, "");
  assert.match(stdout, /^(ok {4}tests\/\w+\.lua: .+\n){5,}\d+ passed\n$/);
  assert.equal(status, 0);

  const files = { "tests/docs.lua": firstExample("testing.md") };
  const docs = await run(["test", makeMeadow("", files)]);
  assert.match(docs.stdout, /\n1 passed\n$/);
});

test("each case has a fresh world, with time, players and audiences", async () => {
  const fresh = "t.equal({ #tellus.all(), tellus.tick() }, { 0, 0 }) assert(not seen) seen = 1";
  const report = await runBodies([
    `${fresh} t.join() t.step() t.step(2) t.wait(1) t.equal(tellus.tick(), 43)`,
    fresh,
    `local a, b, c = t.join(), t.join(), t.join() b.avatar.x = 100 c.avatar.x = 100.01
     for _, to in ipairs { "me", "near", "all" } do assert(t.send(a, "ring", { to = to })) end
     t.equal({ #t.events(a), #t.events(b), #t.events(a) }, { 3, 2, 0 })
     t.equal(t.events(c), { { name = "rang", args = { notes = { 1, 2 } } } })`,
    "tellus.data.a = { b = { 1 } } t.step() t.equal(tellus.data, { a = { b = { 1 } } })",
  ]);
  assert.deepEqual(report.tests[0], { file: "tests/é b.lua", name: 'case "0"', ok: true });
  assert.deepEqual([report.status, report.passed], [0, 4], JSON.stringify(report));
});

test("a player returns as itself, unless it is banned", async () => {
  const game = `tellus.kind("pet", {}) tellus.kind("job", { priority = tellus.int(0, 99) })
    tellus.on("join", function(player) player.data.visits = (player.data.visits or 0) + 1 end)
    tellus.command("quit", {}, function(player) player:kick("bye") return 7 end)
    tellus.command("feint", {}, function(player) player:ban() tellus.refuse("no") end)`;
  const fails = (call, message) =>
    `do local ok, why = pcall(function() ${call} end)
     assert(not ok and why:find([[${message}]], 1, true), why) end`;
  const bodies = [
    `local a = t.join("Ann") local id, data, pet = a.id, a.data, tellus.spawn("pet", { owner = a })
     a.avatar = pet a.view_radius = 5 t.leave(a) t.step()
     t.equal({ a.id, data.visits, pet.owner == nil, t.kicked(a) }, { id, 1, true })
     ${fails("return a.name", "has left")}
     assert(t.rejoin(a) == a and a.data == data and a.avatar == pet and pet.owner == a)
     t.equal({ a.name, a.view_radius, data.visits, a.account }, { "Ann", 5, 2 })
     ${fails("t.rejoin(a)", "present already")}`,
    `local a = t.join("Ann", math.maxinteger) t.equal(a.account, math.maxinteger) t.leave(a)
     assert(t.join("Anna", math.maxinteger) == a and t.join() ~= a) t.equal(a.name, "Anna")
     ${fails("t.join('x', 0)", "an account is an integer above zero")}`,
    `local a = t.join() t.equal({ t.send(a, "quit") }, { true, 7 }) t.equal(t.kicked(a), "kicked: bye")
     ${fails("a:kick()", "has left")}
     assert(t.rejoin(a)) t.send(a, "feint") t.equal(t.kicked(a), nil)
     a:kick() t.equal({ t.send(a, "quit") }, { false, "the player has been kicked" })
     t.equal(t.kicked(a), "kicked")`,
    `local a = t.join() a:ban("spam", 2) t.wait(1.9) t.equal(t.kicked(a), "banned: spam")
     t.equal({ t.rejoin(a) }, { nil, "banned: spam" }) t.wait(0.1) assert(t.rejoin(a))
     t.leave(a) tellus.ban(a.id) t.wait(9) t.equal({ t.rejoin(a) }, { nil, "banned" })
     tellus.unban(a.id) assert(t.rejoin(a)) t.step() t.equal(a.data.visits, 3)`,
    `local a = t.join()
     ${fails("a:kick(('x'):rep(128))", "at most 127 bytes")}
     ${fails("a:ban(60)", "the reason")}
     ${fails("a:ban('x', 0)", "more than zero seconds")}
     ${fails("a.kick('x')", "the self of player:kick")}
     ${fails("tellus.ban(a)", "a player's id")}
     ${fails("tellus.unban(99)", "player 99 is not present")} t.equal(t.kicked(a), nil)`,
    `local pet = tellus.spawn("pet") t.equal(pet:priority(), 0) pet:prioritise(-4)
     ${fails("pet:prioritise(5)", "from -4 to 4")}
     ${fails("pet:prioritise(0.5)", "a whole number")}
     ${fails("pet:priority(1)", "only reads")}
     t.equal({ pet:priority(), tellus.spawn("job", { priority = 50 }).priority }, { -4, 50 })`,
  ];
  const files = { "tests/players.lua": bodies.map(asCase).join("\n") };
  const { stdout } = await run(["test", makeGame(game, files)]);
  assert.match(stdout, /\n6 passed\n$/);
});

test("a command's result reaches the test, and one that cannot be sent is named", async () => {
  const game = `tellus.kind("box", { items = tellus.list(tellus.int(0, 9), 4) })
    tellus.command("ask", { n = tellus.int(0, 9) }, function(_, args) return answer(args) end)`;
  const results = [
    ["nil", "nil"],
    ["false", "false"],
    ["args", "{ n = 7 }"],
    ['{ 1.5, "é", { [0.5] = {}, a = 1 << 53 } }', '{ 1.5, "é", { [0.5] = {}, a = 1 << 53 } }'],
    ["{ box, box.items, box.data, gone }", "{ box, { 3 }, { a = { 1 } }, false }"],
    ["nest(16)", "nest(16)"],
    ['("x"):rep(65520)', '("x"):rep(65520)'],
  ];
  const mistakes = [
    ["{ a = { 1, print } }", " at .a[2]: a function cannot be sent"],
    ["{ n = 0 / 0 }", " at .n: NaN cannot be sent"],
    ["math.huge", ": an infinite number"],
    ["math.maxinteger", ": an integer beyond 2^53"],
    ['"\\xff"', ": a string must be UTF-8"],
    ["loop", " at [1]: a table that contains itself"],
    ["{ [box] = 1 }", ": a key is a number or a string"],
    ["setmetatable({}, {})", ": a table with a metatable"],
    ["box.step", ": only numbers, strings"],
    ["nest(17)", ` at ${"[1]".repeat(16)}: tables nest at most 16 deep`],
    ['("x"):rep(65521)', ": it is over 65536 bytes"],
    ['{ ("x"):rep(5000):byte(1, -1) }', ": it is over 65536 bytes"],
    ['nil, "too far"', ": it is one value: to refuse, call tellus.refuse"],
  ];
  const asking = ([given, expected], i) =>
    asCase(
      `local box, gone = tellus.spawn("box", { items = { 3 }, data = { a = { 1 } } }), tellus.spawn("box")
       local loop = {} loop[1] = loop gone:remove()
       local function nest(n) return n > 0 and { nest(n - 1) } or 0 end
       function answer(args) return ${given} end
       t.equal({ t.send(t.join(), "ask", { n = 7 }) }, { true, ${i < results.length ? expected : ""} })`,
      i,
    );
  const files = { "tests/a.lua": [...results, ...mistakes].map(asking).join("\n") };
  const report = JSON.parse((await run(["test", makeGame(game, files), "--json"])).stdout);
  assert.equal(report.passed, results.length, JSON.stringify(report));
  for (const [i, [, words]] of mistakes.entries()) {
    const { failure } = report.tests[results.length + i];
    assert.ok(failure.includes(`main.lua:2: the result of 'ask'${words}`), failure);
  }
});

test("the example of steps in the docs does what it says", async () => {
  const body = `local ann = t.join()
    t.equal({ t.send(ann, "walk", { x = 0, y = 8 }) }, { true, 2 })
    t.wait(1)
    t.equal({ ann.avatar.y, ann.avatar.facing, (t.send(ann, "light")) }, { 4, 90, false })
    t.wait(1)
    assert(t.send(ann, "light"))
    assert(t.send(ann, "walk", { x = 1, y = 1 }))
    t.equal(ann.avatar.step.lit, true)
    t.equal(ann.avatar.step, ann.avatar.animation:step())`;
  const game = makeGame(firstExample("steps.md"), { "tests/a.lua": asCase(body) });
  assert.match((await run(["test", game])).stdout, /\n1 passed\n$/);
});

test("a failure names its file, its line and its cause, and the rest still run", async () => {
  const mistakes = [
    ['t.equal(1, "1")', /expected "1", but got 1$/],
    ["t.equal({ { a = 1 } }, { { a = 2 } })", /expected 2 at \[1\]\.a, but got 1$/],
    ["t.equal({ 1, 2 }, { 1 })", /expected nil at \[2\], but got 2$/],
    ["t.equal(nil)", /takes two values/],
    ["local a, b = {}, {} a[1], b[1] = a, b t.equal(a, b)", /at most 40 deep/],
    ["t.near(1, 2, 0.5)", /expected 2 to within 0.5, but got 1$/],
    ["assert(false)", /assertion failed/],
    ["t.stpe()", /did you mean 'step'/],
    ['t.send(t.join(), "fel")', /no command 'fel' \(did you mean 'feel'/],
    ['t.send(t.join(), "feel", { mood = -1 })', /mood/],
    ['t.send(t.join(), "break")', /a handler failed: .*main\.lua:\d+: snapped/],
    ['t.send(t.join(), "spin")', /a handler failed: .*ran past the budget/],
    ['lent = t.step t.send(t.join(), "call")', /only a test can do this/],
    ["local a = t.join() t.leave(a) t.events(a)", /has left/],
    ["while true do end", /ran past the budget/],
    ["while true do t.step() end", /ran past the budget/],
    ["t.wait(math.huge)", /may wait 2000 ticks/],
    ["t.wait(-1)", /negative/],
    ["local a = {} tellus.data.a = a a.x = 1 t.step()", /this line copied a table/],
    ["local a = {} tellus.data.a = a a.x = 1", /this line copied a table/],
    ['tellus.test("inner", print)', /top level/],
  ];
  const caught = 'pcall(t.send, t.join(), "break")';
  const report = await runBodies([...mistakes.map(([body]) => body), caught, "t.step()"]);
  for (const [i, [, pattern]] of mistakes.entries()) {
    assert.match(report.tests[i].failure, new RegExp(`tests/é b\\.lua:${i + 1}: `));
    assert.match(report.tests[i].failure, pattern);
  }
  assert.match(report.tests.at(-2).failure, /snapped/);
  assert.deepEqual([report.status, report.passed, report.failed], [1, 1, mistakes.length + 1]);
});

test("no tests, an empty or broken file, and a broken game are failures", async () => {
  assertComplaint(await run(["test", makeGame()]), 1, /there are no tests/);
  const files = { "tests/a.lua": "", "tests/b.lua": "\nend", "tests/c.lua": asCase("t.step()") };
  const mixed = await run(["test", makeGame(YARD, files)]);
  assertComplaint(mixed, 1, /2 failed, 1 passed/);
  assert.match(mixed.stdout, /a\.lua has no tests.*b\.lua:2: /s);
  assertComplaint(await run(["test", makeGame("oops(", files)]), 1, /main\.lua:1: /);
});
