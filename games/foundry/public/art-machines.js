// Machines, chests and arms. A machine is a still body, and a small moving part over it.
/** @import { Brush, Picture } from "./brush.js" */
import { box, cog, INK, IRON, once, oval, PAPER, STEEL, shade } from "./brush.js";
import { typeOf } from "./structures.js";

/** In a moving part's cycle. */
export const FRAMES = 12;

/** In an arm's swing, from where it picks up to where it drops. */
export const SWING_FRAMES = 24;

/** How far above a machine's centre its upper face is drawn, in tiles. */
export const DECK = 0.2;

const PIT = "#30364a";
const GOLD = "#ffd35c";
const CORNERS = /** @type {const} */ ([
  [-1, -1],
  [1, -1],
  [-1, 1],
  [1, 1],
]);

/** @param {string} type */
const halfOf = (type) => typeOf(type).width * 50;

/** @type {(half: number) => Picture["bounds"]} */
const around = (half) => [-half - 4, -half - 34, half + 14, half + 12];

/** @type {(brush: Brush, apart: number, color: string) => void} */
function paintBolts(brush, apart, color) {
  for (const [x, y] of CORNERS) {
    brush.fill(shade(color, -0.5), oval(x * apart, y * apart + 1.5, 6));
    brush.fill(shade(color, 0.55), oval(x * apart, y * apart, 4.5));
  }
}

// ---- Drills

/** By its quarter. */
export const drill = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-halfOf(type) - 30, -halfOf(type) - 40, halfOf(type) + 36, halfOf(type) + 34],
    paint(brush, quarter) {
      const { color, port } = typeOf(type);
      const half = halfOf(type);
      const [foot, deck, spout] = [half - 27, half * 0.66, (port?.x ?? 0) * 100];
      brush.turned(quarter, () => {
        for (const [x, y] of CORNERS) {
          brush.solid(IRON, box(x * foot, y * foot, 17, 17, 7), 6);
          brush.shifted(0, -9, () => brush.rod(STEEL, 13, `M0 0L${x * foot} ${y * foot}`));
        }
        brush.solid(shade(color, -0.2), box(spout, 22 - half, 23, 32, 6), 10, () => {
          brush.flat(PAPER, `M${spout} ${-half - 6}l13 18h-26Z`);
        });
        brush.solid(color, box(0, 0, deck, deck, deck * 0.55), DECK * 100, () => {
          brush.flat(PIT, oval(0, 0, half * 0.5));
          brush.pen.setLineDash([half * 0.13]);
          brush.pen.lineCap = "butt";
          brush.line(shade(color, 0.6), half * 0.05, oval(0, 0, half * 0.58));
        });
      });
    },
  }),
);

export const cutter = once(
  /** @returns {Picture} */
  (type) => {
    const size = halfOf(type) * 0.5;
    return {
      bounds: [-size, -size, size, size],
      paint(brush, frame) {
        brush.edge = 2.5;
        brush.placed(0, 0, size / 50, () => {
          brush.turned(((frame / FRAMES) * 4) / 3, () => {
            brush.flat(IRON, cog(9, 36, 46));
            brush.flat(STEEL, oval(0, 0, 33));
          });
          for (let flute = 0; flute < 3; flute++) {
            brush.turned(((flute + frame / FRAMES) * 4) / 3, () => {
              brush.fill(PAPER, "M0 0C-18-8-14-30 6-32Q14-31 19-27C-2-28-8-12 0 0Z");
              brush.line(INK, 3.5, "M0 0C-18-8-14-30 6-32");
            });
          }
          brush.flat(typeOf(type).color, oval(0, 0, 7));
        });
      },
    };
  },
);

// ---- Furnaces, which are painted for two tiles and scaled

const MOUTH = "M-34 80V58a34 30 0 0 1 68 0V80Z";

