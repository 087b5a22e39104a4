// The wander workload, the twin of src/cli/wander.c. Lengths are centimetres; a tick is 50 ms.

export const TICK_RATE = 20;

// Entities below `movers` move. Entities below `viewers` also carry a viewer.
export const CASES = {
  small: { entities: 10_000, movers: 2_000, viewers: 100, side: 204_800, radius: 10_000 },
  large: { entities: 100_000, movers: 20_000, viewers: 1_000, side: 204_800, radius: 10_000 },
  huge: { entities: 1_000_000, movers: 200_000, viewers: 10_000, side: 647_600, radius: 10_000 },
  crowd: { entities: 1_000, movers: 1_000, viewers: 1_000, side: 10_000, radius: 15_000 },
};

const COS = Int32Array.from({ length: 256 }, (_, f) =>
  Math.round(256 * Math.cos((f * Math.PI) / 128)),
);

export class Wander {
  #state = 12345;

  constructor(spec) {
    this.spec = spec;
    for (const name of ["x", "y", "facing", "hp", "kind", "fineX", "fineY", "speed"]) {
      this[name] = new Int32Array(spec.entities);
    }
    this.hit = new Int32Array(spec.entities / 200);
    for (let i = 0; i < spec.entities; i++) {
      this.x[i] = this.#random(spec.side);
      this.y[i] = this.#random(spec.side);
      this.facing[i] = this.#random(256);
      this.hp[i] = this.#random(1024);
      this.kind[i] = this.#random(256);
      this.fineX[i] = this.x[i] * 256 + 128;
      this.fineY[i] = this.y[i] * 256 + 128;
      if (i < spec.movers) this.speed[i] = 150 + this.#random(451);
    }
  }

  // xorshift32, reduced to 0..n-1.
  #random(n) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) % n;
  }

  step() {
    const edge = this.spec.side * 256;
    for (let i = 0; i < this.spec.movers; i++) {
      const facing = (this.facing[i] + this.#random(7) - 3) & 255;
      const x = this.fineX[i] + Math.trunc((this.speed[i] * COS[facing]) / TICK_RATE);
      const y = this.fineY[i] + Math.trunc((this.speed[i] * COS[(facing - 64) & 255]) / TICK_RATE);
      if (x < 0 || x >= edge || y < 0 || y >= edge) {
        this.facing[i] = (facing + 128) & 255;
        continue;
      }
      this.facing[i] = facing;
      this.fineX[i] = x;
      this.fineY[i] = y;
      this.x[i] = x >> 8;
      this.y[i] = y >> 8;
    }
    for (let k = 0; k < this.hit.length; k++) {
      const i = this.#random(this.spec.entities);
      this.hit[k] = i;
      this.hp[i] = (this.hp[i] + 1 + this.#random(1023)) & 1023;
    }
  }

  checksum() {
    let sum = 0;
    for (let i = 0; i < this.spec.entities; i++) {
      sum =
        (Math.imul(sum, 31) + this.x[i] + this.y[i] * 3 + this.facing[i] * 5 + this.hp[i] * 7) >>>
        0;
    }
    return sum;
  }
}
