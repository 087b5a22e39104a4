// Belts and what stands on them. Each is painted facing north, and turned by its frame.
/** @import { Brush, Picture } from "./brush.js" */
import { box, INK, IRON, once, oval, PAPER, STEEL, shade } from "./brush.js";
import { typeOf } from "./structures.js";

export const BENDS = ["straight", "left", "right"];

/** A belt's pattern repeats after this many frames, which are half a tile of travel. */
export const BELT_FRAMES = 16;

const BED = "#464e66";
const TREAD = "#59627d";

/** @type {(brush: Brush, color: string, slide: number) => void} */
function paintStraight(brush, color, slide) {
  brush.fill(INK, box(0, 0, 49, 50));
  brush.fill(color, box(0, 0, 46.5, 50));
  brush.fill(INK, box(0, 0, 39.5, 50));
  brush.fill(BED, box(0, 0, 37.5, 50));
  brush.within(box(0, 0, 37.5, 50), () => {
    for (let y = 100 - 50 * slide; y > -100; y -= 50) {
      brush.placed(0, y, 1, () => paintTread(brush, color));
    }
  });
}

/** @type {(brush: Brush, color: string) => void} */
function paintTread(brush, color) {
  brush.line(TREAD, 7, "M-31 13L0-7L31 13");
  brush.line(shade(color, -0.15), 7, "M-9-1.2L0-7L9-1.2");
}

/** Items leave northwards, having turned about a corner: to the left if `side` is -1.
 * @type {(brush: Brush, color: string, slide: number, side: number) => void} */
function paintCurve(brush, color, slide, side) {
  brush.pen.scale(side, 1);
  const ring = oval(50, -50, 50);
  brush.within(box(0, 0, 50, 50), () => {
    brush.line(INK, 98, ring);
    brush.line(color, 93, ring);
    brush.line(INK, 79, ring);
    brush.line(BED, 75, ring);
    for (let along = slide / 2 - 0.5; along < 1.5; along += 0.5) {
      brush.placed(50, -50, 1, () =>
        brush.turned(along - 1, () => brush.placed(-50, 0, 1, () => paintTread(brush, color))),
      );
    }
  });
}

/** @type {(bend: number, quarter: number, slide: number) => number} */
export const beltFrame = (bend, quarter, slide) => (bend * 4 + quarter) * BELT_FRAMES + slide;

/** One tile of belt, in a type's colour. */
export const belt = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-50, -50, 50, 50],
    paint(brush, frame) {
      const { color } = typeOf(type);
      const slide = (frame % BELT_FRAMES) / BELT_FRAMES;
      const shape = Math.floor(frame / BELT_FRAMES);
      const bend = BENDS[shape >> 2];
      brush.turned(shape & 3, () =>
        bend === "straight"
          ? paintStraight(brush, color, slide)
          : paintCurve(brush, color, slide, bend === "left" ? -1 : 1),
      );
    },
  }),
);

/** The hood over a tunnel's mouth. Its frame is the quarter, plus 4 for an exit. */
export const hood = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-60, -70, 66, 66],
    paint(brush, frame) {
      const exit = frame >= 4;
      brush.turned((frame & 3) + (exit ? 2 : 0), () => {
        brush.fill("#1b1e2a99", box(0, 12, 38, 12));
        brush.solid(typeOf(type).color, box(0, -20, 47, 28, [12, 12, 4, 4]), 11, () => {
          brush.fill(shade(typeOf(type).color, -0.55), box(0, 3, 46, 5));
          brush.line(INK, 8, exit ? "M-15-31L0-17L15-31" : "M-15-17L0-31L15-17");
        });
      });
    },
  }),
);

/** The bar across a splitter. Its frame is the quarter, plus 4 or 8 if it favours left or right. */
export const splitterBar = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-106, -118, 116, 114],
    paint(brush, frame) {
      const favoured = [0, -50, 50][frame >> 2];
      brush.turned(frame & 3, () => {
        brush.solid(typeOf(type).color, box(0, 2, 96, 27, 12), 11, () => {
          for (const x of [-50, 50]) {
            const color = favoured === x ? PAPER : favoured === 0 ? INK : `${INK}55`;
            brush.line(color, 8, `M${x * 1.15 - 15} 9l15-14l15 14`);
          }
          brush.flat(STEEL, oval(0, 2, 14));
          brush.line(INK, 4, "M0 10V3L-6-5M0 3L6-5");
        });
      });
    },
  }),
);

/** A source or a sink, by its quarter. */
export const terminal = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-56, -68, 62, 62],
    paint(brush, quarter) {
      const { color, handler } = typeOf(type);
      brush.turned(quarter, () =>
        brush.solid(color, box(0, 0, 44, 44, 14), 10, () => {
          if (handler === "source") {
            brush.flat(PAPER, "M0-26L24 2H9V26H-9V2H-24Z");
          } else {
            brush.flat(IRON, oval(0, 0, 27));
            brush.fill(INK, oval(0, 0, 18));
          }
        }),
      );
    },
  }),
);
