// Where a page's own steps, queues and playheads come from.
import { Playhead, Queue } from "./queue.ts";
import { AUTO, type Sort, Step, type StepInput, toSort } from "./step.ts";
import type { Workbench } from "./workbench.ts";

export interface Animation {
  /** In an update: a value for the merge to work out. */
  readonly auto: typeof AUTO;

  /** The queue that holds only the default step. */
  readonly blank: Queue;

  /** Reads notation such as `plane=cellar xyz=8,0,2.5 action:chop`. */
  parse(notation: string): Step;

  /** All but the built-ins are transient, until `persist` says otherwise. */
  step(pairs?: Readonly<Record<string, StepInput>>): Step;

  decode(encoding: Uint8Array, which?: Sort): Step;
  deserialise(bytes: Uint8Array): Queue;
  playhead(): Playhead;
}

export function createAnimation(bench: Workbench): Animation {
  const parse = (notation: string) =>
    bench.scope(() => {
      const step = bench.lendEmptyStep();
      const text = bench.lendText("a step's notation", notation);
      bench.check(bench.c.tl_step_parse(step, text, bench.error));
      return new Step(bench, step);
    });
  return Object.freeze<Animation>({
    auto: AUTO,
    blank: new Queue(bench, bench.readQueue(bench.c.tl_animation_blank())),
    parse,
    step: (pairs = {}) => parse("").set(pairs),
    decode: (encoding, which = "all") =>
      bench.scope(() => new Step(bench, bench.lendStep(encoding, toSort(which)))),
    deserialise: (bytes) =>
      bench.scope(() => new Queue(bench, bench.readQueue(bench.lendQueue(bytes)))),
    playhead: () => new Playhead(),
  });
}
