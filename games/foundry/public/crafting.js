// The window of the bag and the recipes, and the queue of what is being made by hand.
/** @import { Recipe } from "../types.ts" */
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
import { bar, chip, element, make, show, slot } from "./dom.js";
import { onKey } from "./keys.js";
import { label } from "./labels.js";
import { STRUCTURES } from "./structures.js";
import { isOpen, openWindow } from "./windows.js";

const SEVERAL = 5;

export class Crafting {
  #game;
  #hand;
  /** The item that was last pointed at. */
  #described = "";

  /**
   * @param {Game} game
   * @param {Hand} hand
   */
  constructor(game, hand) {
    this.#game = game;
    this.#hand = hand;
    onKey("KeyC", (event) => hand.type && this.#craft(hand.type, event));
    const describe = (/** @type {Event} */ { target }) => {
      const button = target instanceof Element ? target.closest(".slot") : null;
      this.#described = button instanceof HTMLButtonElement ? button.value : this.#described;
    };
    element("crafting").addEventListener("pointerover", describe);
    element("crafting").addEventListener("focusin", describe);
  }

  show() {
    const { bag, charter, catalogue } = this.#game;
    this.#showQueue();
    if (!isOpen("crafting")) {
      return;
    }
    const state = [bag, charter?.goal];
    const recipes = catalogue.recipes.filter((recipe) => recipe.by_hand);
    show(element("bag"), bag, () =>
      Object.entries(bag).map(([item, count]) => slot(item, count, () => this.#pick(item))),
    );
    show(element("recipes"), state, () => recipes.map((recipe) => this.#slotOf(recipe)));
    show(element("recipe"), [state, this.#described], () => this.#describe(this.#described));
  }

  /** @type {(recipe: string, event: { shiftKey: boolean }) => void} */
  #craft(recipe, { shiftKey }) {
    this.#game.ask("craft", { recipe, count: shiftKey ? SEVERAL : 1 });
  }

  /** @param {string} item */
  #pick(item) {
    if (item in STRUCTURES) {
      this.#hand.hold(item);
      openWindow(null);
    }
  }

  /** Takes so many of an item out of `bag`, making what is short, as the server would.
   * @type {(bag: Record<string, number>, item: string, count: number) => boolean} */
  #spend(bag, item, count) {
    const short = count - (bag[item] ?? 0);
    bag[item] = Math.max(-short, 0);
    const recipe = this.#game.recipes.get(item);
    if (short <= 0 || !recipe?.by_hand || !this.#game.isUnlocked(item)) {
      return short <= 0;
    }
    const each = recipe.products[item] ?? 1;
    const crafts = Math.ceil(short / each);
    bag[item] = crafts * each - short;
    return this.#afford(bag, recipe, crafts);
  }

  /** @type {(bag: Record<string, number>, recipe: Recipe, crafts: number) => boolean} */
  #afford(bag, { ingredients }, crafts) {
    return Object.entries(ingredients).every(([item, n]) => this.#spend(bag, item, n * crafts));
  }

  /** @param {Recipe} recipe */
  #slotOf(recipe) {
    const game = this.#game;
    const button = slot(recipe.name, undefined, (event) => this.#craft(recipe.name, event));
    if (!game.isUnlocked(recipe.name)) {
      button.classList.add("locked");
    } else if (!this.#afford({ ...game.bag }, recipe, 1)) {
      button.classList.add("lacking");
    }
    return button;
  }

  /** @param {string} item */
  #describe(item) {
    const game = this.#game;
    const recipe = game.recipes.get(item);
    if (item === "") {
      return [make("p", "dim", "Point at anything to see what it takes.")];
    }
    if (recipe === undefined) {
      return [make("b", "", label(item)), make("p", "dim", "This is mined, not made.")];
    }
    const needs = Object.entries(recipe.ingredients).map(([need, count]) => {
      const tone = this.#spend({ ...game.bag }, need, count) ? "" : "bad";
      return chip(need, `${count} ${label(need)} (${game.held(need)})`, tone);
    });
    const made = recipe.products[item] ?? 1;
    const seconds = recipe.seconds / (recipe.by_hand ? game.catalogue.crafting_speed : 1);
    const machine = recipe.category === "smelting" ? "a furnace" : "an assembler";
    const way = recipe.by_hand ? "by hand; missing parts are made too" : `in ${machine}`;
    return [
      make("b", "", made > 1 ? `${made} × ${label(item)}` : label(item)),
      make("p", "chips", ...needs),
      game.isUnlocked(item)
        ? make("p", "dim", `${Number(seconds.toFixed(2))} s ${way}.`)
        : make("p", "bad", `Unlocked by goal ${recipe.goal}.`),
    ];
  }

  #showQueue() {
    const game = this.#game;
    const fields = game.hero?.fields;
    const orders = fields?.crafting ?? [];
    const counts = fields?.crafting_counts ?? [];
    const [began, due] = [fields?.crafting_began ?? 0, fields?.crafting_due ?? 0];
    element("queue").hidden = orders.length === 0;
    show(element("orders"), [orders, counts], () =>
      orders.map((recipe, index) => {
        const button = slot(recipe, counts[index], () => game.ask("cancel", { order: index + 1 }));
        return Object.assign(button, { title: `Cancel: ${label(recipe)}` });
      }),
    );
    if (orders.length > 0) {
      const done = (game.client.tick - began) / Math.max(due - began, 1);
      show(element("crafted"), done, () => [bar(done)]);
    }
  }
}
