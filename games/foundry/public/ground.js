// The ground and its ore. They are painted on a sheet a little larger than the window, and again
// only when the camera leaves it.
/** @import { Brush, Picture } from "./brush.js" */
/** @import { Entity } from "/tellus/tellus.js" */
import { chance, createPen, once, oval, shade } from "./brush.js";
import { colorOf, paintIcon } from "./icons.js";
import { Stamps } from "./stamps.js";
import { tileKey } from "./structures.js";

/** @typedef {Entity<"ore", { ore: string, rows: readonly string[] }>} Patch */

const SAND = "#e8dab4";
const TERRACES = /** @type {const} */ ([
  [0.36, "#dbd9a8"],
  [0.45, "#bcd197"],
  [0.6, "#aac88c"],
]);
const GRASSY = TERRACES[1][0];
const STAINS = new Map([
  ["iron-ore", "#a3b1bd"],
  ["copper-ore", "#d9a982"],
  ["coal", "#85837f"],
  ["stone", "#c2b294"],
]);
const MARGIN = 160; // pixels
const VARIANTS = 8;

/** @type {(x: number, y: number, seed: number) => number} */
function noise(x, y, seed) {
  const [column, row] = [Math.floor(x), Math.floor(y)];
  const ease = (/** @type {number} */ part) => part * part * (3 - 2 * part);
  const [u, v] = [ease(x - column), ease(y - row)];
  const along = (/** @type {number} */ at) =>
    chance(column, at, seed) * (1 - u) + chance(column + 1, at, seed) * u;
  return along(row) * (1 - v) + along(row + 1) * v;
}

/** @type {(x: number, y: number) => number} */
function lushness(x, y) {
  return 0.72 * noise((x + y / 2) / 15, (y - x / 2) / 15, 1) + 0.28 * noise(x / 4.1, y / 4.1, 2);
}

/** Fills all of a grid of heights that lies above a level, as a contour map would.
 * @type {(pen: CanvasRenderingContext2D, heights: number[][], level: number) => void} */
function fillAbove(pen, heights, level) {
  const above = (/** @type {number} */ x, /** @type {number} */ y) =>
    (heights[y]?.[x] ?? 0) - level;
  const columns = (heights[0]?.length ?? 0) - 1;
  for (let y = 0; y + 1 < heights.length; y++) {
    pen.beginPath();
    for (let x = 0; x < columns; x++) {
      const start = x;
      while (
        above(x, y) > 0 &&
        above(x, y + 1) > 0 &&
        above(x + 1, y) > 0 &&
        above(x + 1, y + 1) > 0
      ) {
        x++;
      }
      if (x > start) {
        pen.rect(start, y, x - start, 1);
      }
      let drawn = 0;
      for (let corner = 0; corner < 4; corner++) {
        const [ax, ay] = [x + (((corner + 1) >> 1) & 1), y + (corner >> 1)];
        const [bx, by] = [x + (((corner + 2) >> 1) & 1), y + (((corner + 1) >> 1) & 1)];
        const [a, b] = [above(ax, ay), above(bx, by)];
        if (a > 0) {
          pen[drawn++ ? "lineTo" : "moveTo"](ax, ay);
        }
        if (a > 0 !== b > 0) {
          const part = a / (a - b);
          pen[drawn++ ? "lineTo" : "moveTo"](ax + (bx - ax) * part, ay + (by - ay) * part);
        }
      }
    }
    pen.fill();
  }
}

/** @type {(paint: (brush: Brush, variant: number) => void) => Picture} */
const scatter = (paint) => ({
  bounds: [-56, -56, 56, 56],
  paint(brush, variant) {
    const [x, y] = [chance(variant, 1) - 0.5, chance(variant, 2) - 0.5];
    brush.placed(50 * x, 50 * y, 0.8 + chance(variant, 3) * 0.4, () => paint(brush, variant));
  },
});

const tuft = scatter((brush, variant) => {
  brush.line("#93ad6f", 4.5, "M-7 6L-13-6M0 6V-11M7 6L13-5");
  if (variant < 2) {
    brush.fill(variant === 0 ? "#fffaf0" : "#f7d774", oval(0, -13, 6));
  }
});

const pebbles = scatter((brush) => {
  brush.fill("#cdbd93", oval(-6, 0, 9, 6));
  brush.fill("#cdbd93", oval(12, 8, 5, 3.5));
});

const stain = once(
  /** @returns {Picture} */
  (ore) => ({
    bounds: [-84, -84, 84, 84],
    paint(brush, variant) {
      const color = STAINS.get(ore) ?? shade(colorOf(ore), 0.3);
      brush.fill(color, oval(0, 0, 72 + 10 * chance(variant, 4), 72 + 10 * chance(variant, 5)));
    },
  }),
);

