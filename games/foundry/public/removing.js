// Removes the structure that is clicked on, or all that a dragged box touches.
/** @import { Footprint, Game } from "./game.js" */
/** @import { Gesture, Point } from "./pointer.js" */
/** @import { Site } from "./site.js" */

/** @type {(a: Point, b: Point) => Required<Footprint>} */
function boxOf(a, b) {
  return {
    x: Math.min(a.x, b.x),
    y: Math.min(a.y, b.y),
    width: Math.abs(a.x - b.x) + 1,
    height: Math.abs(a.y - b.y) + 1,
  };
}

/** Calls `missed` if there was nothing to remove.
 * @type {(game: Game, site: Site, from: Point, missed: () => void) => Gesture} */
export function startRemoving(game, site, from, missed) {
  const { scene } = game;
  const first = scene.tileAt(from);
  return {
    highlights(point) {
      const box = boxOf(first, scene.tileAt(point));
      const doomed = scene.structuresIn(box).filter((each) => game.isInReach(each));
      return [box, ...doomed].map(({ x, y, width, height }) => ({
        x,
        y,
        width,
        height,
        bad: true,
      }));
    },
    finish(point) {
      const box = boxOf(first, scene.tileAt(point));
      const structures = scene.structuresIn(box);
      if (!site.forget(box) && structures.length === 0) {
        missed();
      }
      // One that is out of reach is enough for the server to say so.
      const far = structures.find((each) => !game.isInReach(each));
      for (const { x, y } of structures.filter((each) => each === far || game.isInReach(each))) {
        game.ask("remove", { x, y });
      }
    },
  };
}
