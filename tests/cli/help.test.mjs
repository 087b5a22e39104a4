// Each command that `tellus --help` lists has help of its own, with an example that works.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { startNats } from "../cluster/rig.mjs";
import { listening, makeFolder, meadow, program, run, start } from "./program.mjs";

const overview = await run(["--help"]);
const commands = [...overview.stdout.matchAll(/^ {2}([a-z]+) {2,}[A-Z]/gm)].map(([, name]) => name);

const exampleIn = (help) =>
  help
    .split("\nExample:\n")[1]
    .trim()
    .split(/\n {2}/);

/**
 * Runs each line through a shell, as typed. But a server gets a free port and is left running, and
 * bots go to that one, and do not stay long. NATS is likewise the test's own.
 */
async function follow(t, lines) {
  const cwd = makeFolder({});
  fs.symlinkSync(path.dirname(meadow), path.join(cwd, "games"));
  const PATH = `${path.dirname(path.resolve(program))}:${process.env.PATH}`;
  const options = { command: "sh", cwd, env: { ...process.env, PATH } };
  let server;
  let nats;
  for (const line of lines.map((text) => text.replace(/ +#.*/, ""))) {
    if (line.startsWith("tellus serve ")) {
      server = await listening(t, start(["-c", `exec ${line} --port 0`], options));
      continue;
    }
    if (line.includes("nats:")) nats ??= (await startNats(t))[0];
    const typed = line.startsWith("tellus bots ")
      ? `${line.replace(/http:\S+/, server.url)} --seconds 0.2`
      : line.replace(/nats:\S+/, nats?.url);
    const { status, stderr } = await run(["-c", typed], options);
    assert.equal(status, 0, `${line}\n${stderr}`);
    assert.equal(stderr, "", line);
  }
}

test("the overview lists the commands, and its example works", async (t) => {
  assert.equal(overview.status, 0);
  assert.ok(commands.length >= 13 && commands.includes("serve"), commands.join());
  assert.deepEqual(await run(["help"]), overview);
  await follow(t, exampleIn(overview.stdout));
});

for (const command of commands) {
  test(`${command} has help, and its example works`, async (t) => {
    const help = await run([command, "--wrong", "--help"]);
    assert.equal(help.status, 0);
    assert.ok(help.stdout.startsWith(`Usage: tellus ${command} `));
    assert.deepEqual(await run(["help", command]), help);

    const example = exampleIn(help.stdout);
    assert.ok(example.at(-1).startsWith(`tellus ${command} `));
    await follow(t, example);
  });
}
