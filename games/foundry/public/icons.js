// A picture of each item, within 50 units of its origin. Each has a shape of its own as well as a
// colour, since on a belt it may be only a few pixels wide.
/** @import { Picture } from "./brush.js" */
import { belt, hood, splitterBar, terminal } from "./art-belts.js";
import { assembler, chest, cutter, drill, fire, furnace, hub, turntable } from "./art-machines.js";
import { Brush, box, cog, createPen, INK, IRON, once, oval, PAPER, STEEL, shade } from "./brush.js";
import { STRUCTURES, typeOf } from "./structures.js";

/** @typedef {(brush: Brush, color: string) => void} Painter */

const GOLD = "#ffd35c";

/** @type {(outline: string, lit: string, dark: string, glint?: string) => Painter} */
const lump = (outline, lit, dark, glint) => (brush, color) => {
  brush.flat(color, outline);
  brush.fill(shade(color, 0.32), lit);
  brush.fill(shade(color, -0.3), dark);
  if (glint !== undefined) {
    brush.fill(glint, "M12-2l11 4l-3 11l-11-4ZM-24 6l8 2l-2 8l-8-2Z");
  }
};

/** @type {Painter} */
function plate(brush, color) {
  brush.flat(shade(color, -0.3), box(0, 0, 38, 36, 8));
  brush.fill(color, box(0, -6, 38, 30, 8));
  brush.line(shade(color, 0.6), 7, "M-24 4L-4-22M-6 8L6-8");
}

/** @type {(gem: string, glint: string) => Painter} */
const science = (gem, glint) => (brush, color) => {
  brush.rod(PAPER, 9, gem);
  brush.fill(color, gem);
  brush.fill(shade(color, 0.55), glint);
};

/** @type {(brush: Brush, color: string) => void} */
function circuit(brush, color) {
  brush.rod(GOLD, 6, "M-18-40V40M0-40V40M18-40V40M-40-18H40M-40 0H40M-40 18H40");
  brush.flat(color, box(0, 0, 28, 28, 6));
  brush.fill(shade(color, -0.6), box(0, 0, 13, 13, 3));
}

/** @type {Record<string, [color: string, paint: Painter]>} */
const ITEMS = {
  "iron-ore": [
    "#6f9bd1",
    lump(
      "M-40 6L-24-30L10-40L40-12L32 28L-8 40Z",
      "M-40 6L-24-30L10-40L2-8Z",
      "M-8 40L4 14L40-12L32 28Z",
      "#e3f0ff",
    ),
  ],
  "copper-ore": [
    "#e8793c",
    lump(
      "M-40 22L-30-16L0-42L18-22L34-24L41 18L8 39Z",
      "M-40 22L-30-16L0-42L-4-2Z",
      "M8 39L8 14L34-24L41 18Z",
      "#5fe0c0",
    ),
  ],
  coal: [
    "#23252f",
    (brush, color) => {
      const outline = "M-36-14L-12-36L26-32L38 6L16 36L-26 30Z";
      brush.flat(color, outline);
      brush.line("#9299b0", 4, outline);
      brush.fill("#6c7389", "M-36-14L-12-36L26-32L2-10Z");
    },
  ],
  stone: [
    "#cbb794",
    lump(
      "M-41 12C-42-16-20-33 4-33S42-12 41 12S18 34-2 34S-40 32-41 12Z",
      "M-30-4C-26-20-10-27 6-26C14-14-12 0-30-4Z",
      "M-36 24C-10 28 28 22 40-2C46 28 20 34-2 34Q-26 34-36 24Z",
    ),
  ],
  wood: [
    "#a8703f",
    (brush, color) => {
      brush.rod(color, 38, "M-20 18L22-20");
      brush.flat("#efcd98", oval(-20, 18, 19));
      brush.line(color, 4, oval(-20, 18, 8));
    },
  ],
  "iron-plate": ["#c9d8ec", plate],
  "copper-plate": ["#f59a5b", plate],
  "steel-plate": [
    "#8b9bb8",
    (brush, color) => {
      brush.flat(color, "M-38-38H38V-18H11V18H38V38H-38V18H-11V-18H-38Z");
      brush.fill(shade(color, 0.55), "M-38-38H38V-29H-38ZM-38 18H-11V25H-38ZM11 18H38V25H11Z");
    },
  ],
  "stone-brick": [
    "#c9705a",
    (brush, color) => {
      brush.flat(color, box(0, 0, 41, 29, 5));
      brush.line("#f3dcc6", 5, "M-38 0H38M0-26V0M-20 0V26M20 0V26");
    },
  ],
  "iron-gear-wheel": [
    "#b3c0d6",
    (brush, color) => {
      brush.flat(color, cog(7, 29, 43));
      brush.fill(shade(color, 0.6), oval(0, 0, 20));
      brush.fill(INK, oval(0, 0, 11));
    },
  ],
  "iron-stick": ["#a4b2c9", (brush, color) => brush.rod(color, 11, "M-36 22L22-36M-20 36L36-20")],
  pipe: [
    "#8fb0c4",
    (brush, color) => {
      brush.flat(color, box(0, 0, 34, 17));
      brush.line(shade(color, 0.6), 6, "M-30-7H30");
      brush.flat(IRON, box(-34, 0, 6, 25, 3));
      brush.flat(IRON, box(34, 0, 6, 25, 3));
    },
  ],
  "copper-cable": [
    "#ffab5e",
    (brush, color) => {
      brush.rod(
        color,
        10,
        "M2 0a6 6 0 0 0-12 0a17 17 0 0 0 34 0a28 28 0 0 0-60 0a36 36 0 0 0 56 32",
      );
    },
  ],
  "electronic-circuit": ["#3fc46d", circuit],
  "advanced-circuit": ["#e5484d", circuit],
  "automation-science-pack": ["#f0435a", science("M0-37L38 30H-38Z", "M0-37L0 8L-38 30Z")],
  "logistic-science-pack": [
    "#4cd04c",
    science("M0-39L34-20V20L0 39L-34 20V-20Z", "M0-39L34-20L0 0L-34-20Z"),
  ],
  "small-electric-pole": [
    "#b5804d",
    (brush, color) => {
      brush.rod(color, 12, "M0-34V38M-30-16H30");
      brush.flat("#7fd6e8", oval(-30, -28, 7));
      brush.flat("#7fd6e8", oval(30, -28, 7));
    },
  ],
  lab: [
    "#7fd6e8",
    (brush, color) => {
      brush.rod(IRON, 12, "M-24 38H24M0 36V8");
      brush.rod(color, 26, "M-22 4L22-26");
      brush.flat(PAPER, oval(24, -27, 12));
    },
  ],
};

