// Colyseus's state encoder on the work of docs/benchmarks.md. Prints one line of JSON.
//
//   node colyseus.mjs small|large|crowd [ticks [viewers]]
//   node colyseus.mjs FILE.csv
//
// Each case uses what suits Colyseus best: one broadcast patch where everybody sees
// everything, and a StateView per viewer, fed by a grid, where they do not.
import { readFileSync } from "node:fs";
import { Decoder, Encoder, schema, t } from "@colyseus/schema";
import {
  cpuMs,
  defineEntity,
  Interest,
  keyOf,
  spawnEntities,
  verifyCircle,
  writeChanges,
} from "./colyseus_world.mjs";
import { CASES, TICK_RATE, Wander } from "./workload.mjs";

const WARM_UP = 10;

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

function runCase(name, ticks, viewers = CASES[name].viewers) {
  const spec = { ...CASES[name], viewers: Number(viewers) };
  const broadcast = name === "crowd";
  const Entity = defineEntity(spec);
  const State = schema({ entities: broadcast ? t.map(Entity) : t.map(Entity).view() }, "State");
  const [world, state, decoder] = [new Wander(spec), new State(), new Decoder(new State())];
  const encoder = new Encoder(state);
  const entities = spawnEntities(world, Entity, state.entities);
  if (broadcast) decoder.decode(encoder.encodeAll());
  encoder.discardChanges();
  const interest = broadcast ? null : new Interest(world, entities);

  const times = [];
  let [bytes, updates, checksum] = [0, 0, 0];
  for (let tick = 1; tick <= WARM_UP + ticks; tick++) {
    world.step();
    const began = cpuMs();
    writeChanges(world, entities);
    interest?.update();
    const cursor = { offset: 0 };
    let patch = encoder.encode(cursor);
    let sent = patch.length * spec.viewers;
    if (interest) {
      const shared = cursor.offset;
      const patches = interest.views.map((view) =>
        encoder.encodeView(view, shared, { offset: shared }),
      );
      patch = patches[0];
      sent = patches.reduce((sum, p) => sum + p.length, 0);
    }
    encoder.discardChanges();
    const spent = cpuMs() - began;

    decoder.decode(patch);
    const movers = verifyCircle(world, decoder.state.entities);
    if (tick === WARM_UP) checksum = world.checksum();
    if (tick <= WARM_UP) continue;
    times.push(spent);
    bytes += sent;
    updates += interest
      ? interest.seen.flat().filter((i) => i < spec.movers).length
      : movers * spec.viewers;
  }
  return {
    case: name,
    checksum,
    tick_ms: +median(times).toFixed(3),
    bytes_per_viewer_s: Math.round((bytes / spec.viewers / ticks) * TICK_RATE),
    bits_per_update: +((bytes * 8) / updates).toFixed(1),
  };
}

function runTrace(path) {
  const [header, ...lines] = readFileSync(path, "utf8").trim().split(/\r?\n/);
  const fields = header.split(",").slice(2);
  const quantise = (value, f) =>
    f === "facing" ? Math.round((value * 256) / 360) & 255 : Math.round(value * 100);
  const frames = [];
  for (const line of lines) {
    const [tick, id, ...values] = line.split(",").map(Number);
    frames[tick] ??= new Map();
    frames[tick].set(
      keyOf(id),
      Object.fromEntries(fields.map((f, k) => [f, quantise(values[k], f)])),
    );
  }
  const Entity = schema(
    Object.fromEntries(fields.map((f) => [f, f === "facing" ? t.uint8() : t.int16()])),
    "Entity",
  );
  const State = schema({ entities: t.map(Entity) }, "State");
  const [state, decoder] = [new State(), new Decoder(new State())];
  const encoder = new Encoder(state);
  let bytes = 0;
  for (const frame of frames) {
    for (const key of [...state.entities.keys()]) if (!frame.has(key)) state.entities.delete(key);
    for (const [key, values] of frame) {
      if (!state.entities.has(key)) state.entities.set(key, new Entity());
      Object.assign(state.entities.get(key), values);
    }
    const patch = encoder.encode();
    bytes += patch.length;
    decoder.decode(patch);
    encoder.discardChanges();
    const replica = decoder.state.entities;
    const same = [...frame].every(([key, values]) =>
      fields.every((f) => replica.get(key)?.[f] === values[f]),
    );
    if (!same || replica.size !== frame.size) throw Error("the replica differs from the trace");
  }
  return {
    trace: path.split("/").at(-1),
    ticks: frames.length,
    bytes_per_tick: +(bytes / frames.length).toFixed(1),
  };
}

const [what = "small", ticks = "100", viewers] = process.argv.slice(2);
console.log(JSON.stringify(what in CASES ? runCase(what, Number(ticks), viewers) : runTrace(what)));
