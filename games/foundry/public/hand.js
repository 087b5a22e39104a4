// What the player is about to build: a type of structure, a blueprint's page, or nothing.
/** @import { Page } from "./blueprint.js" */
/** @import { Structure } from "./scene.js" */
/** @import { Direction, Placement } from "./structures.js" */
import { turnPlan } from "./blueprint.js";
import { setupOf } from "./setup.js";
import { turn } from "./structures.js";

export class Hand {
  /** @type {string | undefined} */
  type;
  /** @type {Page | undefined} */
  page;
  /** @type {Direction} */
  direction = "east";
  /** @type {Partial<Placement>} */
  setup = {};

  get isEmpty() {
    return this.type === undefined && this.page === undefined;
  }

  clear() {
    this.type = undefined;
    this.page = undefined;
    this.setup = {};
  }

  /** @param {string} type */
  hold(type) {
    this.clear();
    this.type = type;
  }

  /** @param {Page} page */
  holdPage(page) {
    this.clear();
    this.page = page;
  }

  /** The pipette: takes up one like it, with its direction, recipe, filter and priorities.
   * @param {Structure} structure */
  copy(structure) {
    this.hold(structure.type);
    this.direction = structure.direction;
    this.setup = setupOf(structure);
  }

  /** @param {number} quarters clockwise */
  turn(quarters) {
    if (this.page === undefined) {
      this.direction = turn(this.direction, quarters);
    } else {
      this.page = turnPlan(this.page, quarters);
    }
  }
}
