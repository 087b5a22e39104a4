// A whole Colyseus server on the wander work, over WebSocket on loopback. Prints one line of JSON.
//
//   taskset -c CORE node colyseus_server.mjs CLIENTS TICKS OTHER_CORE
//
// It has one room, with a StateView for each client and one patch a tick. As in
// `tellus bench sockets`, a tick is the CPU time of the process from its start to that of the next.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { cpuMs, defineEntity, Interest, spawnEntities, writeChanges } from "./colyseus_world.mjs";
import { CASES, TICK_RATE, Wander } from "./workload.mjs";

const PLAYERS = fileURLToPath(new URL("colyseus_players.mjs", import.meta.url));
const WARM_UP = 30; // for the first views, and for the compiler

const [clients, ticks, otherCore] = process.argv.slice(2).map(Number);
const spec = { ...CASES.large, viewers: clients };
const Entity = defineEntity(spec);
const State = schema({ tick: t.uint32(), entities: t.map(Entity).view() }, "State");
const starts = [];

class WanderRoom extends Room {
  onCreate() {
    this.world = new Wander(spec);
    const state = new State();
    state.tick = 0;
    this.entities = spawnEntities(this.world, Entity, state.entities);
    this.interest = new Interest(this.world, this.entities);
    this.state = state;
    this.patchRate = null;
    this.ready = 0;
    this.onMessage("ready", () => {
      if (++this.ready === clients) this.setTimestep(() => this.tick(), 1000 / TICK_RATE);
    });
  }

  onJoin(client, { number }) {
    client.view = this.interest.views[number];
  }

  tick() {
    starts.push(cpuMs());
    if (this.state.tick === WARM_UP + ticks) return;
    this.world.step();
    writeChanges(this.world, this.entities);
    this.state.tick++;
    this.interest.update();
    this.broadcastPatch();
  }
}

const transport = new WebSocketTransport({ pingInterval: 0 });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("wander", WanderRoom);
await server.listen(0, "127.0.0.1");

const { port } = transport.server.address();
const args = ["-c", otherCore, process.execPath, PLAYERS, port, clients, WARM_UP + ticks];
const players = spawn("taskset", args.map(String), { stdio: ["pipe", "ignore", "inherit"] });
const [status] = await once(players, "exit");
if (status !== 0) process.exit(1);

const times = Array.from(
  { length: ticks },
  (_, i) => starts[WARM_UP + i + 1] - starts[WARM_UP + i],
);
times.sort((a, b) => a - b);
const result = {
  clients,
  ticks,
  tick_p99_ms: +times[Math.ceil(0.99 * ticks) - 1].toFixed(2),
  tick_ms: +(times.reduce((a, b) => a + b) / ticks).toFixed(2),
};
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit(0));
