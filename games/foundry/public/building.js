// Turns what is in the hand into ghosts under the pointer, and a click or a drag into structures.
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
/** @import { Ghost } from "./marks.js" */
/** @import { Axis } from "./plans.js" */
/** @import { Gesture, Point } from "./pointer.js" */
/** @import { Site } from "./site.js" */
/** @import { Placement } from "./structures.js" */
/** @import { Verdict } from "./survey.js" */
import { note } from "./notes.js";
import { beltRun, cornerAt, longerAxis, paired, row, tunnelPair } from "./plans.js";
import { canTurn, sizeOf, typeOf } from "./structures.js";
import { survey } from "./survey.js";

/** @type {Partial<Record<Verdict, string>>} */
const EXCUSES = {
  blocked: "something is in the way",
  barren: "a drill needs ore under it",
  outside: "the land ends there",
  lacking: "you have too few",
};

export class Builder {
  #game;
  #hand;
  #site;
  /** Where the drag began, and the axis along which it first went.
   * @type {{ first: Placement, axis?: Axis } | undefined} */
  #drag;

  /**
   * @param {Game} game
   * @param {Hand} hand
   * @param {Site} site
   */
  constructor(game, hand, site) {
    this.#game = game;
    this.#hand = hand;
    this.#site = site;
  }

  /** @type {(place: Point) => Ghost[]} */
  ghostsAt(place) {
    const placements = this.#placementsAt(place, this.#game.client.settings.viewRadius);
    const verdicts = survey(this.#game, placements, this.#hand.page ? 0 : 1);
    return placements.flatMap((placement, index) => {
      const verdict = verdicts[index];
      const waits = this.#waits(verdict, placements.length);
      const tone = verdict === "ready" ? "ready" : waits ? "waiting" : "bad";
      return verdict === "built" ? [] : [{ ...placement, tone }];
    });
  }

  /** @type {(point: Point) => Gesture} */
  start(point) {
    const { scene } = this.#game;
    const { type } = this.#hand;
    this.#drag = type === undefined ? undefined : { first: this.#one(type, scene.placeAt(point)) };
    return {
      finish: (point) => this.#build(this.#placementsAt(scene.placeAt(point))),
      end: () => {
        this.#drag = undefined;
      },
    };
  }

  /** Puts the corner of a drag of belts on its other side. Says whether there is such a drag. */
  flipCorner() {
    const drag = this.#drag;
    if (drag?.axis !== undefined) {
      drag.axis = drag.axis === "x" ? "y" : "x";
    }
    return drag?.axis !== undefined;
  }

  /** @type {(type: string, place: Point) => Placement} */
  #one(type, place) {
    const { scene } = this.#game;
    const direction = canTurn(type) ? this.#hand.direction : "north";
    const corner = cornerAt(place, sizeOf(type, direction));
    const placement = { ...this.#hand.setup, type, direction, ...corner };
    const isTunnel = typeOf(type).handler === "tunnel";
    return isTunnel ? paired(placement, (tile) => scene.structureAt(tile)) : placement;
  }

  /** Of a blueprint, it gives only what is `within` so many tiles of the place.
   * @type {(place: Point, within?: number) => Placement[]} */
  #placementsAt(place, within = Number.POSITIVE_INFINITY) {
    const { type, page } = this.#hand;
    if (page !== undefined) {
      const { x, y } = cornerAt(place, page);
      return page.placements
        .filter(
          (each) =>
            Math.max(Math.abs(x + each.x - place.x), Math.abs(y + each.y - place.y)) <= within,
        )
        .map((each) => ({ ...each, x: x + each.x, y: y + each.y }));
    }
    if (type === undefined) {
      return [];
    }
    const drag = this.#drag;
    const last = this.#one(type, place);
    if (drag?.first.type !== type || (drag.first.x === last.x && drag.first.y === last.y)) {
      delete drag?.axis;
      return [last];
    }
    const { handler } = typeOf(type);
    if (handler === "belt") {
      drag.axis ??= longerAxis(drag.first, last);
      return beltRun(drag.first, last, drag.axis);
    }
    return handler === "tunnel" ? tunnelPair(drag.first, last) : row(drag.first, last);
  }

  /** A drag can wait for the hero to come near, and a blueprint for its parts as well.
   * @type {(verdict: Verdict | undefined, count: number) => boolean} */
  #waits(verdict, count) {
    const isPage = this.#hand.page !== undefined;
    return (verdict === "far" && (isPage || count > 1)) || (verdict === "lacking" && isPage);
  }

  /** @param {Placement[]} placements */
  #build(placements) {
    const hand = this.#hand;
    const verdicts = survey(this.#game, placements, hand.page ? 0 : 1);
    if (placements.length === 1 && hand.page === undefined && verdicts[0] !== "outside") {
      this.#site.build(verdicts[0] === "built" ? [] : placements); // the server words any refusal
      return;
    }
    const waits = (/** @type {Verdict | undefined} */ each) => this.#waits(each, placements.length);
    const ready = placements.filter((_, index) => verdicts[index] === "ready");
    this.#site.build(ready, { mayWait: waits("far") });
    this.#site.postpone(placements.filter((_, index) => waits(verdicts[index])));
    for (const [verdict, excuse] of Object.entries(EXCUSES)) {
      const count = verdicts.filter((each) => each === verdict && !waits(each)).length;
      if (count > 0) {
        note(`${count} not built: ${excuse}`);
      }
    }
    if (hand.page !== undefined) {
      hand.clear();
    } else if (this.#drag?.axis !== undefined) {
      hand.direction = placements.at(-1)?.direction ?? hand.direction;
    }
  }
}
