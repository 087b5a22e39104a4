// One line above the hotbar, which says what a click or a key would do just now.
/** @import { Controls } from "./controls.js" */
/** @import { Part } from "./dom.js" */
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
import { element, keyHint, make, show } from "./dom.js";
import { label } from "./labels.js";
import { isMining } from "./mining.js";
import { canTurn, typeOf } from "./structures.js";

/** @typedef {[subject: string, hints: Record<string, string | false>]} Prompt */

/** @type {Record<string, string>} */
const DRAGS = { belt: "lay a run", tunnel: "lay both ends" };

/** @type {(game: Game, hand: Hand, controls: Controls) => Prompt | undefined} */
function promptOf(game, { type, page }, { tile, structure }) {
  if (page !== undefined) {
    return ["Blueprint", { Click: "place", R: "turn", Q: "put away" }];
  }
  if (type !== undefined) {
    const hints = {
      Click: "build",
      Drag: DRAGS[typeOf(type).handler] ?? "a row",
      R: canTurn(type) && "turn",
      C: game.isUnlocked(type) && "craft",
      Q: "put away",
    };
    return [`${label(type)} (${game.held(type)})`, hints];
  }
  if (structure !== undefined) {
    const isOurs = structure.type !== "hub";
    const hints = {
      Click: "open",
      F: "take",
      R: canTurn(structure.type) && "turn",
      Q: isOurs && "copy",
      "Right-click": isOurs && "remove",
    };
    return [label(structure.type), hints];
  }
  const ore = tile && game.scene.oreAt(tile);
  if (isMining(game)) {
    return ["Mining", { WASD: "stop" }];
  }
  if (ore !== undefined) {
    return [label(ore), { Click: "mine by hand" }];
  }
  return game.scene.camera.following ? undefined : ["", { WASD: "walk", Space: "centre on you" }];
}

/** @type {(prompt: Prompt) => Part[]} */
function partsOf([subject, hints]) {
  const keys = Object.entries(hints).map(([key, words]) => words !== false && keyHint(key, words));
  return [subject !== "" && make("b", "", subject), ...keys];
}

/** @type {(game: Game, hand: Hand, controls: Controls) => void} */
export function showPrompt(game, hand, controls) {
  const prompt = promptOf(game, hand, controls);
  show(element("prompt"), prompt, () => (prompt ? partsOf(prompt) : []));
}
