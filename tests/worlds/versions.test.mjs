// A small saved world of each version of the format, kept for ever. Never make one again: if a
// change stops one from opening, that change needs a migration.
//
// Each was played on tests/cli/attic by `run` and then by `serve`, with guests, a migration, a ban, a
// kick and a handler that was stopped. Its server was killed, so it ends in a run of the journal.
// Beside it are worlds of foundry and arena, as those games then were, for their native systems,
// and one of tests/cli/outside.mjs, which was stopped and then killed with requests in flight.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { captureGreeting, greet, guestToken, openWebSocket } from "../cli/peer.mjs";
import { makeFolder, run, serve } from "../cli/program.mjs";

const here = path.dirname(fileURLToPath(import.meta.url));
const attic = path.join(here, "../cli/attic");
const versions = fs.readdirSync(here).filter((name) => /^\d+$/.test(name));

const KEY = "01".repeat(32);
const GUEST = { credential: "a".repeat(32), name: "Zoë" };

function copyOf(version, file = "world.db") {
  const folder = makeFolder({ "world.db": fs.readFileSync(path.join(here, version, file)) });
  fs.writeFileSync(path.join(folder, "token.key"), KEY, { mode: 0o600 });
  return folder;
}

async function replay(folder, ...options) {
  const { status, stdout, stderr } = await run(["replay", folder, ...options]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** A later dump may say more, but must say all that the first did. */
function assertHolds(actual, expected, place) {
  if (typeof expected !== "object" || expected === null) {
    assert.equal(actual, expected, place);
    return;
  }
  if (Array.isArray(expected)) assert.equal(actual.length, expected.length, place);
  for (const [key, value] of Object.entries(expected)) {
    assertHolds(actual?.[key], value, `${place}.${key}`);
  }
}

test("there is a world of the version that is written today", async () => {
  const folder = path.join(makeFolder({}), "world");
  assert.equal((await run(["run", attic, "--ticks=1", "--data", folder])).status, 0);
  const userVersion = fs.readFileSync(path.join(folder, "world.db")).readUInt32BE(60);
  assert.ok(versions.includes(String(userVersion)));
});

for (const version of versions) {
  const saved = JSON.parse(fs.readFileSync(path.join(here, version, "dump.json"), "utf8"));

  test(`a world of version ${version} replays to all that it held`, async () => {
    const folder = copyOf(version);
    assert.equal((await replay(folder, "--json")).verified, true);
    assertHolds(await replay(folder, "--dump"), saved, "world");
  });

  test(`a world of version ${version} is served, and knows its guest`, async (t) => {
    const folder = copyOf(version);
    const greeting = await captureGreeting(t);
    // Or else the server would drop so old a past, while the replay below is reading it.
    const server = await serve(t, attic, ["--data", folder, "--keep-days=36500"]);
    const socket = await openWebSocket(server.port, await guestToken(server.port, GUEST));
    assert.equal(await greet(socket, greeting), "welcome");
    assert.doesNotMatch(server.stderr, /WARNING|damaged/);

    const { tick, players } = await replay(folder, "--dump");
    const guest = ({ name }) => name === GUEST.name;
    assert.ok(tick > saved.tick);
    assert.equal(players.length, saved.players.length);
    assert.equal(players.find(guest).id, saved.players.find(guest).id);
    assert.notEqual(players.find(guest).avatar, saved.players.find(guest).avatar);
  });
}

for (const [file, tick, hash] of [
  ["foundry.db", 400, "e93c1f388d977103"],
  ["arena.db", 175, "59375f0e01ce7893"],
]) {
  test(`${file} of version 1 replays, and its last snapshot loads`, async () => {
    for (const from of [0, tick]) {
      const result = await replay(copyOf("1", file), "--json", `--from=${from}`);
      assert.deepEqual([result.from, result.hash, result.mismatches], [from, hash, 0]);
      assert.equal(result.verified, from < tick); // no hash follows the last snapshot
    }
  });
}

test("outside.db of version 1 replays, also from a snapshot that holds a request", async () => {
  for (const from of [0, 28]) {
    const result = await replay(copyOf("1", "outside.db"), "--json", `--from=${from}`);
    assert.deepEqual([result.from, result.hash, result.verified], [from, "74020becca1d77b6", true]);
  }
});
