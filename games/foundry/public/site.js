// Sends placements to the server. Those that must wait stay on this page as ghosts, and are sent
// once the hero is near with the parts.
/** @import { Footprint, Game } from "./game.js" */
/** @import { Placement } from "./structures.js" */
import { label } from "./labels.js";
import { note } from "./notes.js";
import { overlap, tilesOf } from "./plans.js";
import { isSet, sizeOf, tileKey } from "./structures.js";
import { survey } from "./survey.js";

const SLACK = 1; // tiles of reach left unused, since the hero walks on while a command travels

/** @param {readonly Placement[]} placements */
const columnsOf = (placements) => ({
  type: placements.map(({ type }) => type),
  x: placements.map(({ x }) => x),
  y: placements.map(({ y }) => y),
  direction: placements.map(({ direction }) => direction),
  exit: placements.map(({ exit }) => exit ?? false),
  recipe: placements.map(({ recipe }) => recipe ?? "none"),
  item: placements.map(({ item }) => item ?? "none"),
  input: placements.map(({ input }) => input ?? "either"),
  output: placements.map(({ output }) => output ?? "either"),
});

/** @param {Placement} placement */
const keysOf = (placement) => tilesOf(placement).map(({ x, y }) => tileKey(x, y));

export class Site {
  /** @type {readonly Placement[]} */
  waiting = [];
  #game;
  #unanswered = 0;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  /** If they `mayWait`, any that the server finds out of reach become ghosts: the hero may not yet
   * be where it is predicted.
   * @param {readonly Placement[]} placements */
  async build(placements, { mayWait = false } = {}) {
    const usable = placements.map((placement) => this.#unlocked(placement));
    const { most_placements: most, too_far: tooFar } = this.#game.catalogue;
    const waits = (/** @type {{ reason: string }} */ { reason }) => mayWait && reason === tooFar;
    this.#unanswered++;
    for (let start = 0; start < usable.length; start += most) {
      const batch = usable.slice(start, start + most);
      const answer = await this.#game.send("build", columnsOf(batch));
      const skipped = answer.ok
        ? answer.result.skipped
        : batch.map((_, index) => ({ index, reason: answer.reason }));
      this.postpone(skipped.filter(waits).flatMap(({ index }) => batch[index] ?? []));
      const lost = skipped.filter((each) => !waits(each));
      if (lost[0] !== undefined) {
        note(answer.ok ? `${lost.length} not built: ${lost[0].reason}` : answer.reason);
      }
    }
    this.#unanswered--;
  }

  /** A blueprint's assembler is built without a recipe that is still locked.
   * @type {(placement: Placement) => Placement} */
  #unlocked(placement) {
    const { recipe } = placement;
    if (!isSet(recipe) || this.#game.isUnlocked(recipe)) {
      return placement;
    }
    note(`${label(recipe)} is not unlocked yet, so its assembler has no recipe`);
    return { ...placement, recipe: undefined };
  }

  /** They take the place of any that were waiting on their tiles.
   * @param {readonly Placement[]} placements */
  postpone(placements) {
    const taken = new Set(placements.flatMap(keysOf));
    const kept = this.waiting.filter((other) => !keysOf(other).some((key) => taken.has(key)));
    this.waiting = [...kept, ...placements];
  }

  /** Forgets those that touch an area, and says whether there were any.
   * @param {Required<Footprint>} area */
  forget(area) {
    const before = this.waiting;
    this.waiting = before.filter(
      (each) => !overlap(area, { ...each, ...sizeOf(each.type, each.direction) }),
    );
    return this.waiting.length < before.length;
  }

  /** Builds what now can be, and gives up on what never can. */
  update() {
    const game = this.#game;
    if (this.waiting.length === 0 || this.#unanswered > 0 || game.client.state !== "connected") {
      return;
    }
    const near = this.waiting.filter((each) => game.isInReach(each, game.catalogue.reach - SLACK));
    const verdicts = survey(game, near);
    const settled = new Set(near.filter((_, index) => verdicts[index] !== "lacking"));
    this.waiting = this.waiting.filter((each) => !settled.has(each));
    const ready = near.filter((_, index) => verdicts[index] === "ready");
    this.build(ready, { mayWait: true });
  }
}
