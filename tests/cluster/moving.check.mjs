// A world moves from a folder into a cluster and back, and the servers of a cluster act as one.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import {
  assertComplaint,
  makeFolder,
  played,
  program,
  run,
  serve,
  start,
  startBots,
} from "../cli/program.mjs";
import { launch, open } from "../web/browser.mjs";
import {
  caravan,
  clusterFlag,
  eventually,
  join,
  json,
  kill,
  replayAll,
  startNats,
} from "./rig.mjs";
import { connect, enter } from "./traders.mjs";

const newPath = (name = "world") => path.join(makeFolder({}), name);
const readKey = (folder) => fs.readFileSync(path.join(folder, "token.key"), "utf8");

async function travel(client, to) {
  assert.ok((await client.send("travel", { to })).ok);
  await eventually(`a move to ${to}`, () => client.scene.name === to);
}

async function make(client, label) {
  assert.ok((await client.send("make", { label })).ok);
}

const itemsOf = (world) => world.entities.filter(({ kind }) => kind === "item");

test("a world goes into a cluster and comes back, with its scenes, past and key", async (t) => {
  const cluster = clusterFlag(await startNats(t));
  const folder = newPath();
  const alone = await serve(t, caravan, [`--data=${folder}`, "--snapshot-every=0.3"]);
  let ann = await enter(alone.url, "Ann");
  await travel(ann, "tent-1");
  await make(ann, "from a tent");
  await travel(ann, "camp-a");
  await eventually("the tent to close", () => fs.existsSync(path.join(folder, "closed")));
  await make(ann, "from a camp");
  ann.close();
  assertComplaint(await run(["import", folder, cluster]), 1, /in use/);
  await alone.stop();

  const before = await replayAll(folder);
  assert.deepEqual(await json("import", folder, cluster), { tick: before.main.tick, scenes: 2 });
  assertComplaint(await run(["import", folder, cluster]), 1, /already holds a world/);
  assertComplaint(await run(["export", folder, cluster]), 1, /already holds a world/);
  const copy = newPath();
  await json("export", copy, cluster);
  assert.deepEqual(await replayAll(copy), before);
  assert.equal(readKey(copy), readKey(folder));

  // Her account follows from the key, and the new camp has the number that the tent had.
  const server = await join(t, [cluster]);
  ann = await enter(server.url, "Ann");
  assert.equal(ann.scene.name, "camp-a");
  await travel(ann, "camp-b");
  await make(ann, "from the cluster");
  const refused = newPath();
  assertComplaint(await run(["export", refused, cluster]), 1, /is running: stop all its servers/);
  assert.deepEqual(fs.readdirSync(path.dirname(refused)), []);
  ann.close();
  await kill(server);

  const back = newPath();
  assert.equal((await json("export", back, cluster)).scenes, 3);
  const [tent, camp, last] = ["from a tent", "from a camp", "from the cluster"];
  const items = itemsOf((await replayAll(back))["camp-b"]);
  const id = (label) => BigInt(items.find(({ fields }) => fields.label === label).id);
  assert.equal(items.length, 3);
  assert.ok(id(last) > id(tent) && id(last) >> 48n === id(tent) >> 48n && id(camp) > id(last));
  ann = await enter((await serve(t, caravan, [`--data=${back}`])).url, "Ann");
  assert.equal(ann.scene.name, "camp-b");
  ann.close();
});

test("an import that fails keeps servers out, and the next replaces it", async (t) => {
  const cluster = clusterFlag(await startNats(t));
  const folder = newPath();
  const alone = await serve(t, caravan, [`--data=${folder}`]);
  const ann = await enter(alone.url, "Ann");
  await travel(ann, "camp-a");
  await travel(ann, "camp-b");
  ann.close();
  await alone.stop();
  fs.truncateSync(path.join(folder, "scenes/camp-b/world.db"), 100);
  assertComplaint(await run(["import", folder, cluster]), 1, /camp-b.* is damaged/);
  assertComplaint(
    await run(["serve", caravan, "--port=0", cluster]),
    1,
    /import .* has not finished/,
  );
  assertComplaint(await run(["export", newPath(), cluster]), 1, /holds no world/);

  const other = newPath();
  const { hash } = await json("run", caravan, "--ticks=7", `--data=${other}`);
  await json("import", other, cluster);
  const copy = newPath();
  assert.deepEqual(await json("export", copy, cluster), { tick: 7, scenes: 1 });
  assert.equal((await json("replay", copy)).hash, hash);
  assertComplaint(
    await run(["export", newPath(), cluster, "--cluster-name=other"]),
    1,
    /no cluster named other/,
  );
  assertComplaint(
    await run(["serve", caravan, "--port=0", cluster, `--data=${other}`]),
    1,
    /holds a world, which a cluster would not use/,
  );
});

test("the servers of a cluster take each other's tokens and pages, and no others", async (t) => {
  const cluster = clusterFlag(await startNats(t));
  const key = newPath("game.key");
  const first = await join(t, [cluster]);
  const second = await join(t, [cluster, `--token-key=${key}`]);
  const wrong = newPath("wrong.key");
  fs.writeFileSync(wrong, "7".repeat(64), { mode: 0o600 });
  assertComplaint(
    await run(["serve", caravan, "--port=0", cluster, `--token-key=${wrong}`]),
    1,
    /is not the cluster's key/,
  );

  const issue = [
    "token",
    `--token-key=${key}`,
    "--account=42",
    "--name=Bo",
    `--address=127.0.0.1:${second.port}`,
  ];
  const token = async () => Buffer.from((await run(issue)).stdout, "base64");
  const bo = await connect(second.url, { token, predict: false });
  await make(bo, "on the first server, which has main");
  bo.close();

  const page = await open(await launch(t), first.url);
  await page.evaluate(async () => {
    window.client = await (await import("/tellus/tellus.js")).connect();
  });
  await kill(first);
  const third = await join(t, [cluster]);
  await eventually("the page to play on", () =>
    page.evaluate(async () => (await client.send("ping")).ok),
  );
  const knock = (Origin) =>
    fetch(`${third.url}join`, { method: "POST", body: "c".repeat(32), headers: { Origin } });
  assert.equal((await knock(new URL(first.url).origin)).status, 200);
  assert.equal((await knock("https://elsewhere.example")).status, 403);
});

test("make cluster's servers can be played over both transports, and all stop", async (t) => {
  const script = fileURLToPath(new URL("../../scripts/cluster.mjs", import.meta.url));
  const cluster = start([script, program, caravan, "", "0"], { command: process.execPath });
  t.after(() => cluster.stop("SIGINT"));
  await cluster.until(() => cluster.stdout.includes("The cluster is up"));
  const urls = cluster.stdout.match(/(?<=Serving caravan at )\S+/g);
  const flocks = ["ws", "udp"].map((transport, i) =>
    startBots(urls[i], 6, 3, `--transport=${transport}`, "--rate=5"),
  );
  for (const bots of flocks) assert.ok((await played(bots)).moves > 0);

  const ids = new Set(cluster.stdout.match(/(?<=\(pid )\d+/g));
  assert.equal(ids.size, 6);
  await cluster.stop("SIGINT");
  for (const id of ids) assert.throws(() => process.kill(Number(id), 0), { code: "ESRCH" });
});
