// The clients of colyseus_server.mjs. Each must be told of every tick, and the first one's replica is
// checked against the workload.
//
//   node colyseus_players.mjs PORT CLIENTS LAST_TICK
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@colyseus/sdk";
import { verifyCircle } from "./colyseus_world.mjs";
import { CASES, TICK_RATE, Wander } from "./workload.mjs";

const [port, clients, lastTick] = process.argv.slice(2).map(Number);
const world = new Wander(CASES.large);

// The server holds the other end.
process.stdin.on("end", () => process.exit(1)).resume();

function fail(error) {
  console.error(`Colyseus: ${error.message}`);
  process.exit(1);
}

function watch(room, number) {
  let seen = 0;
  room.onLeave(() => fail(Error(`client ${number} was cut off`)));
  return new Promise((resolve) => {
    room.onStateChange(({ tick, entities }) => {
      if (tick === 0) return;
      try {
        if (tick !== ++seen) throw Error(`client ${number} missed tick ${seen}`);
        if (number === 0) {
          world.step();
          verifyCircle(world, entities);
        }
      } catch (error) {
        fail(error);
      }
      if (tick === lastTick) resolve();
    });
  });
}

const endings = [];
for (let number = 0; number < clients; number++) {
  const room = await new Client(`ws://127.0.0.1:${port}`).joinOrCreate("wander", { number });
  endings.push(watch(room, number));
  room.send("ready");
}
await Promise.all(endings);
await sleep(2000 / TICK_RATE); // so that their leaving is no part of the last tick
process.exit(0);