/** @type {Painter} */
function parcel(brush, color) {
  brush.flat(color, box(0, 0, 36, 36, 6));
  brush.line(shade(color, -0.4), 8, "M0-32V32M-32 0H32");
}

/** @type {(brush: Brush, color: string, reach?: number) => void} */
function arm(brush, color, reach = 1) {
  const [x, y] = reach > 1 ? [-30, -34] : [-22, -16];
  brush.flat(IRON, box(-6, 34, 27, 8, 5));
  brush.rod(STEEL, 6, "M20-2Q14-24 28-24T40-2");
  brush.rod(color, 15, `M-4 24L${x} ${y}L22-28`);
  brush.flat(PAPER, oval(x, y, 5));
}

/** Most structures are shown as they stand, made small.
 * @type {(brush: Brush, type: string) => void} */
function paintStructure(brush, type) {
  const { handler, width, color, reach } = typeOf(type);
  /** @type {(picture: Picture, x?: number, y?: number, frame?: number) => void} */
  const put = (picture, x = 0, y = 0, frame = 0) => {
    brush.edge = 2.5 + 2 * width;
    brush.placed(x, y, 1, () => picture.paint(brush, frame));
  };
  const track = (x = 0) => {
    brush.fill(INK, box(x, 0, 50, 55, 6));
    put(belt(type), x, 0, 8);
  };
  /** @type {Record<string, () => void>} */
  const parts = {
    belt() {
      brush.flat(color, box(0, 0, 46, 48, 10));
      brush.fill("#3a4158", box(0, 0, 32, 48));
      brush.line(color, 11, "M-17-7L0-24L17-7M-17 27L0 10L17 27");
    },
    tunnel: () => [track(), put(hood(type))],
    splitter: () => [track(-50), track(50), put(splitterBar(type), 0, 6)],
    drill: () => [put(drill(type), 0, 12), put(cutter(type), 0, -8)],
    furnace: () => [put(furnace(type)), put(fire(type))],
    assembler: () => [put(assembler(type), 0, 6), put(turntable, 0, -14)],
    chest: () => put(chest(type)),
    hub: () => put(hub),
    arm: () => brush.placed(0, 0, 1.15, () => arm(brush, color, reach)),
  };
  brush.placed(
    0,
    0,
    (width === 1 ? 0.84 : 0.92) / width,
    parts[handler] ?? (() => put(terminal(type))),
  );
}

/** @type {(brush: Brush, name: string) => void} */
export function paintIcon(brush, name) {
  brush.edge = 6;
  if (name in STRUCTURES) {
    paintStructure(brush, name);
  } else {
    const [color, paint] = (Object.hasOwn(ITEMS, name) && ITEMS[name]) || ["#c9a877", parcel];
    paint(brush, color);
  }
}

/** Gives the pictures of items that are so many tiles wide.
 * @param {number} size */
export function iconsOfSize(size) {
  return once(
    /** @returns {Picture} */
    (name) => ({
      bounds: [-50 * size, -50 * size, 50 * size, 50 * size],
      paint: (brush) => brush.placed(0, 0, size, () => paintIcon(brush, name)),
    }),
  );
}

/** A new canvas for the page, so many CSS pixels wide.
 * @type {(name: string, pixels?: number) => HTMLCanvasElement} */
export function icon(name, pixels = 32) {
  const size = Math.ceil(pixels * Math.max(devicePixelRatio, 2));
  const brush = new Brush(createPen(size, size));
  brush.placed(size / 2, size / 2, size / 100, () => paintIcon(brush, name));
  const { canvas } = brush.pen;
  canvas.style.width = `${pixels}px`;
  canvas.style.height = `${pixels}px`;
  return canvas;
}

/** @param {string} name */
export function colorOf(name) {
  return (Object.hasOwn(ITEMS, name) && ITEMS[name]?.[0]) || typeOf(name).color;
}
