// An entity of the replica. Its fields are copies, and its poses are read from C on demand.
import type { Core, Fields, MutablePose } from "./core.ts";
import type { Entity, Pose } from "./types.ts";

export class HeldEntity implements Entity {
  #core: Core | null;
  readonly #pose: MutablePose = { x: 0, y: 0, z: 0, facing: 0 };

  constructor(
    core: Core,
    readonly id: number,
    readonly kind: string,
    public owned: boolean,
    readonly fields: Fields,
  ) {
    this.#core = core;
  }

  pose(now = performance.now()): Pose {
    this.#core?.drawnPose(this.id, now / 1000, this.#pose);
    return this.#pose;
  }

  newestPose(): Pose {
    this.#core?.newestPose(this.id, this.#pose);
    return this.#pose;
  }

  /** Keeps the last pose of an entity that C is about to forget. */
  static release(entity: HeldEntity): void {
    entity.newestPose();
    entity.#core = null;
  }
}
