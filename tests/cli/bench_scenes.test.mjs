// tellus bench scenes, and what loaded scenes cost a server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { command, TOKEN } from "./outside.mjs";
import { assertComplaint, listening, makeGame, program, run, start } from "./program.mjs";
import { newData } from "./saved.mjs";

test("each player of each match is told of all eight moves, and holds the truth", async () => {
  const flags = ["--scenes=5", "--ticks=10", "--rtt=20", "--json"];
  const { status, stdout, stderr } = await run(["bench", "scenes", ...flags]);
  assert.equal(status, 0, stderr);
  const figures = JSON.parse(stdout);
  assert.deepEqual([figures.scenes, figures.players, figures.mismatches], [5, 40, 0]);
  assert.ok(figures.ticks + figures.skipped >= 50 && figures.digests_checked >= 40, stdout);
  assert.ok(figures.moves_per_tick >= 64 && figures.moves_per_tick <= 72, stdout);
  assert.ok(figures.server_us > 0 && figures.clients_us > 0, stdout);
  assertComplaint(await run(["bench", "small", "--scenes=5"]), 2, /--scenes is only for scenes/);
});

test("a kept scene that is loaded holds six files", async () => {
  const measure = async (scenes) => {
    const flags = [`--scenes=${scenes}`, "--seconds=0.1", "--data"];
    const { status, stdout, stderr } = await run(
      ["bench/idle_scenes.mjs", "bench/match", "match", ...flags],
      { command: process.execPath, env: { ...process.env, TELLUS: program } },
    );
    assert.equal(status, 0, stderr);
    return JSON.parse(stdout);
  };
  const [few, more] = await Promise.all([measure(2), measure(22)]);
  assert.equal(Math.round((more.open_files - few.open_files) / 20), 6);
});

test("scenes are refused before the server runs out of files", async (t) => {
  const game = makeGame(`
    tellus.scene_type("room", {})
    tellus.backend("open", function()
      for i = 1, 30 do tellus.open_scene("room-" .. i, "room") end
    end)
  `);
  const flags = ["serve", game, "--port=0", "--data", newData(), "--backend-token", TOKEN];
  const cramped = ["-c", 'ulimit -n 128; exec "$0" "$@"', program, ...flags];
  const server = await listening(t, start(cramped, { command: "bash" }));
  await server.logged(/at most 16 scenes can be loaded, as the limit on open files is 128/);
  await command(server, "open");
  await server.logged(/could not be opened: the server is full, at 16 scenes/);
  await server.stop();
  assert.doesNotMatch(server.stderr, /Too many open files/);
});
