// Says in a sentence what a structure is doing, or why it has stopped and what would help.
/** @import { Inspection, Items } from "../types.ts" */
/** @import { Game } from "./game.js" */
/** @import { Structure } from "./scene.js" */
import { label } from "./labels.js";
import { ahead, partnerOf } from "./plans.js";
import { isSet } from "./structures.js";

/**
 * @typedef {[words: string, tone: "good" | "bad" | "dim"]} Diagnosis
 * @typedef {(game: Game, structure: Structure, inspection: Inspection) => Diagnosis} Diagnoser
 */

const STEPS_A_SECOND = 60;
const POSITIONS_AN_ITEM = 64;

/** @type {Diagnoser} */
function ofBelt(_game, { figures }) {
  const rate = (2 * STEPS_A_SECOND * (figures.speed ?? 0)) / POSITIONS_AN_ITEM;
  return [`Carries up to ${rate} items a second.`, "dim"];
}

/** @type {Diagnoser} */
function ofTunnel(game, tunnel, inspection) {
  const { exit = false } = tunnel.look;
  const other = partnerOf({ ...tunnel, exit }, (tile) => game.scene.structureAt(tile));
  const lack = exit ? "way in behind" : "way out ahead of";
  return other === undefined
    ? [`It has no ${lack} it, within ${tunnel.figures.reach} tiles.`, "bad"]
    : ofBelt(game, tunnel, inspection);
}

/** @type {Diagnoser} */
function ofArm({ scene }, arm, { activity }) {
  const { reach = 1 } = arm.figures;
  const [from, to] = [-reach, reach].map((by) => scene.structureAt(ahead(arm, arm.direction, by)));
  if (from === undefined) {
    return ["There is nothing behind it, at the ring, to take from.", "bad"];
  }
  if (to === undefined) {
    return ["There is nothing ahead of it, at the arrow, to put in.", "bad"];
  }
  const [source, target] = [from, to].map(({ type }) => label(type).toLowerCase());
  if (activity === "blocked") {
    return [`Waiting for room in the ${target}.`, "dim"];
  }
  return activity === "working"
    ? [`Moving items from the ${source} to the ${target}.`, "good"]
    : [`Waiting for something in the ${source} that the ${target} wants.`, "dim"];
}

/** @type {Diagnoser} */
function ofMachine(game, { figures, look }, inspection) {
  const { activity, recipe, item } = inspection;
  const isDrill = figures.handler === "drill";
  if (activity === "working") {
    const product = label((isDrill ? item : (recipe ?? look.recipe)) ?? "items").toLowerCase();
    return [`${isDrill ? "Mining" : "Making"} ${product}.`, "good"];
  }
  if (activity === "unfuelled") {
    return ["Stopped: it has no fuel. Put coal in.", "bad"];
  }
  if (isDrill) {
    return activity === "blocked"
      ? ["Stopped: its ore has nowhere to go. It needs room on a belt at its arrow.", "bad"]
      : ["Stopped: there is no ore under it.", "bad"];
  }
  if (activity === "blocked") {
    return ["Stopped: it is full. Take out what it made, or let an arm do so.", "bad"];
  }
  if (figures.handler === "furnace") {
    return ["Waiting for something to smelt.", "dim"];
  }
  if (!isSet(recipe)) {
    return ["Stopped: it has no recipe. Open it and choose one.", "bad"];
  }
  const contents = /** @type {Items} */ (inspection.contents);
  const short = Object.entries(game.recipes.get(recipe)?.ingredients ?? {})
    .filter(([need, count]) => (contents[need] ?? 0) < count)
    .map(([need]) => label(need).toLowerCase());
  return [`Waiting for ${short.join(" and ") || "ingredients"}.`, "dim"];
}

/** @type {Record<string, Diagnoser>} */
const BY_HANDLER = {
  belt: ofBelt,
  splitter: () => ["Shares what comes in between its two sides.", "dim"],
  tunnel: ofTunnel,
  arm: ofArm,
  drill: ofMachine,
  furnace: ofMachine,
  assembler: ofMachine,
  chest: () => ["Arms fill it and empty it.", "dim"],
  hub: () => ["Takes what the goal needs. It keeps all else for you, and your rewards.", "dim"],
};

/** @type {Diagnoser} */
export function diagnose(game, structure, inspection) {
  return BY_HANDLER[structure.figures.handler]?.(game, structure, inspection) ?? ["", "dim"];
}
