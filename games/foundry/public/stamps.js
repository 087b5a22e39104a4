// Paints each picture once at the present zoom, and from then on copies it pixel for pixel. That is
// sharp at every zoom, and quick even with no graphics card.
/** @import { Picture } from "./brush.js" */
import { Brush, createPen, UNITS } from "./brush.js";

/** @typedef {{ canvas: HTMLCanvasElement, left: number, top: number }} Stamp */

export class Stamps {
  /** Pixels of the canvas in a tile. It is even, so that tiles and their centres lie on pixels. */
  scale = 0;
  /** The pixel at which the plane's origin lies. */
  x = 0;
  y = 0;
  /** @type {Map<Picture, Stamp[]>} */
  #painted = new Map();

  /** @param {CanvasRenderingContext2D} pen */
  constructor(pen) {
    this.pen = pen;
  }

  /** @type {(scale: number, x: number, y: number) => void} */
  aim(scale, x, y) {
    if (scale !== this.scale) {
      this.#painted.clear();
    }
    this.scale = scale;
    this.x = x;
    this.y = y;
  }

  /** Draws a picture with its origin at a place, in tiles.
   * @type {(picture: Picture, x: number, y: number, frame?: number) => void} */
  put(picture, x, y, frame = 0) {
    const stamp = this.#painted.get(picture)?.[frame] ?? this.#paint(picture, frame);
    this.pen.drawImage(
      stamp.canvas,
      Math.round(x * this.scale) + this.x + stamp.left,
      Math.round(y * this.scale) + this.y + stamp.top,
    );
  }

  /** Paints afresh, for what is rare or never the same twice.
   * @type {(x: number, y: number, paint: (brush: Brush) => void) => void} */
  sketch(x, y, paint) {
    const brush = new Brush(this.pen);
    const { scale } = this;
    brush.placed(x * scale + this.x, y * scale + this.y, scale / UNITS, () => paint(brush));
  }

  /** @type {(picture: Picture, frame: number) => Stamp} */
  #paint(picture, frame) {
    const size = this.scale / UNITS;
    const pixels = (/** @type {number} */ units) => (units * this.scale) / UNITS;
    const [west, north, east, south] = picture.bounds;
    const [left, top] = [Math.floor(pixels(west)), Math.floor(pixels(north))];
    const pen = createPen(Math.ceil(pixels(east)) - left, Math.ceil(pixels(south)) - top);
    pen.setTransform(size, 0, 0, size, -left, -top);
    picture.paint(new Brush(pen), frame);
    const stamp = { canvas: pen.canvas, left, top };
    const frames = this.#painted.get(picture) ?? [];
    frames[frame] = stamp;
    this.#painted.set(picture, frames);
    return stamp;
  }
}
