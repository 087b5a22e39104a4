// tellus backup and tellus restore.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import {
  assertComplaint,
  makeFolder,
  makeGame,
  played,
  run,
  serve,
  startBots,
} from "./program.mjs";
import { filesOf, newData, Phoenix, runJson, startCramped } from "./saved.mjs";

const attic = fileURLToPath(new URL("attic", import.meta.url));
const keyOf = (data) => fs.readFileSync(path.join(data, "token.key"), "utf8");

async function json(...args) {
  const { status, stdout, stderr } = await run([...args, "--json"]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

test("a running world is copied and restored, and both can be served", async (t) => {
  const [game, data] = [makeGame(), newData()];
  const server = await serve(t, game, ["--data", data, "--snapshot-every=1"]);
  const bots = startBots(server.url, 4, 3);
  const copies = [];
  while (!bots.ended && copies.length < 100) {
    const [copy, restored] = [newData(), newData()];
    const { tick } = await json("backup", data, copy);
    const { hash } = await json("restore", data, restored, `--tick=${tick}`);
    assert.equal((await json("replay", copy)).tick, tick);
    assert.ok(tick >= (copies.at(-1)?.tick ?? 0));
    copies.push({ copy, restored, tick, hash });
  }
  await played(bots);
  await server.stop();

  const { hashes } = await json("replay", data, "--hashes");
  const latest = copies.at(-1);
  assert.ok(latest.tick > 0);
  assert.equal(latest.hash, (await json("restore", latest.copy, newData())).hash);
  assert.equal(latest.hash, hashes[latest.tick]);
  for (const folder of [latest.copy, latest.restored]) {
    assert.equal(keyOf(folder), keyOf(data));
    const again = await serve(t, game, ["--data", folder]);
    await played(startBots(again.url, 2, 0.3));
    await again.stop();
    assert.ok((await json("replay", folder)).tick > latest.tick);
  }
});

test("a killed server's world is copied whole, and left as it was", async (t) => {
  const phoenix = new Phoenix(t, makeGame());
  await phoenix.rise();
  await played(startBots(phoenix.url, 2, 0.5));
  await phoenix.kill();
  const [before, copy] = [filesOf(phoenix.data), newData()];
  assert.ok("world.db-wal" in before);
  const { status, stdout } = await run(["backup", phoenix.data, copy]);
  assert.equal(status, 0);
  assert.match(stdout, /^Copied the world at tick [1-9]\d*, with its history from tick 0\.\n$/);
  assert.deepEqual(await json("replay", copy), await json("replay", phoenix.data));
  await json("restore", phoenix.data, newData());
  assert.deepEqual(filesOf(phoenix.data), before);
});

test("any tick is restored as it was played", async () => {
  const data = newData();
  await runJson(attic, "--ticks=150", "--bots=5", "--data", data);
  await runJson(attic, "--ticks=150", "--bots=5", "--data", data);
  const { hashes } = await json("replay", data, "--hashes");
  for (const tick of [1, 19, 20, 21, 149, 151, 277]) {
    const restored = newData();
    const expected = { tick, hash: hashes[tick] };
    assert.deepEqual(await json("restore", data, restored, `--tick=${tick}`), expected);
    assert.equal((await json("replay", restored)).hash, expected.hash);
  }
});

test("a restored world goes on as the first one did", async () => {
  const data = newData();
  const { hash } = await runJson(attic, "--ticks=300", "--data", data);
  for (const tick of [0, 123, 300]) {
    const restored = newData();
    await json("restore", data, restored, `--tick=${tick}`);
    assert.equal((await runJson(attic, `--ticks=${300 - tick}`, "--data", restored)).hash, hash);
  }
});

test("a tick that is not kept gets the range that is", async () => {
  const [data, restored, nowhere] = [newData(), newData(), newData()];
  await runJson(attic, "--ticks=100", "--data", data);
  await json("restore", data, restored, "--tick=40");
  await runJson(attic, "--ticks=10", "--data", restored);
  for (const tick of [39, 51]) {
    const result = await run(["restore", restored, nowhere, `--tick=${tick}`]);
    assertComplaint(result, 1, new RegExp(`no tick ${tick}: ticks 40 to 50 are kept in`));
  }
  assert.ok(!fs.existsSync(nowhere));
});

test("a world that replays otherwise is not passed off as restored", async () => {
  const game = makeGame(`
    tellus.game { name = "forgetful" }
    local count = 0
    tellus.on("tick", function()
      for _ = 1, 5000 do count = count + 1 end
      tellus.data.count = count
    end)
  `);
  const data = newData();
  await runJson(game, "--ticks=5000", "--bots=1", "--snapshot-every=0.01", "--data", data);
  // No hash is kept of these ticks. One of them may happen to have a snapshot.
  const results = [];
  for (const tick of [4998, 4999]) {
    results.push(await run(["restore", data, newData(), `--tick=${tick}`]));
  }
  const refused = results.find(({ status }) => status !== 0);
  assertComplaint(refused, 1, /does not replay as it was played.*tick \d+ has a snapshot/);

  const tick = Number(refused.stderr.match(/tick (\d+) has/)[1]);
  assert.equal((await json("restore", data, newData(), `--tick=${tick}`)).tick, tick);
});

test("neither command overwrites a world, or copies what is not a whole one", async () => {
  const [data, other] = [newData(), newData()];
  await runJson(attic, "--ticks=100", "--data", data);
  await runJson(attic, "--ticks=5", "--data", other);
  const database = fs.readFileSync(path.join(data, "world.db"));
  database[database.indexOf("tellus.game")] ^= 1;
  const damaged = makeFolder({ "world.db": database });
  const before = [data, other, damaged].map(filesOf);

  for (const command of ["backup", "restore"]) {
    const nowhere = newData();
    const mistakes = [
      [data, other, /already holds a world/],
      [data, data, /already holds a world/],
      [data, damaged, /already holds a world/],
      [data, path.join(other, "world.db"), /Not a directory/],
      [newData(), nowhere, /there is no folder/],
      [makeFolder({}), nowhere, /holds no world/],
      [damaged, nowhere, /world\.db is damaged: script \d+ fails its checksum/],
    ];
    for (const [from, to, pattern] of mistakes) {
      assertComplaint(await run([command, from, to]), 1, pattern);
    }
    assertComplaint(await startCramped(16, [command, data, nowhere]).done, 1, /File too large/);
    assertComplaint(await run([command, data]), 2, /DEST is missing/);
    assert.ok(!fs.existsSync(nowhere));
  }
  assert.deepEqual([data, other, damaged].map(filesOf), before);
});
