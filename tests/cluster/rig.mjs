// Real NATS servers and Tellus servers on loopback, and what a stopped cluster holds.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { findNats, freePorts, planNats, READY } from "../../scripts/nats.mjs";
import { makeFolder, run, start } from "../cli/program.mjs";

export const caravan = fileURLToPath(new URL("caravan", import.meta.url));

export const STREAMS = [
  "KV_tellus_game_servers",
  "KV_tellus_game_directory",
  "tellus_game_worlds",
  "tellus_game_parcels",
];

/** Waits for `look` to find something. */
export async function eventually(what, look, seconds = 60) {
  for (const began = performance.now(); ; await sleep(20)) {
    const found = await look();
    if (found) return found;
    assert.ok(performance.now() - began < 1000 * seconds, `waited ${seconds} s for ${what}`);
  }
}

/** Of a NATS server or a Tellus one. */
export async function kill(server) {
  server.child.kill("SIGKILL");
  await server.done;
}

class Nats {
  constructor(plan, monitor, more) {
    Object.assign(this, plan, { monitor, args: [...plan.args, ...more] });
  }

  async start() {
    this.process = start([...this.args, `--http_port=${this.monitor}`], { command: findNats() });
    await this.process.logged(READY);
  }

  /** As the manual says to after a crash. NATS would call it current before it had copied anything. */
  async startEmpty() {
    fs.rmSync(this.store, { recursive: true });
    await this.start();
    for (const stream of STREAMS) await this.catchUp(stream);
  }

  /** Until it has all that the stream has now. */
  async catchUp(stream) {
    const last = (await this.describe(stream)).state.last_seq;
    await eventually(`a copy of ${stream}`, async () => (await this.readLast(stream)) >= last);
  }

  /** In the words of its leader, once it has one. */
  describe(stream) {
    return eventually(`a leader of ${stream}`, async () => {
      const info = await this.ask(`$JS.API.STREAM.INFO.${stream}`);
      return info?.cluster?.leader && info;
    });
  }

  /** The last sequence of this server's own copy. */
  async readLast(stream) {
    const address = `127.0.0.1:${this.monitor}`;
    const { account_details } = await (await fetch(`http://${address}/jsz?streams=true`)).json();
    return account_details?.[0].stream_detail?.find(({ name }) => name === stream)?.state.last_seq;
  }

  kill() {
    return kill(this.process);
  }

  /** One request, in NATS's own protocol. It gives undefined if nobody answers. */
  async ask(subject, body = "", headers = "") {
    const socket = net.connect(this.port, "127.0.0.1").setEncoding("utf8");
    const reply = `reply.${Math.random()}`;
    const head = `NATS/1.0\r\n${headers}\r\n`;
    socket.write(
      `CONNECT {"verbose":false,"headers":true}\r\nSUB ${reply} 1\r\n` +
        `HPUB ${subject} ${reply} ${head.length} ${head.length + body.length}\r\n${head}${body}\r\n`,
    );
    socket.setTimeout(1000, () => socket.end());
    let heard = "";
    socket.on("data", (text) => {
      heard += text;
      if (/^MSG .*\r\n.*\r\n/m.test(heard)) socket.end();
    });
    await once(socket, "close");
    const answer = heard.match(/^MSG .*\r\n(.*)\r\n/m);
    return answer ? JSON.parse(answer[1]) : undefined;
  }
}

/** They are killed when the test `t` ends. */
export async function startNats(t, count = 1, ...args) {
  const plans = await planNats(count, makeFolder({}));
  // A monitor that chose its own port could take one that is planned, and not yet bound.
  const isSpare = (port) => !plans.some((plan) => plan.args.join().includes(port));
  const monitors = (await freePorts(3 * count)).filter(isSpare);
  const servers = plans.map((plan, i) => new Nats(plan, monitors[i], args));
  t.after(() => Promise.all(servers.map((server) => server.kill())));
  await Promise.all(servers.map((server) => server.start()));
  return servers;
}

export const clusterFlag = (nats) => `--cluster=${nats.map(({ url }) => url)}`;

/** A server that has joined. Unless it has been stopped, it is killed when the test ends. */
export async function join(t, flags, game = caravan, launch = start) {
  const server = launch(["serve", game, "--port=0", `--data=${makeFolder({})}`, ...flags]);
  t.after(() => kill(server));
  [, server.url] = await server.until(() => server.stdout.match(/ (http:\S+)\n/));
  server.port = Number(new URL(server.url).port);
  return server;
}

/** What a subcommand prints with --json. It must succeed. */
export async function json(...args) {
  const { status, stdout, stderr } = await run([...args, "--json"]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** Replays each scene of a folder from its oldest snapshot, and gives their worlds by name. */
export async function replayAll(folder) {
  const scenes = path.join(folder, "scenes");
  const names = fs.existsSync(scenes) ? fs.readdirSync(scenes) : [];
  const worlds = {};
  for (const name of ["main", ...names.filter((file) => !file.includes("."))]) {
    const place = name === "main" ? folder : path.join(scenes, name);
    worlds[name] = await json("replay", place, "--dump");
    assert.ok(worlds[name].verified, name);
  }
  return worlds;
}
