// The poses of many entities at once. It takes one call into C, and makes no object for any of them.

import type { Core, MutablePose } from "./core.ts";
import type { HeldEntity } from "./entity.ts";
import type { Pose, Poses } from "./types.ts";

const AXES = 4;

export class PoseTable implements Poses<HeldEntity> {
  readonly entities: HeldEntity[] = [];
  x = new Float64Array(0);
  y = this.x;
  z = this.x;
  facing = this.x;
  #ids = this.x; // as C knows them
  #columns = this.x;
  #isStale = true;
  readonly #pose: MutablePose = { x: 0, y: 0, z: 0, facing: 0 };

  /** It lists those of one kind, or else all. */
  constructor(readonly kind?: string) {}

  forEach(visit: (entity: HeldEntity, pose: Pose) => void): void {
    const pose = this.#pose;
    for (let at = 0; at < this.entities.length; at++) {
      pose.x = this.x[at] as number;
      pose.y = this.y[at] as number;
      pose.z = this.z[at] as number;
      pose.facing = this.facing[at] as number;
      visit(this.entities[at] as HeldEntity, pose);
    }
  }

  /** An entity has come or gone, or C knows it by another id. */
  spoil(): void {
    this.#isStale = true;
  }

  fill(core: Core, held: ReadonlyMap<number, HeldEntity>, tick: number): this {
    if (this.#isStale) {
      this.#isStale = false;
      this.#list(core, held);
    }
    core.posesAt(this.#ids, this.entities.length, tick, this.#columns);
    return this;
  }

  #list(core: Core, held: ReadonlyMap<number, HeldEntity>): void {
    let count = 0;
    held.forEach((entity) => {
      if (this.kind === undefined || this.kind === entity.kind) {
        this.entities[count++] = entity;
      }
    });
    this.entities.length = count;
    if (count > this.#ids.length) {
      this.#grow(2 * count);
    }
    this.entities.forEach(({ id }, at) => {
      this.#ids[at] = core.idInC(id);
    });
  }

  #grow(room: number): void {
    const column = (axis: number) => this.#columns.subarray(axis * room, (axis + 1) * room);
    this.#ids = new Float64Array(room);
    this.#columns = new Float64Array(AXES * room);
    [this.x, this.y, this.z, this.facing] = [column(0), column(1), column(2), column(3)];
  }
}
