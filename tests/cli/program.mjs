// Runs the real program for a test, and makes games for it to serve.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
export const program = process.env.TELLUS ?? path.join(root, "build/tellus");
export const meadow = path.join(root, "games/meadow");

const children = new Set();
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "tellus-"));
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  fs.rmSync(scratch, { recursive: true, force: true });
});

/** A new folder holding `files`, whose names may have slashes. */
export function makeFolder(files) {
  const folder = fs.mkdtempSync(path.join(scratch, "folder-"));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export const YARD = `
  tellus.game { name = "yard", tick_rate = 40 }
  tellus.kind("pawn", { mood = tellus.int(0, 1000) })
  tellus.on("join", function(player) player.avatar = tellus.spawn("pawn", { owner = player }) end)
  tellus.on("leave", function(player) player.avatar:remove() end)
  tellus.command("feel", { mood = tellus.int(0, 1000) }, function(player, args)
    player.avatar.mood = args.mood
  end)
`;

/** The yard, with a line in the log for each player who comes or goes. */
export const PORCH = YARD.replace("player.avatar = ", 'print("joined " .. player.name) $&').replace(
  "player.avatar:remove()",
  'print("left " .. player.name) $&',
);

export const hasIPv6 = Object.values(os.networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

export function makeGame(script = YARD, files = {}) {
  return makeFolder({ "main.lua": script, "public/index.html": "<p>Yard</p>", ...files });
}

/** Meadow's rules, with more at the end of its main.lua. */
export function makeMeadow(script, files = {}) {
  const source = (name) => fs.readFileSync(path.join(meadow, name), "utf8");
  const maps = fs.readdirSync(path.join(meadow, "maps")).map((name) => `maps/${name}`);
  const parts = Object.fromEntries(
    ["walking.lua", "dungeon.lua", ...maps].map((name) => [name, source(name)]),
  );
  return makeGame(source("main.lua") + script, { ...parts, ...files });
}

class Process extends EventEmitter {
  stdout = "";
  stderr = "";
  ended = false;

  constructor(args, { command = program, ...options }) {
    super();
    this.child = spawn(command, args, options);
    children.add(this.child);
    for (const stream of ["stdout", "stderr"]) {
      this.child[stream]?.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
        this.emit("news");
      });
    }
    this.done = once(this.child, "close").then(([code, signal]) => {
      children.delete(this.child);
      this.ended = true;
      this.emit("news");
      return { status: code ?? signal, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits until `look` finds something in the output. */
  async until(look) {
    while (!look()) {
      assert.ok(!this.ended, `the program ended first, saying: ${this.stderr}`);
      await once(this, "news", { signal: AbortSignal.timeout(60_000) }).catch(() =>
        assert.fail(`the program fell silent after: ${this.stderr}`),
      );
    }
    return look();
  }

  logged(pattern) {
    return this.until(() => this.stderr.match(pattern));
  }

  /** Stops a server, which must exit cleanly: under a sanitizer, a leak fails this. */
  async stop(signal = "SIGTERM") {
    this.child.kill(signal);
    assert.equal((await this.done).status, 0, this.stderr);
  }
}

export const start = (args, options = {}) => new Process(args, options);
export const run = (args, options) => start(args, options).done;

/** Waits for a server to say where it is. It is stopped when the test `t` ends. */
export async function listening(t, server) {
  t.after(() => server.stop());
  [, server.url] = await server.until(() => server.stdout.match(/ (https?:\S+)\n/));
  server.port = Number(new URL(server.url).port);
  return server;
}

export function serve(t, game = makeGame(), args = [], options = {}) {
  return listening(t, start(["serve", game, "--port", "0", ...args], options));
}

export function startBots(url, count, seconds, ...args) {
  return start(["bots", url, `--count=${count}`, `--seconds=${seconds}`, "--json", ...args]);
}

/** Waits for bots, which must all have played without trouble, and gives their figures. */
export async function played(bots) {
  const { status, stdout, stderr } = await bots.done;
  assert.equal(status, 0, stderr);
  const report = JSON.parse(stdout);
  assert.equal(report.dropped, 0);
  assert.equal(report.mismatches, 0);
  assert.equal(report.commands_acked, report.commands_sent);
  return report;
}

/** The program must have failed with this status, and with one line that matches. */
export function assertComplaint({ status, stderr }, expectedStatus, pattern) {
  assert.match(stderr, /^tellus[^\n]*\n$/);
  assert.match(stderr, pattern);
  assert.equal(status, expectedStatus);
}
