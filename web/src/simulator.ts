// One direction of a network that is worse than the real one. It keeps packets in order.
import type { Conditions } from "./types.ts";

const MOST: Record<string, number> = { rtt: 2, loss: 0.5 };
const MS_TO_MISS = 50; // for TCP to notice a loss, on top of a round trip

export class Simulator {
  readonly #lossy: boolean;
  readonly #waiting: { due: number; arrive: () => void }[] = [];
  #random: number;
  #rttMs = 0;
  #loss = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** Unless it is `lossy`, a lost packet is sent again, and holds up those behind it. */
  constructor(lossy: boolean, seed: number) {
    this.#lossy = lossy;
    this.#random = seed;
  }

  set(conditions: Conditions): void {
    for (const [key, value = 0] of Object.entries(conditions)) {
      const most = MOST[key] as number;
      if (typeof value !== "number" || !(value >= 0 && value <= most)) {
        throw new TypeError(
          `simulate takes an rtt of 0 to 2 seconds and a loss of 0 to 0.5 (got ${key}: ${value})`,
        );
      }
    }
    this.#rttMs = 1000 * (conditions.rtt ?? 0);
    this.#loss = conditions.loss ?? 0;
  }

  /** Calls `arrive` when a packet that leaves now would arrive, which may be at once or never. */
  carry(arrive: () => void): void {
    this.#random = (Math.imul(this.#random, 1664525) + 1013904223) >>> 0;
    if (this.#random / 2 ** 32 >= this.#loss) {
      this.follow(arrive);
    } else if (!this.#lossy) {
      this.follow(arrive, this.#rttMs + MS_TO_MISS);
    }
  }

  /** Likewise for what cannot be lost. */
  follow(arrive: () => void, lateMs = 0): void {
    this.#waiting.push({ due: performance.now() + this.#rttMs / 2 + lateMs, arrive });
    this.deliver();
  }

  deliver(now = performance.now()): void {
    const waiting = this.#waiting;
    while (waiting[0] !== undefined && waiting[0].due <= now) {
      waiting.shift()?.arrive();
    }
    clearTimeout(this.#timer);
    if (waiting[0] !== undefined) {
      this.#timer = setTimeout(() => this.deliver(), Math.ceil(waiting[0].due - performance.now()));
    }
  }

  clear(): void {
    this.#waiting.length = 0;
  }
}
