// What flashes and fades: tracers, blasts, sparks and numbers.
/** @import { Point } from "../types.ts" */
/** @import { Pen } from "./brush.js" */
import { disc, label, line, ring, TURN, toward } from "./brush.js";

/** @typedef {(pen: Pen, age: number) => void} Painter `age` goes from 0 to 1. */

/** A hidden tab draws nothing, so nothing would clear them away. */
const MOST = 200;

/** @param {number} age */
const easeOut = (age) => 1 - (1 - age) ** 3;

export class Effects {
  /** @type {{ began: number, milliseconds: number, paint: Painter }[]} */
  #playing = [];

  /** @type {(milliseconds: number, paint: Painter) => void} */
  #add(milliseconds, paint) {
    this.#playing.push({ began: performance.now(), milliseconds, paint });
    if (this.#playing.length > MOST) this.#playing.shift();
  }

  /** @type {(from: Point, to: Point, color: string) => void} */
  tracer(from, to, color) {
    this.#add(300, (pen, age) => {
      line(pen, from, to, `${color}70`, 0.28 * (1 - age));
      line(pen, from, to, "#fff", 0.07 * (1 - age));
    });
    this.sparks(to, color, 5, 0.6);
  }

  /** @type {(centre: Point, radius: number, color: string) => void} */
  blast(centre, radius, color) {
    this.#add(420, (pen, age) => {
      const reached = radius * (0.3 + 0.7 * easeOut(age));
      disc(pen, centre, reached, `${color}48`);
      ring(pen, centre, reached, color, 0.14);
    });
  }

  /** A ring that closes in, to lead the eye.
   * @type {(centre: Point, color: string) => void} */
  beacon(centre, color) {
    this.#add(900, (pen, age) => ring(pen, centre, 1 + 7 * (1 - easeOut(age)), color, 0.2));
  }

  /** @type {(centre: Point, color: string, count: number, reach: number) => void} */
  sparks(centre, color, count, reach) {
    const flights = Array.from({ length: count }, () => ({
      angle: Math.random() * TURN,
      distance: reach * (0.4 + 0.6 * Math.random()),
    }));
    this.#add(250 + 200 * reach, (pen, age) => {
      for (const { angle, distance } of flights) {
        disc(pen, toward(centre, angle, distance * easeOut(age)), 0.05 + 0.04 * reach, color);
      }
    });
  }

  /** @type {(text: string, from: Point, height: number, color: string) => void} */
  words(text, from, height, color) {
    const x = from.x + Math.random() - 0.5;
    this.#add(900, (pen, age) => {
      label(pen, text, { x, y: from.y - 1.2 - easeOut(age) }, height, color);
    });
  }

  /** @type {(pen: Pen, now: number) => void} */
  draw(pen, now) {
    this.#playing = this.#playing.filter(({ began, milliseconds }) => now < began + milliseconds);
    for (const { began, milliseconds, paint } of this.#playing) {
      const age = Math.max(now - began, 0) / milliseconds;
      pen.globalAlpha = 1 - age ** 2;
      paint(pen, age);
    }
    pen.globalAlpha = 1;
  }
}
