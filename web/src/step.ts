// A step as a value that never changes. It is its encoding, and C makes every edit.
import { isRecord, wrongType } from "./arguments.ts";
import type { Pointer } from "./bridge.ts";
import type { StepData, Workbench } from "./workbench.ts";

/** In an update: a value for the merge to work out. */
export const AUTO: unique symbol = Symbol("auto");

export type Vector = readonly [x: number, y: number, z: number];

/** A token reads as a string. */
export type StepValue = boolean | number | string | Vector | typeof AUTO;

/** A vector's z may be left out, and null removes the pair. */
export type StepInput =
  StepValue | readonly [x: number, y: number] | { readonly token: string } | null;

export type Pairs = { readonly [key: string]: StepValue | undefined };
export type Sort = "all" | "persistent" | "transient";
export type StepType = "boolean" | "number" | "vector" | "token" | "string" | "auto";

// In the order of tl_step_pairs and tl_step_type, in include/tellus/step.h.
const SORTS: readonly Sort[] = ["all", "persistent", "transient"];
const TYPES = [undefined, "boolean", "number", "vector", "token", "string", "auto"] as const;

export function toSort(which: Sort): number {
  if (!SORTS.includes(which)) {
    throw new TypeError(`pairs are "all", "persistent" or "transient", not "${String(which)}"`);
  }
  return SORTS.indexOf(which);
}

export function toSeconds(elapsed: number): number {
  if (typeof elapsed !== "number" || Number.isNaN(elapsed)) {
    throw wrongType("elapsed", "a number of seconds", elapsed);
  }
  return elapsed;
}

function typeOf(key: string, value: unknown): StepType | undefined {
  const type = typeof value;
  if (type === "boolean" || type === "number" || type === "string") {
    return type;
  }
  if (value === null || value === AUTO) {
    return value === null ? undefined : "auto";
  }
  if (
    Array.isArray(value) &&
    [2, 3].includes(value.length) &&
    [...value].every((part) => typeof part === "number")
  ) {
    return "vector";
  }
  if (isRecord(value) && Object.hasOwn(value, "token")) {
    return "token";
  }
  throw wrongType(key, "a boolean, a number, a string, [x, y, z], { token } or auto", value);
}

function setPair(bench: Workbench, step: Pointer, key: string, value: StepInput): void {
  const type = typeOf(key, value);
  const words = type === "token" ? (value as { token: string }).token : value;
  const text = type === "token" || type === "string" ? bench.lendText(key, words as string) : 0;
  const number = type === "boolean" || type === "number" ? Number(value) : 0;
  const [x, y = 0, z = 0] = type === "vector" ? (value as Vector) : [number];
  const name = bench.lendText("a key", key);
  bench.check(bench.c.setPair(step, name, TYPES.indexOf(type), text, x, y, z, bench.error));
}

export class Step {
  /** A plain object, in order of key. */
  readonly pairs: Pairs;

  /** The keys of the persistent pairs. */
  readonly persistent: readonly string[];

  readonly #bench: Workbench;
  readonly #data: StepData;

  /** Pages get steps from entities, from other steps and from `loadAnimation`. */
  constructor(bench: Workbench, step: Pointer) {
    this.#bench = bench;
    this.#data = bench.readStep(step);
    const [, pairs] = this.#data;
    const values = pairs.map(([key, , , value]) => [key, Object.freeze(value ?? AUTO)]);
    this.pairs = Object.freeze(Object.setPrototypeOf(Object.fromEntries(values), null));
    this.persistent = Object.freeze(
      pairs.filter(([, persistent]) => persistent).map(([key]) => key),
    );
  }

  /** Tells a token from a string. Undefined if there is no such pair. */
  typeOf(key: string): StepType | undefined {
    return TYPES[this.#data[1].find(([other]) => other === key)?.[2] ?? 0];
  }

  /** A new pair is transient, and one that is there stays as it was. */
  set(pairs: Readonly<Record<string, StepInput>>): Step {
    if (!isRecord(pairs)) {
      throw wrongType("the pairs of a step", "a plain object", pairs);
    }
    return this.#edit((bench, step) => {
      for (const [key, value] of Object.entries(pairs)) {
        setPair(bench, step, key, value);
      }
    });
  }

  /** One that is absent is added: a built-in at its default, and any other as false. */
  persist(...keys: string[]): Step {
    return this.#edit((bench, step) => {
      for (const key of keys) {
        bench.check(bench.c.tl_step_persist(step, bench.lendText("a key", key), bench.error));
      }
    });
  }

  only(which: Sort): Step {
    const bench = this.#bench;
    return bench.scope(() => new Step(bench, bench.lendStep(this.#data[0], toSort(which))));
  }

  /** Takes each missing built-in from `other`, or else gives it its default. */
  withDefaults(other?: Step): Step {
    return this.#edit((bench, step) => {
      const source = other === undefined ? 0 : Step.lend(other);
      bench.check(bench.c.tl_step_fill_defaults(step, source, bench.error));
    });
  }

  /** Lays an update over this step's persistent pairs. */
  merge(update: Step): Step {
    return this.#edit((bench, step) =>
      bench.check(bench.c.tl_step_merge(step, step, Step.lend(update), bench.error)),
    );
  }

  /** From 0 to 1, `elapsed` seconds after its start. */
  progress(elapsed: number): number {
    const bench = this.#bench;
    return bench.scope(() => bench.c.tl_step_progress(Step.lend(this), toSeconds(elapsed)));
  }

  equals(other: Step): boolean {
    return sameBytes(this.#data[0], Step.#checked(other).#data[0]);
  }

  encode(): Uint8Array {
    return this.#data[0].slice();
  }

  /** The notation, which parses to an equal step. */
  toString(): string {
    const bench = this.#bench;
    return bench.scope(() => bench.print(bench.c.tl_step_print, Step.lend(this)));
  }

  #edit(edit: (bench: Workbench, step: Pointer) => void): Step {
    const bench = this.#bench;
    return bench.scope(() => {
      const step = Step.lend(this);
      edit(bench, step);
      return new Step(bench, step);
    });
  }

  static #checked(step: Step): Step {
    if (!(step instanceof Step)) {
      throw wrongType("a step", "made by parse, step or decode", step);
    }
    return step;
  }

  static lend(step: Step): Pointer {
    return Step.#checked(step).#bench.lendStep(step.#data[0]);
  }
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, at) => byte === b[at]);
}
