// Mining by hand. The server goes on with it until the hero is told to stop, or walks off.
/** @import { Game } from "./game.js" */
/** @import { Point } from "./pointer.js" */

/** @param {Game} game */
export const isMining = (game) => game.hero?.newestStep().pairs.action === "mine";

/** Starts on a tile of ore, and stops for a click on any other.
 * @type {(game: Game, tile: Point) => void} */
export function mineAt(game, tile) {
  if (game.scene.oreAt(tile) !== undefined) {
    game.ask("mine", tile);
  } else if (isMining(game)) {
    game.ask("stop");
  }
}
