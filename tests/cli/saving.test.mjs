// Worlds in folders, under the real program.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ask, eventually, TOKEN } from "./operator.mjs";
import {
  assertComplaint,
  makeFolder,
  makeGame,
  meadow,
  PORCH,
  run,
  serve,
  startBots,
  YARD,
} from "./program.mjs";
import { filesOf, newData, Phoenix, runJson, startCramped } from "./saved.mjs";

const attic = fileURLToPath(new URL("attic", import.meta.url));

const CLOCK = `
  tellus.game { name = "clock", tick_rate = 50 }
  tellus.kind("clock", { hands = tellus.int(0, 1000000) })
  tellus.on("start", function() print("started") tellus.data.clock = tellus.spawn("clock") end)
  tellus.on("tick", function() tellus.data.clock.hands = tellus.data.clock.hands + 1 end)
`;

// Its hands become gears, which turn twice as fast.
const GEARS = `
  tellus.game { name = "clock", tick_rate = 50 }
  tellus.kind("clock", { gears = tellus.int(0, 1000000) })
  tellus.migrate(function(clock, old) clock.gears = old.hands end)
  tellus.on("tick", function()
    tellus.data.clock.gears = tellus.data.clock.gears + 2
    print("gears " .. tellus.data.clock.gears .. " at " .. tellus.tick())
  end)
`;

const rewrite = (game, script) => fs.writeFileSync(path.join(game, "main.lua"), script);

/** Replays what a running server has written so far. */
const replay = (data, ...args) => run(["replay", data, "--json", ...args]);

/** Both commands must refuse the folder, and leave it as it was. */
async function assertRefused(game, data, pattern) {
  const before = filesOf(data);
  assertComplaint(await run(["serve", game, "--port=0", "--data", data]), 1, pattern);
  assertComplaint(await run(["run", game, "--ticks=1", "--data", data]), 1, pattern);
  assert.deepEqual(filesOf(data), before);
}

for (const game of [meadow, attic]) {
  test(`2,000 ticks of ${path.basename(game)} are 1,000, and 1,000 more`, async () => {
    const play = (ticks, ...args) => runJson(game, `--ticks=${ticks}`, "--bots=12", ...args);
    const unsaved = await play(2000);
    assert.deepEqual([unsaved.failures, unsaved.stderr], [0, ""]);
    for (const parts of [[2000], [1000, 1000], [0, 1, 332, 0, 667, 13, 987]]) {
      const data = newData();
      const runs = [];
      for (const ticks of parts) runs.push(await play(ticks, "--data", data));
      const commands = runs.reduce((sum, { commands }) => sum + commands, 0);
      assert.deepEqual({ ...runs.at(-1), commands }, unsaved, `in parts of ${parts}`);
    }
  });
}

test("without --data, serve says that the world will not be kept", async (t) => {
  await (await serve(t)).logged(/the world will not be kept; --data DIR keeps it/);
  assertComplaint(await run(["serve", makeGame(), "--sync"]), 2, /--sync needs --data/);
});

test("serve and run go on with each other's world, which starts once", async (t) => {
  const [game, data] = [makeGame(CLOCK), newData()];
  assert.match((await runJson(game, "--ticks=70", "--data", data)).stderr, /started/);
  const server = await serve(t, game, ["--data", data, "--sync"]);
  await server.logged(/keeping the world in \S+, from tick 70\n/);
  await eventually(async () => (await fetch(`${server.url}readyz`)).ok); // it has ticked
  await server.stop();
  const { tick, hash, stderr } = await runJson(game, "--ticks=0", "--data", data);
  assert.ok(tick > 70);
  assert.equal(hash, (await runJson(game, `--ticks=${tick}`)).hash);
  assert.doesNotMatch(server.stderr + stderr, /started/);
});

test("a second server is refused, and the first goes on", async (t) => {
  const [game, data] = [makeGame(), newData()];
  const first = await serve(t, game, ["--data", data]);
  assertComplaint(await run(["serve", game, "--port=0", "--data", data]), 1, /in use|another/);
  assertComplaint(await run(["run", game, "--ticks=1", "--data", data]), 1, /in use|another/);
  assert.equal(await (await fetch(`${first.url}healthz`)).text(), "ok\n");
});

test("another game's world is refused by both names", async () => {
  const data = newData();
  await runJson(makeGame(CLOCK), "--ticks=5", "--data", data);
  await assertRefused(makeGame(), data, /a world of the game "clock", not of "yard"; give each/);
});