/** @type {(brush: Brush, color: string) => void} */
function paintKiln(brush, color) {
  const dome = "M-84 68V4C-84-56-48-84 0-84S84-56 84 4V68Q84 84 66 84H-66Q-84 84-84 68Z";
  brush.placed(9, 7, 1, () => brush.fill("#2a24183a", dome));
  brush.flat(shade(color, -0.22), dome);
  brush.within(dome, () => {
    brush.fill(color, oval(-12, -18, 84, 82));
    brush.fill(shade(color, 0.2), oval(-24, -42, 46, 34));
    const mortar = `${shade(color, -0.6)}66`;
    brush.line(mortar, 3, "M-90-44Q0-4 90-44M-90-8Q0 32 90-8M-90 26Q0 60 90 26M-90 56Q0 84 90 56");
    brush.line(mortar, 3, "M-42-28l-8 32M42-28l8 32M0-24v34M-24 10l-2 20M24 10l2 20M-66 2l-3 30");
    brush.line(mortar, 3, "M66 2l3 30M-58 38v25M58 38v25M-32-52l-14 22M32-52l14 22");
  });
  brush.solid(shade(color, -0.1), oval(0, -52, 27, 18), 24, () => {
    brush.fill(INK, oval(0, -52, 18, 11));
  });
}

/** @type {(brush: Brush, color: string) => void} */
function paintOven(brush, color) {
  const shell = box(0, 0, 84, 84, 22);
  brush.placed(9, 7, 1, () => brush.fill("#2a24183a", shell));
  brush.flat(shade(color, -0.3), shell);
  brush.fill(shade(color, 0.35), box(0, -34, 84, 50, 22));
  brush.fill(color, box(1, -32, 83, 48, 21));
  brush.placed(0, -32, 1, () => {
    brush.line(
      shade(color, -0.45),
      5,
      "M-66-14h22M-66 0h22M-66 14h22M66-14h-22M66 0h-22M66 14h-22",
    );
  });
  for (const x of [-64, 64]) {
    brush.line(shade(color, -0.6), 9, `M${x} 36v30`);
    brush.line(GOLD, 4, `M${x} 36v30`);
  }
  brush.solid(IRON, oval(0, -42, 27, 20), 32, () => brush.fill(INK, oval(0, -42, 18, 12)));
}

export const furnace = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: around(halfOf(type)),
    paint(brush) {
      const { color } = typeOf(type);
      brush.placed(0, 0, halfOf(type) / 100, () => {
        (type === "stone-furnace" ? paintKiln : paintOven)(brush, color);
        brush.rod(shade(color, 0.3), 9, MOUTH);
        brush.fill(INK, MOUTH);
      });
    },
  }),
);

export const fire = once(
  /** @returns {Picture} */
  (type) => {
    const size = halfOf(type) / 100;
    return {
      bounds: [-80 * size, -20 * size, 80 * size, 144 * size],
      paint(brush, frame) {
        const wave = (/** @type {number} */ lead) =>
          Math.sin((frame / FRAMES) * 2 * Math.PI + lead);
        /** @type {(color: string, x: number, side: number, tall: number) => void} */
        const tongue = (color, x, side, tall) => {
          const tip = `${x + 4 * wave(x + 1)} ${82 - tall - 6 * wave(x)}`;
          brush.fill(color, `M${x - side} 82Q${x - side} 62 ${tip}Q${x + side} 62 ${x + side} 82Z`);
        };
        brush.placed(0, 0, size, () => {
          brush.glow("#ffa22e", 0, 62, 80, 0.72 + 0.08 * wave(0));
          brush.within(MOUTH, () => {
            brush.fill("#c8371f", MOUTH);
            for (const x of [-20, 20, 0]) {
              tongue("#ff8a24", x, 18, x === 0 ? 48 : 36);
            }
            tongue(GOLD, -9, 13, 28);
            tongue(GOLD, 11, 12, 24);
            tongue(PAPER, 1, 8, 14);
          });
        });
      },
    };
  },
);

/** Rises from a chimney at its origin, over three cycles' frames.
 * @type {Picture} */
