// Walks the hero for as long as keys are held.
/** @import { Game } from "./game.js" */
import { isForGame } from "./keys.js";

const WEST = ["KeyA", "ArrowLeft"];
const EAST = ["KeyD", "ArrowRight"];
const NORTH = ["KeyW", "ArrowUp"];
const SOUTH = ["KeyS", "ArrowDown"];
const ALL = [...WEST, ...EAST, ...NORTH, ...SOUTH];

/** @param {Game} game */
export function listenForWalking(game) {
  /** @type {Set<string>} */
  const held = new Set();
  const pull = (/** @type {string[]} */ codes) => Number(codes.some((code) => held.has(code)));
  const steer = () =>
    game.poll("move", { dx: pull(EAST) - pull(WEST), dy: pull(SOUTH) - pull(NORTH) });

  addEventListener("keydown", (event) => {
    if (ALL.includes(event.code) && isForGame(event)) {
      event.preventDefault();
      if (!held.has(event.code)) {
        held.add(event.code);
        game.scene.camera.follow();
        steer();
      }
    }
  });
  addEventListener("keyup", ({ code }) => held.delete(code) && steer());
  addEventListener("blur", () => {
    if (held.size > 0) {
      held.clear();
      steer();
    }
  });
  game.client.on("reconnect", steer); // keys may have been let go meanwhile
}
