// An entity of the replica. Its fields are copies, and its poses and steps are read from C on demand.

import type { Core, Fields, MutablePose } from "./core.ts";
import { type Cue, Playhead, Queue } from "./queue.ts";
import type { Step } from "./step.ts";
import type { Entity, Pose } from "./types.ts";

const NEWEST = Number.POSITIVE_INFINITY;

export class HeldEntity implements Entity {
  #core: Core | null;
  readonly #pose: MutablePose = { x: 0, y: 0, z: 0, facing: 0 };
  #drawn: Queue;
  #newest: Queue;
  #elapsedAtRelease = 0;
  #playhead: Playhead | undefined;
  #lastCueTick = 0;

  constructor(
    core: Core,
    blank: Queue,
    readonly id: number,
    readonly kind: string,
    public owned: boolean,
    readonly fields: Fields,
  ) {
    this.#core = core;
    this.#drawn = blank;
    this.#newest = blank;
  }

  pose(now?: number): Pose {
    this.#core?.poseAt(this.id, this.#drawTick(now), this.#pose);
    return this.#pose;
  }

  newestPose(): Pose {
    this.#core?.newestPose(this.id, this.#pose);
    return this.#pose;
  }

  queue(now?: number): Queue {
    return this.#drawnQueue(this.#drawTick(now));
  }

  newestQueue(): Queue {
    this.#newest = this.#queueAt(NEWEST, this.#newest);
    return this.#newest;
  }

  step(now?: number): Step {
    return this.queue(now).newest;
  }

  newestStep(): Step {
    return this.newestQueue().newest;
  }

  elapsed(now?: number): number {
    return this.#core?.elapsed(this.id, this.#drawTick(now)) ?? this.#elapsedAtRelease;
  }

  progress(now = performance.now()): number {
    return this.step(now).progress(this.elapsed(now));
  }

  *cues(now?: number): Generator<Cue> {
    this.#playhead ??= new Playhead();
    // The estimate of the server's clock can slip back, which must not look like a rewind.
    const tick = Math.max(this.#drawTick(now), this.#lastCueTick);
    for (;;) {
      const drawn = this.#drawnQueue(tick);
      const cue = this.#isAhead(this.#playhead, drawn) ? null : this.#playhead.next(drawn);
      if (cue === null) {
        return;
      }
      this.#lastCueTick = tick;
      yield cue;
    }
  }

  /** A step that was played in the present, and stands, waits for the delayed time to reach it. */
  #isAhead(playhead: Playhead, drawn: Queue): boolean {
    return !Playhead.isWithin(playhead, drawn) && Playhead.isWithin(playhead, this.newestQueue());
  }

  #drawTick(now = performance.now()): number {
    return this.#core?.drawTick(now / 1000) ?? 0;
  }

  #drawnQueue(tick: number): Queue {
    this.#drawn = this.#queueAt(tick, this.#drawn);
    return this.#drawn;
  }

  #queueAt(tick: number, known: Queue): Queue {
    const other = this.#core?.otherQueue(this.id, tick, known);
    return other ? new Queue(Queue.benchOf(known), other) : known;
  }

  /** Keeps the last pose and steps of an entity that C is about to forget. */
  static release(entity: HeldEntity): void {
    const core = entity.#core as Core;
    entity.newestPose();
    entity.#drawn = entity.newestQueue();
    entity.#elapsedAtRelease = core.elapsed(entity.id, core.tick());
    entity.#core = null;
  }
}
