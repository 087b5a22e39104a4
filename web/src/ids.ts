// The page's ids and C's. They differ only for an entity whose spawn was predicted: C takes the
// server's id when that arrives, and the page keeps the one that it knows.
import { ENTITY } from "./arguments.ts";
import type { Fields, Shape } from "./core.ts";

export function hasReferences([, shape]: Shape): boolean {
  return shape.some(([, type, , itemType]) => type === ENTITY || itemType === ENTITY);
}

/** Has the references among an entity's fields that lead to one id lead to another. */
export function redirect([, shape]: Shape, fields: Fields, from: number, to: number): void {
  const mend = (holder: Record<string, unknown>, key: string) => {
    if (holder[key] === from) {
      holder[key] = to;
    }
  };
  for (const [name, type, , itemType] of shape) {
    if (type === ENTITY) {
      mend(fields, name);
    } else if (itemType === ENTITY) {
      const items = (fields[name] ?? {}) as Record<string, unknown>;
      for (const key of Object.keys(items)) {
        mend(items, key);
      }
    }
  }
}

export class Ids {
  readonly #inPage = new Map<number, number>();
  readonly #inC = new Map<number, number>();

  inPage(id: number): number {
    return this.#inPage.get(id) ?? id;
  }

  inC(id: number): number {
    return this.#inC.get(id) ?? id;
  }

  /** These two take C's ids. */
  match(guess: number, id: number): void {
    this.#inPage.set(id, guess);
    this.#inC.set(guess, id);
  }

  forget(id: number): void {
    this.#inC.delete(this.inPage(id));
    this.#inPage.delete(id);
  }
}
