// The players' heroes, painted afresh in each frame.
/** @import { Brush } from "./brush.js" */
/** @import { Stamps } from "./stamps.js" */
/** @import { Hero } from "../types.ts" */
import { box, INK, oval, PAPER, STEEL, shade } from "./brush.js";
import { drawTag } from "./marks.js";

export const HEAD = 1.36; // tiles from its feet to its name

const SUITS = [
  "#e5484d",
  "#3f83d6",
  "#21a7a0",
  "#9561cf",
  "#e873a8",
  "#f07b3a",
  "#5563c9",
  "#58a942",
];
const SKIN = ["#f6d0a6", "#d9a273", "#9c6a45"];

/** @param {Hero} hero */
export const suitOf = (hero) => SUITS[hero.fields.color % SUITS.length] ?? INK;

export class HeroFigure {
  x = Number.NaN;
  y = Number.NaN;
  #facing = 0;
  #walked = 0; // tiles since it last stood still, which set the phase of its legs

  /** @param {Hero} hero */
  constructor(hero) {
    this.hero = hero;
  }

  /** @param {import("/tellus/tellus.js").Pose} pose */
  moveTo({ x, y, facing }) {
    const moved = Math.hypot(x - this.x, y - this.y);
    this.#walked = moved > 0.001 ? this.#walked + moved : 0;
    this.x = x;
    this.y = y;
    this.#facing = facing;
  }

  /** @type {(stamps: Stamps, now: number) => void} */
  draw(stamps, now) {
    const mining = this.hero.step(now).pairs.action === "mine" && this.hero.progress(now) < 1;
    const angle = (this.#facing * Math.PI) / 180;
    // On whole pixels, as the camera is, or a hero whom it follows would tremble.
    const snap = (/** @type {number} */ at) => Math.round(at * stamps.scale) / stamps.scale;
    stamps.sketch(snap(this.x), snap(this.y), (brush) => {
      brush.fill("#2a24183a", oval(3, 4, 31, 13));
      brush.pen.scale(Math.cos(angle) < -0.1 ? -1 : 1, 1);
      this.#paint(brush, Math.abs(Math.cos(angle)), Math.sin(angle) < -0.75, mining ? now : 0);
    });
  }

  /** @type {(stamps: Stamps, ratio: number) => void} */
  drawName(stamps, ratio) {
    const { name } = this.hero.fields;
    drawTag(stamps, ratio, this.x, this.y - HEAD, name, shade(suitOf(this.hero), -0.25));
  }

  /** `aside` is how far it looks to the right, from 0 to 1.
   * @type {(brush: Brush, aside: number, away: boolean, mining: number) => void} */
  #paint(brush, aside, away, mining) {
    const suit = suitOf(this.hero);
    const skin = SKIN[this.hero.fields.color % SKIN.length] ?? PAPER;
    const stride = Math.sin(this.#walked * 3.2);
    brush.edge = 3.5;
    for (const side of [-1, 1]) {
      const foot = `${side * (10 + 14 * stride * aside)} ${-4 - Math.max(side * stride, 0) * 9}`;
      brush.rod("#465070", 12, `M${side * 9}-28L${foot}`);
    }
    brush.pen.translate(0, -3 * Math.abs(stride));
    brush.rod(suit, 10, `M-19-54L${-27 + 6 * stride}-35`);
    brush.flat(suit, box(0, -43, 20, 20, [14, 14, 8, 8]));
    brush.fill(shade(suit, -0.5), box(0, -31, 20, 3.5));
    brush.flat(away ? "#6b4a32" : skin, oval(0, -79, 22, 20));
    if (away) {
      brush.flat(STEEL, box(0, -44, 12, 12, 4));
    } else {
      brush.fill(INK, oval(8 * aside - 8, -75, 3, 4));
      brush.fill(INK, oval(8 * aside + 8, -75, 3, 4));
    }
    brush.flat("#ffd35c", `M-24-88C-24-120 24-120 24-88H${28 + 7 * aside}v3H-28v-3Z`);
    if (!away) {
      brush.flat(PAPER, oval(13 * aside, -100, 4.5));
    }
    brush.placed(18, -53, 1, () =>
      brush.turned(
        mining ? Math.abs(((mining / 220) % 2) - 1) * -1.3 - 0.3 : -0.25 + 0.25 * stride,
        () => {
          if (mining) {
            brush.rod("#a8703f", 5, "M0 14V58");
            brush.rod(STEEL, 6, "M-20 50Q0 66 20 50");
          }
          brush.rod(suit, 10, "M0 0V19");
        },
      ),
    );
  }
}
