// How each kind of structure is drawn, whether it is built or only a ghost.
/** @import { Direction } from "./structures.js" */
/** @import { Stamps } from "./stamps.js" */
import { BELT_FRAMES, BENDS, belt, beltFrame, hood, splitterBar, terminal } from "./art-belts.js";
import * as art from "./art-machines.js";
import { chance, oval } from "./brush.js";
import { iconsOfSize } from "./icons.js";
import { AHEAD, DIRECTIONS, isSet, sizeOf, typeOf } from "./structures.js";

/**
 * The fields of any structure's entity. A ghost has only those that its builder chose.
 * @typedef {object} Look
 * @property {string} type
 * @property {string} [bend]
 * @property {boolean} [exit]
 * @property {string} [output]
 * @property {string} [filter]
 * @property {string} [holding]
 * @property {string} [activity]
 * @property {string} [recipe]
 * @property {string} [item]
 * @property {Readonly<Record<string, number>>} [contents]
 * @property {number} [progress]
 * @property {string} [wanted]
 */

export const riderIcon = iconsOfSize(0.39);
const smallIcon = iconsOfSize(0.46);
const middlingIcon = iconsOfSize(0.6);
const largeIcon = iconsOfSize(0.86);

const STALLED = 90; // steps for which a machine is blocked before that is worth a badge
const PAUSED = 12; // steps for which it stops before that shows

/** Each layer is drawn for all figures before the next. Time is in the factory's steps. */
export class Figure {
  /**
   * @param {Look} look
   * @param {number} x its tile of least x and y
   * @param {number} y
   * @param {Direction} direction
   */
  constructor(look, x, y, direction) {
    const { width, height } = sizeOf(look.type, direction);
    this.look = look;
    this.type = look.type;
    this.figures = typeOf(look.type);
    this.x = x;
    this.y = y;
    this.width = width;
    this.height = height;
    this.direction = direction;
    this.quarter = DIRECTIONS.indexOf(direction);
    this.centreX = x + width / 2;
    this.centreY = y + height / 2;
  }

  /** Takes note that its fields changed on a step.
   * @param {number} _step */
  changed(_step) {}

  /** Under the items on belts.
   * @type {(stamps: Stamps, step: number) => void} */
  floor(_stamps, _step) {}

  /** @type {(stamps: Stamps, step: number) => void} */
  body(_stamps, _step) {}

  /** @type {(stamps: Stamps, step: number) => void} */
  overhead(_stamps, _step) {}

  /** @type {(stamps: Stamps, step: number) => void} */
  badge(_stamps, _step) {}
}

class Belt extends Figure {
  /** @type {Figure["floor"]} */
  floor(stamps, step) {
    const slide = Math.floor((step * (this.figures.speed ?? 0)) / 8) & (BELT_FRAMES - 1);
    const frame = beltFrame(BENDS.indexOf(this.look.bend ?? "straight"), this.quarter, slide);
    for (let y = 0.5; y < this.height; y++) {
      for (let x = 0.5; x < this.width; x++) {
        stamps.put(belt(this.type), this.x + x, this.y + y, frame);
      }
    }
  }
}

class Tunnel extends Belt {
  /** @type {Figure["body"]} */
  body(stamps) {
    const frame = this.quarter + (this.look.exit ? 4 : 0);
    stamps.put(hood(this.type), this.centreX, this.centreY, frame);
  }
}

class Splitter extends Belt {
  /** @type {Figure["body"]} */
  body(stamps) {
    const { output, filter } = this.look;
    const favoured = output === "left" ? 4 : output === "right" ? 8 : 0;
    stamps.put(splitterBar(this.type), this.centreX, this.centreY, this.quarter + favoured);
    if (isSet(filter)) {
      stamps.put(smallIcon(filter), this.centreX, this.centreY - 0.1);
    }
  }
}

class Terminal extends Figure {
  /** @type {Figure["body"]} */
  body(stamps) {
    stamps.put(terminal(this.type), this.centreX, this.centreY, this.quarter);
  }
}

class Arm extends Figure {
  /** What it took up or let go on each of the last few steps on which it did, oldest first. */
  #moves = [{ step: Number.NEGATIVE_INFINITY, holding: this.look.holding }];

  /** @param {number} step */
  changed(step) {
    const { holding } = this.look;
    if (holding !== this.#moves.at(-1)?.holding && this.#moves.push({ step, holding }) > 4) {
      this.#moves.shift();
    }
  }

  /** @type {Figure["body"]} */
  body(stamps) {
    stamps.put(art.armBase(this.type), this.centreX, this.centreY, this.quarter);
  }

  /** @type {Figure["overhead"]} */
  overhead(stamps, step) {
    const { cycle = 1, reach = 1 } = this.figures;
    let held;
    let done = 1;
    for (const move of this.#moves) {
      if (move.step <= step) {
        held = move.holding;
        done = Math.min((step - move.step) / (cycle / 2), 1);
      }
    }
    const eased = (done + done * done * (3 - 2 * done)) / 2;
    const frame = Math.round((isSet(held) ? eased : 1 - eased) * art.SWING_FRAMES);
    const [x, y] = [this.centreX, this.centreY - 0.06];
    if (isSet(held)) {
      const hand = art.handOf(reach, frame / art.SWING_FRAMES);
      const ahead = AHEAD[this.direction];
      const dx = -hand.x * ahead.y - hand.y * ahead.x;
      const dy = hand.x * ahead.x - hand.y * ahead.y;
      stamps.put(riderIcon(held), x + dx / 100, y + dy / 100);
    }
    const limb = art.limbs(this.type)[this.quarter];
    if (limb !== undefined) {
      stamps.put(limb, x, y, frame);
    }
  }
}

