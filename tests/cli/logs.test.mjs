// The log as JSON lines, from the real server.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeFolder, makeGame, run, serve, YARD } from "./program.mjs";

/** Each line as "level source: message". */
function readLog(text) {
  assert.ok(text.endsWith("\n"));
  return text
    .slice(0, -1)
    .split("\n")
    .map((line) => {
      const { time, level, source, message, ...rest } = JSON.parse(line);
      assert.deepEqual(rest, {});
      assert.equal(new Date(time).toISOString(), time);
      return `${level} ${source}: ${message}`;
    });
}

const NOISY = String.raw`${YARD}
  local ticks = 0
  tellus.on("start", function() print('"},\n{"level":"\\', "\xFF\u{1F333}") end)
  tellus.on("tick", function() ticks = ticks + 1 error("no luck") end)
`;

test("every thread's lines are JSON, before and after a reload", async (t) => {
  const game = makeGame(NOISY);
  const env = { ...process.env, TELLUS_LOG_FORMAT: "json", TELLUS_COLOUR: "hunter2" };
  const server = await serve(t, game, ["--data", makeFolder({})], { env });
  await fetch(`${server.url}join`, { method: "POST", headers: { origin: 'https://"a".test' } });
  await server.logged(/refused/);
  await server.logged(/no luck/);

  for (const [script, awaited] of [
    ["nonsense", /not reloaded/],
    [NOISY.replace("no luck", "still none"), /still none/],
  ]) {
    fs.writeFileSync(path.join(game, "main.lua"), script);
    server.child.kill("SIGHUP");
    await server.logged(awaited);
  }
  await server.stop();

  const lines = readLog(server.stderr);
  assert.ok(lines.includes('info script: "},?{"level":"\\ ?\u{1F333}'), server.stderr);
  for (const pattern of [
    /^info server: keeping a new world/,
    /^warning server: the variable TELLUS_COLOUR is no setting, and is ignored$/,
    /^warning connection: refused 127\.0\.0\.1/,
    /^warning script: a handler changed .*ticks/,
    /^error script: .*no luck/,
    /^error server: not reloaded/,
    /^info server: reloaded/,
    /^error script: .*still none/,
  ]) {
    assert.match(lines.find((line) => pattern.test(line)) ?? server.stderr, pattern);
  }
});

test("so is the failure that ends the server", async () => {
  const game = makeGame('print("so far") error("\\"no\\"\\nfurther")');
  const { status, stderr } = await run(["serve", game, "--port=0", "--log-format=json"]);
  assert.equal(status, 1);
  const [first, last, ...more] = readLog(stderr);
  assert.equal(first, "info script: so far");
  assert.match(last, /^error server: .*main\.lua:1: "no".further/);
  assert.deepEqual(more, []);
});