/** Its frame is a variant, plus VARIANTS where it is thin. */
const rocks = once(
  /** @returns {Picture} */
  (ore) => ({
    bounds: [-70, -70, 70, 70],
    paint(brush, frame) {
      const sizes = frame < VARIANTS ? [0.26, 0.36, 0.56] : [0.24, 0.38];
      for (const [index, size] of sizes.entries()) {
        const angle = 2 * Math.PI * (chance(frame, 6) + index / sizes.length);
        const far = 16 + 18 * chance(frame, index, 7);
        brush.placed(far * Math.cos(angle), far * Math.sin(angle), size, () => {
          brush.fill("#2a24182a", oval(12, 22, 48, 32));
          brush.pen.globalAlpha = 0.8;
          brush.turned(chance(frame, index, 8) - 0.5, () => paintIcon(brush, ore));
        });
      }
    },
  }),
);

export class Ground {
  /** @type {Set<Patch>} */
  #patches = new Set();
  /** @type {Map<number, string> | null} */
  #ore = null;
  #sheet = new Stamps(createPen(1, 1, true));
  #stale = true;

  /** Takes note that a patch has come or changed, or that it has gone.
   * @type {(patch: Patch, present: boolean) => void} */
  note(patch, present) {
    this.#patches[present ? "add" : "delete"](patch);
    this.#ore = null;
    this.#stale = true;
  }

  /** @type {(x: number, y: number) => string | undefined} */
  oreAt(x, y) {
    this.#ore ??= this.#survey();
    return this.#ore.get(tileKey(x, y));
  }

  /** @param {Stamps} stamps */
  draw({ pen, scale, x, y }) {
    const sheet = this.#sheet;
    const { canvas } = sheet.pen;
    const [width, height] = [pen.canvas.width + 2 * MARGIN, pen.canvas.height + 2 * MARGIN];
    const strayed = Math.max(Math.abs(sheet.x - MARGIN - x), Math.abs(sheet.y - MARGIN - y));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      this.#stale = true;
    }
    if (this.#stale || sheet.scale !== scale || strayed > MARGIN) {
      sheet.aim(scale, x + MARGIN, y + MARGIN);
      this.#paint();
      this.#stale = false;
    }
    pen.drawImage(canvas, x - sheet.x, y - sheet.y);
  }

  #survey() {
    const ore = new Map();
    for (const patch of this.#patches) {
      const { rows } = patch.fields;
      const { x, y } = patch.newestPose();
      const left = Math.round(x - (rows[0]?.length ?? 0) / 2);
      const top = Math.round(y - rows.length / 2);
      for (const [down, row] of rows.entries()) {
        for (const { index } of row.matchAll(/[^. ]/g)) {
          ore.set(tileKey(left + index, top + down), patch.fields.ore);
        }
      }
    }
    return ore;
  }

  #paint() {
    const sheet = this.#sheet;
    const { pen, scale } = sheet;
    const { width, height } = pen.canvas;
    const [left, top] = [Math.floor(-sheet.x / scale) - 1, Math.floor(-sheet.y / scale) - 1];
    const [columns, rows] = [Math.ceil(width / scale) + 3, Math.ceil(height / scale) + 3];
    /** @param {(x: number, y: number, variant: number, ore?: string) => void} visit */
    const eachTile = (visit) => {
      for (let y = top; y < top + rows; y++) {
        for (let x = left; x < left + columns; x++) {
          visit(x, y, Math.floor(chance(x, y) * VARIANTS), this.oreAt(x, y));
        }
      }
    };

    this.#paintLand(left, top, columns, rows);
    eachTile((x, y, variant, ore) => {
      if (ore !== undefined) {
        sheet.put(stain(ore), x + 0.5, y + 0.5, variant);
      } else if (chance(x, y, 9) < 0.09) {
        sheet.put(lushness(x + 0.5, y + 0.5) > GRASSY ? tuft : pebbles, x + 0.5, y + 0.5, variant);
      }
    });
    pen.fillStyle = "#3a34200d";
    for (let x = left; x < left + columns; x++) {
      pen.fillRect(x * scale + sheet.x, 0, 1, height);
    }
    for (let y = top; y < top + rows; y++) {
      pen.fillRect(0, y * scale + sheet.y, width, 1);
    }
    eachTile((x, y, variant, ore) => {
      if (ore !== undefined) {
        const thick = [-1, 1].every((by) => this.oreAt(x + by, y) && this.oreAt(x, y + by));
        sheet.put(rocks(ore), x + 0.5, y + 0.5, thick ? variant : variant + VARIANTS);
      }
    });
  }

  /** @type {(left: number, top: number, columns: number, rows: number) => void} */
  #paintLand(left, top, columns, rows) {
    const { pen, scale, x, y } = this.#sheet;
    const fine = scale < 32 ? 1 : 2; // samples across a tile
    const heights = Array.from({ length: rows * fine + 1 }, (_, row) =>
      Array.from({ length: columns * fine + 1 }, (_, column) =>
        lushness(left + column / fine, top + row / fine),
      ),
    );
    pen.fillStyle = SAND;
    pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
    pen.setTransform(scale / fine, 0, 0, scale / fine, left * scale + x, top * scale + y);
    for (const [level, color] of TERRACES) {
      pen.fillStyle = color;
      fillAbove(pen, heights, level);
    }
    pen.resetTransform();
  }
}