class Chest extends Figure {
  #most = this.#commonest();

  #commonest() {
    return Object.entries(this.look.contents ?? {}).sort((a, b) => b[1] - a[1])[0]?.[0];
  }

  changed() {
    this.#most = this.#commonest();
  }

  /** @type {Figure["body"]} */
  body(stamps) {
    stamps.put(art.chest(this.type), this.centreX, this.centreY);
    if (isSet(this.#most)) {
      stamps.put(middlingIcon(this.#most), this.centreX, this.centreY - 0.12);
    }
  }
}

/** A machine that stops only for a moment between two jobs is drawn as working throughout. */
class Machine extends Figure {
  #activity = this.look.activity;
  #since = Number.NEGATIVE_INFINITY;
  #stopped = Number.NEGATIVE_INFINITY;
  #lead = 1000 * chance(this.x, this.y); // so that neighbours are not in step
  #frame = 0;

  /** @param {number} step */
  changed(step) {
    if (this.look.activity !== this.#activity) {
      this.#stopped = this.#activity === "working" ? step : this.#stopped;
      this.#activity = this.look.activity;
      this.#since = step;
    }
  }

  /** @param {number} step */
  isWorking(step) {
    return this.#activity === "working" || step < this.#stopped + PAUSED;
  }

  /** The frame of its moving part, which stays as it was when the machine stops.
   * @type {(step: number, stepsAFrame: number) => number} */
  frameAt(step, stepsAFrame) {
    if (this.isWorking(step)) {
      this.#frame = Math.floor(Math.abs(step + this.#lead) / stepsAFrame);
    }
    return this.#frame % art.FRAMES;
  }

  /** @type {(step: number) => keyof art.BADGES | undefined} */
  trouble(step) {
    if (this.#activity === "unfuelled" && !this.isWorking(step)) {
      return "unfuelled";
    }
    return this.#activity === "blocked" && step > this.#since + STALLED ? "blocked" : undefined;
  }

  /** @type {Figure["badge"]} */
  badge(stamps, step) {
    const trouble = this.trouble(step);
    if (trouble !== undefined) {
      const bob = trouble === "blocked" ? 0 : 0.05 * Math.sin(step / 9);
      stamps.put(art.BADGES[trouble], this.x + this.width - 0.4, this.y + 0.3 + bob);
    }
  }
}

class Drill extends Machine {
  /** @type {Figure["body"]} */
  body(stamps, step) {
    stamps.put(art.drill(this.type), this.centreX, this.centreY, this.quarter);
    stamps.put(art.cutter(this.type), this.centreX, this.centreY - art.DECK, this.frameAt(step, 2));
  }
}

class Furnace extends Machine {
  /** @type {Figure["body"]} */
  body(stamps, step) {
    stamps.put(art.furnace(this.type), this.centreX, this.centreY);
    if (this.isWorking(step)) {
      stamps.put(art.fire(this.type), this.centreX, this.centreY, this.frameAt(step, 4));
    }
    if (isSet(this.look.recipe)) {
      stamps.put(smallIcon(this.look.recipe), this.centreX, this.centreY - 0.02 * this.height);
    }
  }

  /** @type {Figure["overhead"]} */
  overhead(stamps, step) {
    if (this.isWorking(step)) {
      const frame =
        Math.floor(Math.abs(step + 100 * chance(this.x, this.y)) / 2) % (3 * art.FRAMES);
      stamps.put(art.smoke, this.centreX, this.centreY - 0.375 * this.height, frame);
    }
  }
}

class Assembler extends Machine {
  /** @type {Figure["body"]} */
  body(stamps, step) {
    const { centreX: x, centreY: y } = this;
    stamps.put(art.assembler(this.type), x, y);
    if (isSet(this.look.recipe)) {
      stamps.put(art.turntable, x, y - art.DECK, this.frameAt(step, 2));
      stamps.put(largeIcon(this.look.recipe), x, y - art.DECK);
    }
  }

  /** @type {Machine["trouble"]} */
  trouble(step) {
    return isSet(this.look.recipe) ? super.trouble(step) : "unset";
  }
}

class Hub extends Figure {
  /** @type {Figure["body"]} */
  body(stamps, step) {
    const { progress = 0, wanted } = this.look;
    const [x, y] = [this.centreX, this.centreY - art.DECK];
    stamps.put(art.hub, this.centreX, this.centreY);
    stamps.sketch(x, y, (brush) => {
      const done = new Path2D();
      done.arc(0, 0, 100, -Math.PI / 2, (2 * progress - 0.5) * Math.PI);
      brush.line("#4a5270", 14, oval(0, 0, 100));
      brush.line("#ffd35c", 14, done);
    });
    if (isSet(wanted)) {
      stamps.put(largeIcon(wanted), x, y + 0.04 * Math.sin(step / 25));
    }
  }
}

/** @type {Record<string, typeof Figure>} */
const BY_HANDLER = {
  belt: Belt,
  tunnel: Tunnel,
  splitter: Splitter,
  arm: Arm,
  drill: Drill,
  furnace: Furnace,
  assembler: Assembler,
  chest: Chest,
  hub: Hub,
};

/** @type {(look: Look, x: number, y: number, direction: Direction) => Figure} */
export function createFigure(look, x, y, direction) {
  return new (BY_HANDLER[typeOf(look.type).handler] ?? Terminal)(look, x, y, direction);
}
