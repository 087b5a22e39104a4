// A slot and a key for each sort of structure. Choosing a slot again goes on to its next type.
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
import { element, make, show, slot } from "./dom.js";
import { onKey } from "./keys.js";
import { label } from "./labels.js";
import { note } from "./notes.js";
import { STRUCTURES, typeOf } from "./structures.js";

const HANDLERS = ["belt", "arm", "drill", "furnace", "chest", "assembler", "tunnel", "splitter"];

export class Hotbar {
  #game;
  #hand;
  /** @type {Map<string, string>} the type last in hand, by handler */
  #favourites = new Map();

  /**
   * @param {Game} game
   * @param {Hand} hand
   */
  constructor(game, hand) {
    this.#game = game;
    this.#hand = hand;
    for (const [index, handler] of HANDLERS.entries()) {
      onKey(`Digit${index + 1}`, () => this.#choose(handler));
    }
  }

  show() {
    const game = this.#game;
    const inHand = this.#hand.type;
    if (inHand !== undefined) {
      this.#favourites.set(typeOf(inHand).handler, inHand);
    }
    const slots = HANDLERS.map((handler) => {
      const { types, shown: type } = this.#offer(handler);
      return { handler, type, count: game.held(type), choices: types.length };
    });
    show(element("hotbar"), [slots, inHand], () =>
      slots.map(({ handler, type, count, choices }, index) => {
        const button = slot(type, choices > 0 ? count : undefined, () => this.#choose(handler));
        button.classList.add(choices === 0 ? "locked" : count === 0 ? "lacking" : "stocked");
        button.ariaPressed = String(type === inHand);
        button.title += choices > 1 ? ": choose it again for another kind" : "";
        button.append(make("span", "key", `${index + 1}${choices > 1 ? " ⋯" : ""}`));
        return button;
      }),
    );
  }

  /** The types that the player has or can make, and the one that the slot shows.
   * @param {string} handler */
  #offer(handler) {
    const game = this.#game;
    const all = Object.keys(STRUCTURES).filter((type) => typeOf(type).handler === handler);
    const held = all.filter((type) => game.held(type) > 0);
    const types = all.filter((type) => held.includes(type) || game.isUnlocked(type));
    const favourite = this.#favourites.get(handler);
    const isFit = favourite === this.#hand.type || held.includes(favourite ?? "");
    const best = held.at(-1) ?? favourite ?? types[0] ?? all[0] ?? "";
    return { types, shown: (isFit && favourite) || best };
  }

  /** @param {string} handler */
  #choose(handler) {
    const hand = this.#hand;
    const { types, shown } = this.#offer(handler);
    if (types.length === 0) {
      note(`${label(shown)} is unlocked by goal ${this.#game.recipes.get(shown)?.goal}`);
    } else if (hand.type !== shown) {
      hand.hold(shown);
    } else if (types.length > 1) {
      hand.hold(types[(types.indexOf(shown) + 1) % types.length] ?? shown);
    } else {
      hand.clear();
    }
    this.show();
  }
}