test("another game of the same name is known by its kinds", async () => {
  const data = newData();
  await runJson(makeGame(CLOCK), "--ticks=5", "--data", data);
  const namesake = makeGame(YARD.replace('"yard", tick_rate = 40', '"clock", tick_rate = 50'));
  await assertRefused(namesake, data, /another game that is named "clock".*none of its kinds/);
});

test("no world is started among other things", async () => {
  const game = makeFolder({ "main.lua": YARD });
  await assertRefused(game, game, /holds no world, but has other things \(such as main\.lua\)/);

  const data = newData();
  await runJson(game, "--ticks=1", "--data", data);
  const above = await run(["run", game, "--ticks=1", "--data", path.dirname(data)]);
  assertComplaint(above, 1, /such as one\): name a world's own folder/);

  const volume = makeFolder({ "lost+found/x": "", ".keep": "", "my.key": "", "world.db.new": "" });
  await runJson(game, "--ticks=1", "--data", volume);
});

test("a server whose world is deleted under it stops, but one that is moved goes on", async (t) => {
  for (const victim of ["", "world.db", "world.db-wal"]) {
    const phoenix = new Phoenix(t, makeGame(PORCH));
    const server = await phoenix.rise();
    const moved = `${phoenix.data}-moved`;
    fs.renameSync(phoenix.data, moved);
    const bots = startBots(phoenix.url, 1, 60);
    await server.logged(/joined/);
    await sleep(victim === "" ? 1000 : 0);
    assert.ok(!server.ended, server.stderr);
    fs.rmSync(path.join(moved, victim), { recursive: true });
    await server.logged(
      new RegExp(`cannot keep the world: \\S+${victim} was deleted while in use`),
    );
    assert.equal((await server.done).status, 1);
    bots.child.kill("SIGKILL");
  }
});

test("migrations with no tick between them are replayed, though they emit events", async () => {
  const herald = (field) => `
    tellus.kind("herald", { ${field} = tellus.bool() })
    tellus.event("cry", {})
    tellus.on("start", function() tellus.spawn("herald") end)
    tellus.migrate(function() tellus.emit("cry", {}, { to = "all" }) end)`;
  const data = newData();
  await runJson(makeGame(herald("a")), "--ticks=5", "--data", data);
  await runJson(makeGame(herald("b")), "--ticks=0", "--data", data);
  const { hash } = await runJson(makeGame(herald("c")), "--ticks=5", "--data", data);
  const { status, stdout, stderr } = await run(["replay", data, "--json"]);
  assert.equal(status, 0, stderr);
  assert.equal(JSON.parse(stdout).hash, hash);
});

test("changed scripts migrate a world, or leave it untouched", async () => {
  const [game, data] = [makeGame(CLOCK), newData()];
  await runJson(game, "--ticks=30", "--data", data);
  rewrite(game, CLOCK.replace("0, 1000000", "0, 20"));
  await assertRefused(game, data, /clock\.hands.*the saved world is untouched/);
  rewrite(game, `${CLOCK} oops(`);
  await assertRefused(game, data, /main\.lua:6/);
  rewrite(game, GEARS);
  const { stderr } = await runJson(game, "--ticks=1", "--data", data);
  assert.match(stderr, /dropped the field clock\.hands.*\n.*gears 32 at 31\n/);
});

test("a hot reload is in the journal, and its data folder is no news to --watch", async (t) => {
  const game = makeGame(CLOCK);
  const phoenix = new Phoenix(t, game, "--watch");
  const data = path.join(game, "world");
  phoenix.args[3] = data;
  const first = await phoenix.rise();
  await sleep(700);
  rewrite(game, GEARS);
  const [, reloadedAt] = await first.logged(/reloaded \S+ after tick (\d+)/);
  await first.logged(new RegExp(`at ${Number(reloadedAt) + 40}\n`));
  await eventually(async () => /serve reloaded/.test((await replay(data, "--log")).stderr));
  await phoenix.kill();
  assert.equal(first.stderr.match(/reloaded/g).length, 1);
  const [, gears, tick] = await (await phoenix.rise()).logged(/gears (\d+) at (\d+)/);
  assert.equal(Number(gears), 2 * tick - reloadedAt);
  await phoenix.server.stop();
});