export const smoke = {
  bounds: [-24, -90, 56, 14],
  paint(brush, frame) {
    brush.fill("#ff8a24", oval(0, 1, 14, 8));
    brush.fill(GOLD, oval(0, 2, 8, 4));
    for (let puff = 0; puff < 3; puff++) {
      const age = (puff + frame / (3 * FRAMES)) / 3;
      brush.pen.globalAlpha = 0.85 * Math.min(6 * age, 1 - age);
      brush.fill(PAPER, oval(30 * age * age, -6 - 60 * age, 8 + 15 * age));
    }
  },
};

// ---- Assemblers

export const assembler = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: around(halfOf(type)),
    paint(brush) {
      const { color } = typeOf(type);
      brush.placed(0, 0, halfOf(type) / 150, () => {
        brush.solid(color, box(0, 6, 136, 130, 30), 26, () => {
          brush.line(shade(color, -0.2), 4, box(0, 6, 118, 112, 18));
          for (const quarter of [0, 1, 2, 3]) {
            brush.placed(0, 6, 1, () =>
              brush.turned(quarter, () => {
                brush.flat(STEEL, box(0, -108, 26, 18, 6));
                brush.line(IRON, 4, "M-13-117v14M0-117v14M13-117v14");
              }),
            );
          }
          brush.placed(0, 6, 1, () => paintBolts(brush, 96, color));
          brush.flat(shade(color, 0.5), oval(0, 6, 94));
          brush.flat(PIT, oval(0, 6, 82));
        });
        brush.line(shade(color, -0.65), 5, "M-96 119v8M-82 119v8M-68 119v8M68 119v8M82 119v8");
        brush.line(shade(color, -0.65), 5, "M96 119v8");
      });
    },
  }),
);

/** The table on which an assembler shows its recipe.
 * @type {Picture} */
export const turntable = {
  bounds: [-82, -82, 82, 82],
  paint(brush, frame) {
    brush.edge = 2.5;
    brush.turned(frame / FRAMES / 3, () => brush.flat(GOLD, cog(12, 64, 77)));
    brush.flat(PAPER, oval(0, 0, 53));
  },
};

// ---- Chests and the hub

export const chest = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-50, -56, 56, 56],
    paint(brush) {
      const { color } = typeOf(type);
      brush.solid(color, box(0, 9, 40, 33, 7), 18, () => {
        brush.line(shade(color, -0.22), 2.5, "M-38-2h76M-38 20h76");
        brush.fill(shade(color, -0.45), box(-25, 9, 4.5, 33));
        brush.fill(shade(color, -0.45), box(25, 9, 4.5, 33));
      });
      brush.edge = 2.5;
      brush.flat(GOLD, box(0, 27, 7, 8, 3));
    },
  }),
);

/** @type {Picture} */
export const hub = {
  bounds: around(200),
  paint(brush) {
    const { color } = typeOf("hub");
    const outline = "M-140-182H140L190-132V140L140 190H-140L-190 140V-132Z";
    brush.solid("#56608a", outline, 14, () => {
      for (const quarter of [0, 1, 2, 3]) {
        brush.placed(0, 4, 1, () =>
          brush.turned(quarter, () => {
            for (const x of [-90, -30, 30, 90]) {
              brush.line(GOLD, 7, `M${x - 13}-172l13 12l13-12`);
            }
          }),
        );
      }
    });
    for (const [x, y] of CORNERS) {
      brush.solid("#f4705f", oval(x * 134, y * 130 - 4, 21), 22, () => {
        brush.fill(PAPER, oval(x * 134, y * 130 - 4, 9));
      });
    }
    brush.solid(color, oval(0, 10, 138, 134), 30, () => {
      brush.flat(PIT, oval(0, 10, 114));
      brush.flat(shade("#7fd6e8", 0.25), oval(0, 10, 82));
      brush.within(oval(0, 10, 82), () => {
        brush.fill("#5fb9d6", oval(0, 10, 82));
        brush.fill("#9fe3f0", oval(-12, -4, 78));
      });
      brush.line(PAPER, 8, "M-64-8A66 66 0 0 1-24-52");
    });
  },
};

