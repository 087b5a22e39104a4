// For tests of worlds that are kept in folders.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { makeFolder, program, run, start } from "./program.mjs";

/** A folder that does not exist yet. */
export const newData = () => path.join(makeFolder({}), "worlds/one");

/** The hash of each file, by name. */
export function filesOf(folder) {
  const hash = (name) =>
    createHash("sha256")
      .update(fs.readFileSync(path.join(folder, name)))
      .digest("hex");
  return Object.fromEntries(fs.readdirSync(folder).map((name) => [name, hash(name)]));
}

export async function runJson(game, ...args) {
  const { status, stdout, stderr } = await run(["run", game, "--json", ...args]);
  assert.equal(status, 0, stderr);
  return { ...JSON.parse(stdout), stderr };
}

/** Starts the program on a disk that is full once any file has this many kilobytes. */
export const startCramped = (kilobytes, args) =>
  start(["-c", `ulimit -f ${kilobytes}; exec "$0" "$@"`, program, ...args], { command: "bash" });

/** A server that comes back at the same port, however it ended. The test must end it. */
export class Phoenix {
  port = 0;

  constructor(t, game, ...args) {
    this.data = newData();
    this.args = ["serve", game, "--data", this.data, ...args];
    t.after(() => this.server.child.kill("SIGKILL"));
  }

  async rise() {
    this.server = start([...this.args, `--port=${this.port}`]);
    [, this.url] = await this.server.until(() => this.server.stdout.match(/ (http:\S+)\n/));
    this.port = Number(new URL(this.url).port);
    return this.server;
  }

  async kill() {
    this.server.child.kill("SIGKILL");
    const { status, stderr } = await this.server.done;
    assert.equal(status, "SIGKILL", stderr);
    assert.doesNotMatch(stderr, /WARNING|no snapshot|damaged/);
  }
}
