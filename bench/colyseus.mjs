// Colyseus's state encoder on the work of docs/benchmarks.md. Prints one line of JSON.
//
//   node colyseus.mjs small|large|crowd [ticks]
//   node colyseus.mjs FILE.csv
//
// Each case uses what suits Colyseus best: one broadcast patch where everybody sees
// everything, and a StateView per viewer, fed by a grid, where they do not.
import { readFileSync } from "node:fs";
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";
import { CASES, TICK_RATE, Wander } from "./workload.mjs";

Encoder.BUFFER_SIZE = 1 << 20;
const WARM_UP = 10;
const CELL = 5_000;

const cpuMs = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1000;
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
const keyOf = (id) => id.toString(36);

// Keeps each view equal to the exact circle around its viewer.
class Interest {
  constructor(world, entities) {
    const { side, viewers, entities: count } = world.spec;
    Object.assign(this, { world, entities, columns: Math.ceil(side / CELL), stamp: 0 });
    this.views = Array.from({ length: viewers }, () => new StateView());
    this.seen = this.views.map(() => []);
    this.start = new Int32Array(this.columns ** 2 + 1);
    for (const name of ["id", "x", "y", "mark"]) this[name] = new Int32Array(count);
  }

  #sortIntoCells() {
    const { world, columns, start } = this;
    const cellOf = (i) => ((world.y[i] / CELL) | 0) * columns + ((world.x[i] / CELL) | 0);
    start.fill(0);
    for (let i = 0; i < this.id.length; i++) start[cellOf(i) + 1]++;
    for (let c = 1; c < start.length; c++) start[c] += start[c - 1];
    const next = start.slice();
    for (let i = 0; i < this.id.length; i++) {
      const at = next[cellOf(i)]++;
      this.id[at] = i;
      this.x[at] = world.x[i];
      this.y[at] = world.y[i];
    }
  }

  update() {
    this.#sortIntoCells();
    const { world, columns, start, mark, id, x, y } = this;
    const { radius } = world.spec;
    const column = (value) => Math.max(0, Math.min(columns - 1, (value / CELL) | 0));
    this.views.forEach((view, v) => {
      this.stamp += 2;
      const [before, now, held, cx, cy] = [this.seen[v], [], this.stamp, world.x[v], world.y[v]];
      for (const i of before) mark[i] = held;
      for (let row = column(cy - radius); row <= column(cy + radius); row++) {
        const end = start[row * columns + column(cx + radius) + 1];
        for (let at = start[row * columns + column(cx - radius)]; at < end; at++) {
          if ((x[at] - cx) ** 2 + (y[at] - cy) ** 2 > radius * radius) continue;
          if (mark[id[at]] !== held) view.add(this.entities[id[at]]);
          mark[id[at]] = held + 1;
          now.push(id[at]);
        }
      }
      for (const i of before) if (mark[i] === held) view.remove(this.entities[i]);
      this.seen[v] = now;
    });
  }
}

// Checks viewer 0's replica against a brute-force circle; returns how many movers it sees.
function verifyCircle(world, replica) {
  let [visible, movers] = [0, 0];
  for (let i = 0; i < world.spec.entities; i++) {
    if ((world.x[i] - world.x[0]) ** 2 + (world.y[i] - world.y[0]) ** 2 > world.spec.radius ** 2)
      continue;
    const held = replica.get(keyOf(i));
    if (["x", "y", "facing", "hp", "kind"].some((f) => held?.[f] !== world[f][i]))
      throw Error(`entity ${i} differs`);
    visible++;
    if (i < world.spec.movers) movers++;
  }
  if (replica.size !== visible)
    throw Error(`the replica holds ${replica.size} entities, not ${visible}`);
  return movers;
}

function runCase(name, ticks) {
  const spec = CASES[name];
  const broadcast = name === "crowd";
  const axis = spec.side <= 65_535 ? t.uint16 : t.uint32;
  const Entity = schema(
    { x: axis(), y: axis(), facing: t.uint8(), hp: t.uint16(), kind: t.uint8() },
    "Entity",
  );
  const State = schema({ entities: broadcast ? t.map(Entity) : t.map(Entity).view() }, "State");
  const [world, state, decoder] = [new Wander(spec), new State(), new Decoder(new State())];
  const encoder = new Encoder(state);
  const entities = Array.from(world.x, (x, i) => {
    const entity = new Entity();
    Object.assign(entity, {
      x,
      y: world.y[i],
      facing: world.facing[i],
      hp: world.hp[i],
      kind: world.kind[i],
    });
    state.entities.set(keyOf(i), entity);
    return entity;
  });
  if (broadcast) decoder.decode(encoder.encodeAll());
  encoder.discardChanges();
  const interest = broadcast ? null : new Interest(world, entities);

  const times = [];
  let [bytes, updates, checksum] = [0, 0, 0];
  for (let tick = 1; tick <= WARM_UP + ticks; tick++) {
    world.step();
    const began = cpuMs();
    for (let i = 0; i < spec.movers; i++) {
      entities[i].x = world.x[i];
      entities[i].y = world.y[i];
      entities[i].facing = world.facing[i];
    }
    for (const i of world.hit) entities[i].hp = world.hp[i];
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

const [what = "small", ticks = "100"] = process.argv.slice(2);
console.log(JSON.stringify(what in CASES ? runCase(what, Number(ticks)) : runTrace(what)));