// ---- Arms

/** By its quarter. The arrow points to where it drops. */
export const armBase = once(
  /** @returns {Picture} */
  (type) => ({
    bounds: [-50, -54, 52, 52],
    paint(brush, quarter) {
      brush.edge = 3.5;
      brush.turned(quarter, () =>
        brush.solid(IRON, "M0-42L27-14V18Q27 28 17 28H-17Q-27 28-27 18V-14Z", 6, () => {
          brush.fill(shade(typeOf(type).color, 0.3), "M0-36L13-22H-13Z");
        }),
      );
    },
  }),
);

/** Where the hand of an arm that faces north is, in units. It draws in as it swings round.
 * @type {(reach: number, swing: number) => { x: number, y: number }} */
export function handOf(reach, swing) {
  const far = (reach * 100 - 12 + 26 * swing) * (1 - 0.48 * Math.sin(Math.PI * swing));
  return { x: -far * Math.sin(Math.PI * swing), y: far * Math.cos(Math.PI * swing) };
}

/** @type {(brush: Brush, color: string, x: number, y: number, quarter: number) => void} */
function paintLimb(brush, color, x, y, quarter) {
  const far = Math.hypot(x, y);
  const bend = 12 + 0.1 * far;
  const limb = `M0 0L${bend} ${-far * 0.42}L0 ${22 - far}`;
  brush.edge = 3.5;
  brush.turned(quarter + Math.atan2(x, -y) / (Math.PI / 2), () => {
    brush.shifted(7, 11, () => brush.line("#2a241830", 15, limb));
    brush.rod(STEEL, 5, `M-16 ${-far - 2}Q-19 ${20 - far} 0 ${21 - far}T16 ${-far - 2}`);
    brush.rod(color, 12, limb);
    brush.flat(shade(color, 0.55), oval(bend, -far * 0.42, 7));
    brush.flat(color, oval(0, 0, 14));
    brush.fill(INK, oval(0, 0, 5));
  });
}

/** A picture for each quarter, whose frames are its swing. Each spans only the side swung through. */
export const limbs = once((type) => {
  const { color, reach = 1 } = typeOf(type);
  const [long, wide, back] = [reach * 100 + 34, reach * 62 + 40, 50];
  /** @type {Picture["bounds"][]} */
  const sides = [
    [-wide, -long, back, long],
    [-long, -wide, long, back],
    [-back, -long, wide, long],
    [-long, -back, long, wide],
  ];
  return sides.map(
    /** @returns {Picture} */
    (bounds, quarter) => ({
      bounds,
      paint(brush, frame) {
        const { x, y } = handOf(reach, frame / SWING_FRAMES);
        paintLimb(brush, color, x, y, quarter);
      },
    }),
  );
});

// ---- Badges

/** @type {(color: string, paint: (brush: Brush) => void) => Picture} */
function badge(color, paint) {
  return {
    bounds: [-32, -32, 32, 32],
    paint(brush) {
      brush.flat(PAPER, oval(0, 0, 27));
      brush.fill(color, oval(0, 0, 23));
      paint(brush);
    },
  };
}

export const BADGES = {
  unfuelled: badge("#e5484d", (brush) => {
    brush.fill(
      PAPER,
      "M1-18C4-8 13-4 13 5a13 12 0 0 1-26 0C-13 0-10-4-7-7C-6-3-4-2-3-2C-4-8-3-13 1-18Z",
    );
    brush.fill("#e5484d", "M0 3Q6 8 5 12a5 5 0 0 1-10 0Q-5 8 0 3Z");
  }),
  blocked: badge("#e9a02b", (brush) => brush.line(PAPER, 7, "M-7-9V9M7-9V9")),
  unset: badge("#4d84e2", (brush) => {
    brush.line(PAPER, 6, "M-8-7C-7-18 9-17 8-7C7-1 0-2 0 4M0 14v.1");
  }),
};
