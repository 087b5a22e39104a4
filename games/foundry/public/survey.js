// Foresees what the server will say of placements, so that their ghosts can show it.
/** @import { Game } from "./game.js" */
/** @import { Placement } from "./structures.js" */
import { tilesOf } from "./plans.js";
import { sizeOf, typeOf } from "./structures.js";

/**
 * "built": just that stands there already. "barren": a drill has no ore under it.
 * @typedef {"ready" | "built" | "blocked" | "barren" | "outside" | "lacking" | "far"} Verdict
 */

/** @type {(game: Game, placement: Placement, mayTurn: boolean) => Verdict} */
function judgeGround(game, placement, mayTurn) {
  const { scene } = game;
  const { type, x, y, direction } = placement;
  const { handler } = typeOf(type);
  const tiles = tilesOf(placement);
  const other = tiles.map((tile) => scene.structureAt(tile)).find(Boolean);
  if (other === undefined) {
    const barren = handler === "drill" && !tiles.some((tile) => scene.oreAt(tile));
    return barren ? "barren" : "ready";
  }
  if (other.type === type && other.x === x && other.y === y && other.direction === direction) {
    return "built";
  }
  const isBeltOnBelt = handler === "belt" && other.figures.handler === "belt";
  return isBeltOnBelt && (mayTurn || other.direction === direction) ? "ready" : "blocked";
}

/**
 * Gives a verdict for each. The bag is spent in their order, on those in reach first. Only the first
 * `turning` may turn a belt that is there, so that a drag does not cut the belts that it crosses.
 * @type {(game: Game, placements: readonly Placement[], turning?: number) => Verdict[]}
 */
export function survey(game, placements, turning = 0) {
  const verdicts = placements.map((placement, index) => {
    const footprint = { ...placement, ...sizeOf(placement.type, placement.direction) };
    const verdict = game.isOnMap(footprint)
      ? judgeGround(game, placement, index < turning)
      : "outside";
    return verdict === "ready" && !game.isInReach(footprint) ? "far" : verdict;
  });
  const left = { ...game.bag };
  for (const turn of ["ready", "far"]) {
    for (const [index, placement] of placements.entries()) {
      const { type } = placement;
      if (verdicts[index] === turn && game.scene.structureAt(placement)?.type !== type) {
        left[type] = (left[type] ?? 0) - 1;
        verdicts[index] = left[type] < 0 ? "lacking" : verdicts[index];
      }
    }
  }
  return verdicts;
}
