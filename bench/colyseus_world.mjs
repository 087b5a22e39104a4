// The wander work as Colyseus state, for the encoder alone and for the whole server.
import { Encoder, StateView, schema, t } from "@colyseus/schema";

Encoder.BUFFER_SIZE = 1 << 20;
const CELL = 5_000;

export const cpuMs = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1000;
export const keyOf = (id) => id.toString(36);

export function defineEntity(spec) {
  const axis = spec.side <= 65_535 ? t.uint16 : t.uint32;
  return schema(
    { x: axis(), y: axis(), facing: t.uint8(), hp: t.uint16(), kind: t.uint8() },
    "Entity",
  );
}

// Fills a state's map, and gives the entities by the workload's index.
export function spawnEntities(world, Entity, map) {
  return Array.from(world.x, (x, i) => {
    const entity = new Entity();
    Object.assign(entity, {
      x,
      y: world.y[i],
      facing: world.facing[i],
      hp: world.hp[i],
      kind: world.kind[i],
    });
    map.set(keyOf(i), entity);
    return entity;
  });
}

export function writeChanges(world, entities) {
  for (let i = 0; i < world.spec.movers; i++) {
    entities[i].x = world.x[i];
    entities[i].y = world.y[i];
    entities[i].facing = world.facing[i];
  }
  for (const i of world.hit) entities[i].hp = world.hp[i];
}

// Keeps each view equal to the exact circle around its viewer.
export class Interest {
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
export function verifyCircle(world, replica) {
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
