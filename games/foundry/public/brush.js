// What all of foundry's pictures are painted with. A tile is 100 units across, and y grows downwards.

export const UNITS = 100;
export const INK = "#262b3a";
export const PAPER = "#fffaf0";
export const STEEL = "#aeb8c8";
export const IRON = "#6b7590";
const SHADOW = "#2a24183a";

/**
 * Something that can be painted about its origin, in one or more numbered frames.
 * @typedef {object} Picture
 * @property {[left: number, top: number, right: number, bottom: number]} bounds
 * @property {(brush: Brush, frame: number) => void} paint
 */

/** Mixes a "#rrggbb" colour with white, or below zero with the ink.
 * @type {(color: string, amount: number) => string} */
export function shade(color, amount) {
  const other = amount > 0 ? "#ffffff" : INK;
  const channels = [1, 3, 5].map((at) => {
    const from = Number.parseInt(color.slice(at, at + 2), 16);
    const to = Number.parseInt(other.slice(at, at + 2), 16);
    return Math.round(from + (to - from) * Math.abs(amount));
  });
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

/** From 0 to 1, and the same for the same whole numbers.
 * @type {(x: number, y: number, seed?: number) => number} */
export function chance(x, y, seed = 0) {
  let bits = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(seed + 1, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** A rounded rectangle, by its centre and half its size.
 * @type {(x: number, y: number, side: number, rise: number, radii?: number | number[]) => Path2D} */
export function box(x, y, side, rise, radii = 0) {
  const path = new Path2D();
  path.roundRect(x - side, y - rise, 2 * side, 2 * rise, radii);
  return path;
}

/** @type {(x: number, y: number, side: number, rise?: number) => Path2D} */
export function oval(x, y, side, rise = side) {
  const path = new Path2D();
  path.ellipse(x, y, side, rise, 0, 0, 2 * Math.PI);
  return path;
}

/** A cog about the origin.
 * @type {(teeth: number, inner: number, outer: number) => Path2D} */
export function cog(teeth, inner, outer) {
  const path = new Path2D();
  for (let tooth = 0; tooth < teeth; tooth++) {
    for (const part of [-0.3, -0.17, 0.17, 0.3]) {
      const angle = ((tooth + part) / teeth) * 2 * Math.PI;
      const radius = Math.abs(part) < 0.2 ? outer : inner;
      path.lineTo(radius * Math.sin(angle), -radius * Math.cos(angle));
    }
  }
  path.closePath();
  return path;
}

/** @typedef {Path2D | string} Shape A string is an SVG path. */

/** @param {Shape} shape */
const pathOf = (shape) => (typeof shape === "string" ? new Path2D(shape) : shape);

export class Brush {
  /** The width of outlines. */
  edge = 4;
  /** How far the brush is turned. Light and height keep their direction all the same. */
  #angle = 0;

  /** @param {CanvasRenderingContext2D} pen */
  constructor(pen) {
    this.pen = pen;
    pen.lineCap = "round";
    pen.lineJoin = "round";
  }

  /** @type {(color: string | CanvasGradient, shape: Shape) => void} */
  fill(color, shape) {
    this.pen.fillStyle = color;
    this.pen.fill(pathOf(shape));
  }

  /** @type {(color: string, width: number, shape: Shape) => void} */
  line(color, width, shape) {
    this.pen.strokeStyle = color;
    this.pen.lineWidth = width;
    this.pen.stroke(pathOf(shape));
  }

  /** A filled shape with an outline.
   * @type {(color: string, shape: Shape) => void} */
  flat(color, shape) {
    this.line(INK, 2 * this.edge, shape);
    this.fill(color, shape);
  }

  /** A line with an outline.
   * @type {(color: string, width: number, shape: Shape) => void} */
  rod(color, width, shape) {
    this.line(INK, width + 2 * this.edge, shape);
    this.line(color, width, shape);
  }

  /** A shape that stands `height` tall, with its shadow. `onTop` paints its upper face.
   * @type {(color: string, shape: Shape, height: number, onTop?: () => void) => void} */
  solid(color, shape, height, onTop) {
    const path = pathOf(shape);
    const levels = Array.from({ length: Math.ceil(height / 3) + 1 }, (_, i) =>
      Math.min(3 * i, height),
    );
    this.shifted(height * 0.45 + 2, height * 0.25 + 4, () => this.fill(SHADOW, path));
    for (const level of levels) {
      this.shifted(0, -level, () => this.line(INK, 2 * this.edge, path));
    }
    for (const level of levels) {
      this.shifted(0, -level, () => this.fill(shade(color, -0.36), path));
    }
    this.shifted(0, -height, () => {
      this.fill(shade(color, 0.38), path);
      this.within(path, () => this.shifted(1.5, 3.5, () => this.fill(color, path)));
      onTop?.();
    });
  }

  /** A soft pool of light, in a "#rrggbb" colour.
   * @type {(color: string, x: number, y: number, radius: number, strength: number) => void} */
  glow(color, x, y, radius, strength) {
    const light = this.pen.createRadialGradient(x, y, 0, x, y, radius);
    light.addColorStop(0, color);
    light.addColorStop(1, `${color}00`);
    this.pen.globalAlpha = strength;
    this.fill(light, oval(x, y, radius));
    this.pen.globalAlpha = 1;
  }

  /** @type {(shape: Shape, paint: () => void) => void} */
  within(shape, paint) {
    this.pen.save();
    this.pen.clip(pathOf(shape));
    paint();
    this.pen.restore();
  }

  /** Paints further right and down on the screen, however the brush is turned.
   * @type {(right: number, down: number, paint: () => void) => void} */
  shifted(right, down, paint) {
    const [cos, sin] = [Math.cos(this.#angle), Math.sin(this.#angle)];
    this.placed(right * cos + down * sin, down * cos - right * sin, 1, paint);
  }

  /** @type {(x: number, y: number, size: number, paint: () => void) => void} */
  placed(x, y, size, paint) {
    this.pen.save();
    this.pen.transform(size, 0, 0, size, x, y);
    paint();
    this.pen.restore();
  }

  /** Paints turned clockwise by quarters of a circle, or parts of one.
   * @type {(quarters: number, paint: () => void) => void} */
  turned(quarters, paint) {
    const before = this.#angle;
    this.pen.save();
    this.pen.rotate((quarters * Math.PI) / 2);
    this.#angle += (quarters * Math.PI) / 2;
    paint();
    this.#angle = before;
    this.pen.restore();
  }
}

/** @type {(width: number, height: number, opaque?: boolean) => CanvasRenderingContext2D} */
export function createPen(width, height, opaque = false) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = canvas.getContext("2d", { alpha: !opaque });
  if (pen === null) {
    throw new Error("this browser cannot draw on a canvas");
  }
  return pen;
}

/** Gives a function that makes each thing once.
 * @template T
 * @param {(name: string) => T} make
 * @returns {(name: string) => T} */
export function once(make) {
  const made = new Map();
  return (name) => made.get(name) ?? made.set(name, make(name)).get(name);
}
