// The items on a factory's belts. The server tells of a lane only when something gets on, gets off
// or jams, and this works out the motion between, as tl_line_read does.
import { type Area, Course } from "./course.ts";
import type { FactoryKinds } from "./factory.ts";
import type { Client, Entity, Game } from "./types.ts";

type LineEntity = Entity<"line", FactoryKinds["line"]>;

const STEPS_A_SECOND = 60;
const ITEM_LENGTH = 64;
const SPACINGS = 16384; // a value is its item times this, plus how far it is behind the one ahead
const KEPT_SECONDS = 1; // as with poses
const GRACE_SECONDS = 0.1; // for which an item rides on past its line's end, if packets are late
const SIDES = ["left", "right"] as const;
const EVERYWHERE: Area = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** What `read` found. The next call fills in the same object. */
export interface Riders {
  readonly count: number;

  /** Indexes into `client.choices` of any field that holds an item. */
  readonly items: Uint16Array;

  /** The centre of rider `i` is at `places[2 * i]`, `places[2 * i + 1]`. */
  readonly places: Float64Array;
}

export interface Lines {
  /** The items above ground at the moment that `pose(now)` draws, with their centres in `area`. */
  read(now?: number, area?: Area): Riders;
}

/** A lane as it was told on one tick. */
interface Version {
  tick: number;
  values: readonly number[];
  front: number;
  flows: boolean;
}

/** Drawing trails the news, so a line is drawn from the tick it came until the tick it went. */
interface Line {
  course: Course;
  speed: number;
  came: number;
  went: number;
  lanes: [Version[], Version[]];
}

function versionOf({ fields }: LineEntity, side: "left" | "right", newestTick: number): Version {
  const values = fields[side];
  let front = fields[`${side}_at`];
  for (let i = 1; i < values.length; i++) {
    front += (values[i] as number) % SPACINGS;
  }
  const age = (newestTick - fields[`${side}_tick`]) >>> 0; // only 32 bits of the tick are sent
  return { tick: newestTick - age, values, front, flows: fields[`${side}_flows`] };
}

function versionAt(versions: Version[], tick: number): Version {
  let index = versions.length - 1;
  while (index > 0 && (versions[index] as Version).tick > tick) {
    index--;
  }
  return versions[index] as Version;
}

function overlap(a: Area, b: Area): boolean {
  return a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
}

class Follower implements Lines {
  readonly #client: Client;
  readonly #lines = new Map<number, Line>();
  readonly #gone: { id: number; went: number }[] = []; // oldest first
  readonly #riders = { count: 0, items: new Uint16Array(256), places: new Float64Array(512) };

  constructor(client: Client) {
    this.#client = client;
    const isLine = (entity: Entity<string, object>): entity is LineEntity => entity.kind === "line";
    client.on("enter", (entity) => isLine(entity) && this.#add(entity));
    client.on("change", (entity, { fields }) => isLine(entity) && this.#update(entity, fields));
    client.on("leave", (entity) => isLine(entity) && this.#retire(entity));
    client.on("reconnect", (resumed) => resumed || this.#forget(Infinity)); // ticks may start over
  }

  read(now = performance.now(), area = EVERYWHERE): Riders {
    const { tick: newest, settings } = this.#client;
    const tick = this.#client.drawTick(now);
    // An item is let go once the packet that puts it on the next line should be here.
    const settled = Math.floor(
      Math.max(Math.min(tick, newest), tick - GRACE_SECONDS * settings.tickRate),
    );
    this.#riders.count = 0;
    for (const line of this.#lines.values()) {
      if (line.came <= tick && tick < line.went && overlap(line.course.bounds, area)) {
        this.#readLane(line, -1, versionAt(line.lanes[0], tick), tick, settled, area);
        this.#readLane(line, 1, versionAt(line.lanes[1], tick), tick, settled, area);
      }
    }
    return this.#riders;
  }

  #readLane(line: Line, side: number, lane: Version, tick: number, settled: number, area: Area) {
    const { course, speed } = line;
    const { values, flows } = lane;
    const pace = (speed * STEPS_A_SECOND) / this.#client.settings.tickRate;
    const moved = pace * Math.max(tick - lane.tick, 0);
    const movedBySettled = pace * Math.max(settled - lane.tick, 0);
    const riders = this.#makeRoom(values.length);
    let was = lane.front;
    let limit = flows ? Infinity : course.length;
    for (let i = 0; i < values.length; i++) {
      const value = values[i] as number;
      was -= i > 0 ? value % SPACINGS : 0;
      const position = Math.max(was, Math.min(was + moved, limit));
      limit = position - ITEM_LENGTH;
      // In a flowing lane an item may start late, being squeezed, but then it never stops.
      const bySettled = Math.max(was, position - (moved - movedBySettled));
      if (flows && movedBySettled > 0 && bySettled > course.length - speed) {
        continue;
      }
      const at = 2 * riders.count;
      if (course.locate(position - ITEM_LENGTH / 2, side, riders.places, at)) {
        const x = riders.places[at] as number;
        const y = riders.places[at + 1] as number;
        if (x >= area.left && x <= area.right && y >= area.top && y <= area.bottom) {
          riders.items[riders.count++] = Math.floor(value / SPACINGS);
        }
      }
    }
  }

  #makeRoom(more: number) {
    const riders = this.#riders;
    if (riders.count + more > riders.items.length) {
      const { items, places } = riders;
      riders.items = new Uint16Array(2 * (riders.count + more));
      riders.places = new Float64Array(2 * riders.items.length);
      riders.items.set(items);
      riders.places.set(places);
    }
    return riders;
  }

  #add(entity: LineEntity): void {
    const { tick } = this.#client;
    this.#lines.set(entity.id, {
      course: new Course(entity.fields.path, entity.newestPose()),
      speed: entity.fields.speed,
      came: tick,
      went: Infinity,
      lanes: [[versionOf(entity, "left", tick)], [versionOf(entity, "right", tick)]],
    });
  }

  #update(entity: LineEntity, changed: readonly string[]): void {
    const { lanes } = this.#lines.get(entity.id) as Line;
    const oldest = this.#oldestTick();
    for (const side of SIDES) {
      if (changed.some((name) => name.startsWith(side))) {
        const versions = lanes[side === "left" ? 0 : 1];
        versions.push(versionOf(entity, side, this.#client.tick));
        while (versions.length > 1 && (versions[1] as Version).tick <= oldest) {
          versions.shift();
        }
      }
    }
  }

  #retire({ id }: LineEntity): void {
    const went = this.#client.tick;
    (this.#lines.get(id) as Line).went = went;
    this.#forget(this.#oldestTick());
    this.#gone.push({ id, went });
  }

  #forget(tick: number): void {
    const kept = this.#gone.findIndex(({ went }) => went > tick);
    for (const { id } of this.#gone.splice(0, kept < 0 ? this.#gone.length : kept)) {
      this.#lines.delete(id);
    }
  }

  #oldestTick(): number {
    return this.#client.tick - KEPT_SECONDS * this.#client.settings.tickRate;
  }
}

/** Follows every entity of the kind "line" for as long as the client lasts. */
export function followLines<G extends Game>(client: Client<G>): Lines {
  return new Follower(client as unknown as Client);
}
