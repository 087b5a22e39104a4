// An animation queue as a value that never changes, and the playhead that moves along one.
import { wrongType } from "./arguments.ts";
import type { Pointer } from "./bridge.ts";
import { Step, sameBytes, toSeconds } from "./step.ts";
import type { Pose } from "./types.ts";
import type { Library, QueueData, Workbench } from "./workbench.ts";

export interface Place extends Pose {
  readonly plane: string;
}

/**
 * "play": play the step, which follows the last. "rewind": what was played after it never happened,
 * so go back to its end. "snap": no history is shared, so jump to it.
 */
export interface Cue {
  readonly type: "play" | "rewind" | "snap";
  readonly step: Step;
}

// In the order of tl_cue, in include/tellus/animation.h.
const CUES = [null, "play", "rewind", "snap"] as const;

export class Queue {
  readonly limit: number;

  /** Of its steps, newest first. */
  readonly hashes: readonly bigint[];

  readonly #bench: Workbench;
  readonly #bytes: Uint8Array;
  readonly #decoded: Step[] = [];

  /** Pages get queues from entities, from other queues and from `loadAnimation`. */
  constructor(bench: Workbench, [bytes, limit, hashes]: QueueData) {
    this.#bench = bench;
    this.#bytes = bytes;
    this.limit = limit;
    this.hashes = Object.freeze(hashes);
  }

  /** Decodes no other step. */
  get newest(): Step {
    return this.#step(0);
  }

  /** Newest first. */
  get steps(): Step[] {
    return this.hashes.map((_, age) => this.#step(age));
  }

  /** Where the entity is `elapsed` seconds into the newest step, by default at its end. */
  place(elapsed = Number.POSITIVE_INFINITY): Place {
    return this.#use((bench, queue) => {
      bench.c.pushPlace(queue, toSeconds(elapsed));
      const [x, y, z, facing, plane] = bench.pop<[number, number, number, number, string]>();
      return { x, y, z, facing, plane };
    });
  }

  /** Stores a step as given, so it must have every built-in. */
  add(step: Step): Queue {
    return this.#edit((c, queue, error) => c.tl_animation_add(queue, Step.lend(step), 0, error));
  }

  /** Stores a step in place of the newest. */
  replace(step: Step): Queue {
    return this.#edit((c, queue, error) =>
      c.tl_animation_replace(queue, Step.lend(step), 0, error),
    );
  }

  /** Merges an update with the newest step, which began `elapsed` seconds ago, and adds the result. */
  animate(update: Step, elapsed = Number.POSITIVE_INFINITY): Queue {
    return this.#edit((c, queue, error) =>
      c.tl_animation_animate(queue, Step.lend(update), toSeconds(elapsed), 0, error),
    );
  }

  /** Keeps the limit, and starts a new history with a step or with the default one. */
  clear(step?: Step): Queue {
    return this.#edit((c, queue, error) =>
      c.tl_animation_clear(queue, step === undefined ? 0 : Step.lend(step), 0, error),
    );
  }

  withLimit(limit: number): Queue {
    if (limit !== (limit | 0)) {
      throw new TypeError(`a queue's limit must be an integer from 1 to 255 (got ${limit})`);
    }
    return this.#edit((c, queue, error) => c.tl_animation_set_limit(queue, limit, 0, error));
  }

  equals(other: Queue): boolean {
    return sameBytes(this.#bytes, Queue.#checked(other).#bytes);
  }

  /** Compares the limit, the count and the newest hash. */
  equalsFast(other: Queue): boolean {
    const { limit, hashes } = Queue.#checked(other);
    return (
      limit === this.limit && hashes.length === this.hashes.length && hashes[0] === this.hashes[0]
    );
  }

  /** What turns this queue into another, which is nothing if they are equal. */
  diff(after: Queue): Uint8Array {
    return this.#use((bench, queue) => {
      bench.check(bench.c.pushDiff(queue, Queue.lend(after), bench.error));
      return bench.pop();
    });
  }

  /** `report` hears a line for each thing that changed. */
  patch(diff: Uint8Array, report?: (line: string) => void): Queue {
    const bench = this.#bench;
    const after = this.#edit((c, queue, error) =>
      c.patch(queue, ...bench.lendBytes("a diff", diff), report !== undefined, error),
    );
    for (const line of bench.pop<string[]>()) {
      report?.(line);
    }
    return after;
  }

  serialise(): Uint8Array {
    return this.#bytes.slice();
  }

  toString(): string {
    return this.#use((bench, queue) => bench.print(bench.c.tl_animation_print, queue));
  }

  #step(age: number): Step {
    this.#decoded[age] ??= this.#use((bench, queue) => {
      const step = bench.lendEmptyStep();
      bench.c.tl_animation_step(queue, age, 0, step);
      return new Step(bench, step);
    });
    return this.#decoded[age];
  }

  #use<T>(work: (bench: Workbench, queue: Pointer) => T): T {
    return this.#bench.scope(() => work(this.#bench, Queue.lend(this)));
  }

  #edit(make: (c: Library, queue: Pointer, error: Pointer) => Pointer): Queue {
    return this.#use((bench, queue) => {
      const made = bench.ownQueue(make(bench.c, queue, bench.error));
      return new Queue(bench, bench.readQueue(made));
    });
  }

  static #checked(queue: Queue): Queue {
    if (!(queue instanceof Queue)) {
      throw wrongType("a queue", "made from blank or by deserialise", queue);
    }
    return queue;
  }

  static lend(queue: Queue): Pointer {
    return Queue.benchOf(queue).lendQueue(queue.#bytes);
  }

  static benchOf(queue: Queue): Workbench {
    return Queue.#checked(queue).#bench;
  }
}

export class Playhead {
  #reached = 0n;
  #played: Queue | null = null;

  /** Whether a queue holds the step that has been reached. */
  static isWithin(playhead: Playhead, queue: Queue): boolean {
    return playhead.#played !== null && queue.hashes.includes(playhead.#reached);
  }

  /** Moves one cue towards a queue's newest step, or gives null if it is there. */
  next(queue: Queue): Cue | null {
    const bench = Queue.benchOf(queue);
    const played = this.#played;
    if (played !== null && queue.hashes[0] === this.#reached) {
      return null; // as on nearly every frame, which therefore copies nothing
    }
    return bench.scope(() => {
      const step = bench.lendEmptyStep();
      bench.c.pushCue(played ? Queue.lend(played) : 0, this.#reached, Queue.lend(queue), step);
      const [cue, reached, moved] = bench.pop<[number, bigint, boolean]>();
      const type = CUES[cue];
      this.#reached = reached;
      this.#played = moved ? queue : played;
      return type ? { type, step: new Step(bench, step) } : null;
    });
  }
}
