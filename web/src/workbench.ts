// The C library's steps and queues, in an instance of the module that has no client. Nothing stays
// in it from one piece of work to the next, so nothing has to be released.
import { wrongType } from "./arguments.ts";
import { Bridge, decoder, encoder, type Pointer } from "./bridge.ts";

type Status = number;
type Print = (thing: Pointer, text: Pointer, capacity: number) => number;
type Edit<T> = (queue: Pointer, argument: T, allocator: 0, error: Pointer) => Pointer;

/** Those with the library's names are as in its headers. The rest are in web/glue_animation.c. */
export interface Library {
  createStep(data: Pointer, size: number, which: number, error: Pointer): Pointer;
  setPair(
    step: Pointer,
    key: Pointer,
    type: number,
    text: Pointer,
    x: number,
    y: number,
    z: number,
    error: Pointer,
  ): Status;
  pushStep(step: Pointer): void;
  createQueue(data: Pointer, size: number, error: Pointer): Pointer;
  pushQueue(queue: Pointer): void;
  pushPlace(queue: Pointer, elapsed: number): void;
  pushDiff(before: Pointer, after: Pointer, error: Pointer): Status;
  patch(before: Pointer, diff: Pointer, size: number, reported: boolean, error: Pointer): Pointer;
  pushCue(played: Pointer, reached: bigint, queue: Pointer, step: Pointer): void;
  tl_step_persist(step: Pointer, key: Pointer, error: Pointer): Status;
  tl_step_fill_defaults(step: Pointer, other: Pointer, error: Pointer): Status;
  tl_step_merge(merged: Pointer, previous: Pointer, update: Pointer, error: Pointer): Status;
  tl_step_progress(step: Pointer, elapsed: number): number;
  tl_step_parse(step: Pointer, text: Pointer, error: Pointer): Status;
  tl_step_print: Print;
  tl_animation_blank(): Pointer;
  tl_animation_release(queue: Pointer): void;
  tl_animation_clear: Edit<Pointer>;
  tl_animation_set_limit: Edit<number>;
  tl_animation_add: Edit<Pointer>;
  tl_animation_replace: Edit<Pointer>;
  tl_animation_animate(
    queue: Pointer,
    update: Pointer,
    elapsed: number,
    allocator: 0,
    error: Pointer,
  ): Pointer;
  tl_animation_step(queue: Pointer, age: number, which: number, step: Pointer): number;
  tl_animation_print: Print;
}

/** The type is a tl_step_type. */
export type PairData = [key: string, persistent: boolean, type: number, value: unknown];
export type StepData = [bytes: Uint8Array, pairs: PairData[]];
export type QueueData = [bytes: Uint8Array, limit: number, hashes: bigint[]];

const NO_BYTES = new Uint8Array(0);

/** The pointers that it gives last until the end of the `scope` in which they were made. */
export class Workbench extends Bridge<Library> {
  c!: Library;

  static async open(module: WebAssembly.Module): Promise<Workbench> {
    const bench = new Workbench();
    bench.c = await bench.start(module, {});
    return bench;
  }

  lendText(what: string, text: string): Pointer {
    if (typeof text !== "string") {
      throw wrongType(what, "a string", text);
    }
    if (text.includes("\0")) {
      throw new TypeError(`${what} has a zero character in it`);
    }
    return this.lend(encoder.encode(text));
  }

  lendBytes(what: string, bytes: Uint8Array): [data: Pointer, size: number] {
    if (!(bytes instanceof Uint8Array)) {
      throw wrongType(what, "a Uint8Array", bytes);
    }
    return [this.lend(bytes), bytes.length];
  }

  lendStep(bytes: Uint8Array, which = 0): Pointer {
    const step = this.c.createStep(
      ...this.lendBytes("a step's encoding", bytes),
      which,
      this.error,
    );
    return this.own(this.made(step));
  }

  lendEmptyStep(): Pointer {
    return this.lendStep(NO_BYTES);
  }

  lendQueue(bytes: Uint8Array): Pointer {
    return this.ownQueue(
      this.c.createQueue(...this.lendBytes("a serialised queue", bytes), this.error),
    );
  }

  /** Takes over what a function that makes a queue gave. */
  ownQueue(queue: Pointer): Pointer {
    return this.own(this.made(queue), this.c.tl_animation_release);
  }

  readStep(step: Pointer): StepData {
    this.c.pushStep(step);
    return this.pop();
  }

  readQueue(queue: Pointer): QueueData {
    this.c.pushQueue(queue);
    return this.pop();
  }

  print(print: Print, thing: Pointer): string {
    const length = print(thing, 0, 0);
    const text = this.reserve(length + 1);
    print(thing, text, length + 1);
    return decoder.decode(this.bytes(text, length));
  }
}
