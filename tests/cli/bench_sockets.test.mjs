// `tellus bench sockets`: that it does the whole work, whatever time that takes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { mostHeld } from "../../bench/sockets.mjs";
import { assertComplaint, run } from "./program.mjs";

const skip = process.platform !== "linux" && "the bare loop needs Linux";

// UDP clients that stall answer many frames at once, so their ticks must outlast a stall.
const TRIALS = [
  ["udp", 60, [1, 21]],
  ["ws", 16, [1, 4]],
];

test("every client gets every frame through a surge", { skip, concurrency: true }, async (t) => {
  const check = async (transport, ticks, answers) => {
    const flags = [
      `--transport=${transport}`,
      "--clients=8",
      "--surge=30",
      `--ticks=${ticks}`,
      "--json",
    ];
    const { status, stdout, stderr } = await run(["bench", "sockets", ...flags]);
    assert.equal(status, 0, stderr);
    const result = JSON.parse(stdout);
    assert.deepEqual([result.missed_frames, result.mismatches], [0, 0]);
    assert.ok(result.frames_checked > 8 * ticks && result.digests_checked >= 8, stdout);
    assert.ok(result.packets_per_viewer_s >= 20 && result.bytes_per_viewer_s > 1000, stdout);
    const heard = result.answers_per_viewer_s;
    assert.ok(heard >= answers[0] && heard <= answers[1], stdout);
    for (const key of ["world_ms", "frames_ms", "host_ms", "floor_ms", "sent_ms", "surge_s"]) {
      assert.ok(result[key] > 0, `${key} in ${stdout}`);
    }
  };
  await Promise.all(TRIALS.map((trial) => t.test(`over ${trial[0]}`, () => check(...trial))));
});

test("its options go with no other case, nor theirs with it", async () => {
  for (const [args, pattern] of [
    [["sockets", "--transport=tcp"], /--transport is udp or ws, not 'tcp'/],
    [["sockets", "--clients=0"], /--clients must be/],
    [["sockets", "--rtt=50"], /sockets has real links and one core/],
    [["small", "--surge=5"], /only for sockets/],
  ]) {
    assertComplaint(await run(["bench", ...args]), 2, pattern);
  }
});

test("the search for the most clients is short, and claims only what it saw", () => {
  for (const limit of [0, 1, 5, 16, 23, 100]) {
    const tried = [];
    const found = mostHeld(16, (count) => tried.push(count) && count <= limit);
    assert.ok(found <= limit && found >= 0.9 * limit, `${found} of ${limit}`);
    assert.ok(tried.length <= 7 && (found === 0 || tried.includes(found)), `${tried}`);
  }
});
