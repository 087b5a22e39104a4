// What a walk in meadow costs a viewer, on the real server.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { makeMeadow, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

// With no animals, all that a viewer is sent is about the hero.
const STILLNESS = `
  tellus.command("prepare", {}, function(player)
    for _, animal in ipairs(tellus.all("animal")) do animal:remove() end
    player.avatar.x, player.avatar.y = player.name == "Ann" and -22.37 or 0, -3.19
  end)
`;

const DIGEST = 4; // bytes, once a second
const FRAMING = 4; // of any packet: in a still world, one holds this and the digest

async function watchWalk() {
  const [ann, bob] = [await join("Ann"), await join("Bob")];
  await Promise.all([ann.send("prepare"), bob.send("prepare")]);
  const hero = await until(() => find(bob, "Ann")?.pose().x === -22.37 && find(bob, "Ann"));
  const afterDigest = ({ digestsChecked }) =>
    until(() => bob.stats.digestsChecked > digestsChecked && bob.stats);
  const settled = await afterDigest(bob.stats);
  const before = await afterDigest(settled);
  const changes = [];
  bob.on("change", (_, change) => changes.push(change.animation));
  await ann.send("walk", { x: 22.21, y: 2.96 });
  await until(() => hero.pose().x === 22.21);
  return { duration: hero.step().pairs.duration, changes, settled, before, after: bob.stats };
}

function cost(before, after) {
  const more = (key) => after[key] - before[key];
  return (
    more("bytesReceived") - FRAMING * more("packetsReceived") - DIGEST * more("digestsChecked")
  );
}

test("a ten-second walk costs a viewer at most 32 bytes", async (t) => {
  const index = fs.readFileSync(new URL("workshop/public/index.html", import.meta.url));
  const game = makeMeadow(STILLNESS, { "public/index.html": index });
  const page = await open(await launch(t), (await serve(t, game)).url);
  const { duration, changes, settled, before, after } = await page.evaluate(watchWalk);
  assert.deepEqual([duration, changes, after.mismatches], [10, [true], 0]);
  assert.equal(cost(settled, before), 0);
  t.diagnostic(`${cost(before, after)} bytes`);
  assert.ok(cost(before, after) <= 32);
});