test("a script with state in its variables is warned of once, and goes on", async (t) => {
  const game = makeGame(`${YARD}
    local ticks = 0
    tellus.on("tick", function() ticks = ticks + 1; tellus.data.ticks = ticks end)`);
  const phoenix = new Phoenix(t, game, "--snapshot-every=3600", "--operator-token", TOKEN);
  const replayFrom = async (tick) =>
    JSON.parse((await replay(phoenix.data, `--from=${tick}`)).stdout || "{}");
  await phoenix.rise();
  const bots = startBots(phoenix.url, 1, 60);
  const saved = await ask(phoenix, "save", { method: "POST" });
  await eventually(async () => (await replayFrom(saved.tick)).mismatches > 0); // a later hash
  await phoenix.kill();
  bots.child.kill();
  await (await phoenix.rise()).logged(/WARNING: the replay differs.* by tick \d+.*variables/);
  const [, tick] = await phoenix.server.logged(/from tick (\d+)\n/);
  await eventually(async () => (await replayFrom(tick)).from === Number(tick)); // a new snapshot
  phoenix.server.child.kill("SIGKILL");
  await phoenix.server.done;
  assert.doesNotMatch((await runJson(game, "--ticks=0", "--data", phoenix.data)).stderr, /WARN/);
});

test("players over UDP outlast a kill, with no leave or join", async (t) => {
  const game = makeGame(PORCH.replace("player.avatar.mood =", 'print("felt") $&'));
  const phoenix = new Phoenix(t, game);
  const first = await phoenix.rise();
  const bots = startBots(phoenix.url, 3, 9, "--transport=udp");
  await first.logged(/felt/); // bots play once all have been told that they are in
  await phoenix.kill();
  const second = await phoenix.rise();
  const report = JSON.parse((await bots.done).stdout);
  assert.deepEqual([report.restarted, report.dropped, report.mismatches], [3, 0, 0]);
  await second.until(() => second.stderr.match(/left/g)?.length === 3);
  await second.stop();
  assert.doesNotMatch(second.stderr, /joined/);
});

test("those who do not come back leave: bots at once, and players after --linger", async (t) => {
  const game = makeGame(PORCH);
  for (const linger of [0, 1]) {
    const phoenix = new Phoenix(t, game, `--linger=${linger}`);
    await runJson(game, "--ticks=1", "--bots=1", "--data", phoenix.data);
    const first = await phoenix.rise();
    await first.logged(/left bot 1/);
    const bots = startBots(phoenix.url, 1, 60);
    await first.logged(/joined/);
    await first.stop();
    bots.child.kill("SIGKILL");
    await bots.done;
    assert.equal(first.stderr.match(/left/g).length, 1);
    await (await phoenix.rise()).logged(/left/);
    await phoenix.server.stop();
  }
});

test("the key for tokens is kept with the world, for its owner alone", async (t) => {
  const data = newData();
  const key = path.join(data, "token.key");
  await (await serve(t, makeGame(), ["--data", data])).stop();
  assert.equal(fs.statSync(key).mode & 0o777, 0o600);
  const text = fs.readFileSync(key, "utf8");
  await (await serve(t, makeGame(), ["--data", data, "--no-guests"])).stop();
  assert.equal(fs.readFileSync(key, "utf8"), text);
});

test("a data folder that would be served is refused before it is made", async () => {
  const game = makeGame();
  const link = path.join(makeFolder({}), "link");
  fs.symlinkSync(path.join(game, "public"), link);
  for (const data of [`${game}/public`, `${game}/new/../public/./a/b`, `${link}/world`]) {
    for (const args of [
      ["serve", game, "--port=0"],
      ["run", game, "--ticks=1"],
    ]) {
      assertComplaint(await run([...args, "--data", data]), 1, /would be served to anyone/);
    }
  }
  assert.deepEqual(fs.readdirSync(link), ["index.html"]);
  await runJson(game, "--ticks=1", "--data", `${game}/public-not`);
});

test("a run that fills its disk says so, and can be taken up again", async () => {
  const data = newData();
  const args = ["run", attic, "--ticks=1000000", "--bots=12", "--data", data];
  assertComplaint(await startCramped(400, args).done, 1, /cannot keep the world: .*(full|large)/);
  const { tick, hash } = await runJson(attic, "--ticks=20", "--bots=12", "--data", data);
  assert.ok(tick > 20);
  assert.equal(hash, (await runJson(attic, `--ticks=${tick}`, "--bots=12")).hash);
});

test("a world with no players is not written to", async (t) => {
  const data = newData();
  await serve(t, meadow, ["--data", data, "--snapshot-every=0.1"]);
  // Its start is synced.
  await eventually(() => fs.readFileSync(path.join(data, "world.synced")).readBigUInt64LE() > 0);
  const before = filesOf(data);
  await sleep(2500);
  assert.deepEqual(filesOf(data), before);
});
