// The part of a structure's panel in which its recipe, filter and priorities are chosen.
/** @import { Foundry, Side } from "../types.ts" */
/** @import { Part } from "./dom.js" */
/** @import { Game } from "./game.js" */
/** @import { Structure } from "./scene.js" */
import { chip, make, slot } from "./dom.js";
import { label } from "./labels.js";
import { isSet } from "./structures.js";

/** @typedef {Omit<Foundry["commands"]["configure"], "x" | "y">} Setup */

/** @type {Side[]} */
const SIDES = ["left", "either", "right"];

/** All of it, since `configure` clears what it is not told.
 * @type {(structure: Structure) => Setup} */
export function setupOf({ entity }) {
  if (entity.kind === "splitter") {
    const { input, output, filter } = entity.fields;
    return { input, output, item: filter };
  }
  if (entity.kind === "arm") {
    return { item: entity.fields.filter };
  }
  return entity.kind === "assembler" ? { recipe: entity.fields.recipe } : {};
}

/** A grid to choose from, which is folded away unless `open`. Choosing the chosen one clears it.
 * @type {(title: string, names: string[], chosen: string, open: boolean, choose: (name: string) => void) => Part} */
function picker(title, names, chosen, open, choose) {
  const slots = names.map((name) => {
    const button = slot(name, undefined, () => choose(name === chosen ? "none" : name));
    return Object.assign(button, { ariaPressed: String(name === chosen) });
  });
  const summary = make("summary", "", `${title}: `, isSet(chosen) ? label(chosen) : "none");
  return make("details", { open }, summary, make("div", "slots", ...slots));
}

/** @type {(title: string, chosen: Side, choose: (side: Side) => void) => Part} */
function priority(title, chosen, choose) {
  const buttons = SIDES.map((side) =>
    make("button", { ariaPressed: String(side === chosen), onclick: () => choose(side) }, side),
  );
  const group = { className: "choices", role: "group", ariaLabel: title };
  return make("div", group, make("span", "", title), ...buttons);
}

/** @type {(game: Game, structure: Structure) => Part[]} */
export function setupParts(game, structure) {
  const setup = setupOf(structure);
  const { recipe, item, input, output } = setup;
  const change = (/** @type {Setup} */ changes) =>
    game.ask("configure", { x: structure.x, y: structure.y, ...setup, ...changes });
  const known = game.catalogue.recipes.filter(({ name }) => game.isUnlocked(name));
  const recipes = known.filter(({ category }) => category === "crafting").map(({ name }) => name);
  const items = new Set([
    ...game.catalogue.fuels,
    ...known.flatMap(({ ingredients }) => Object.keys(ingredients)),
    ...known.map(({ name }) => name),
  ]);
  const needs = Object.entries(game.recipes.get(recipe ?? "")?.ingredients ?? {});
  return [
    recipe && picker("Recipe", recipes, recipe, !isSet(recipe), (recipe) => change({ recipe })),
    needs.length > 0 &&
      make("p", "chips", ...needs.map(([it, n]) => chip(it, `${n} ${label(it)}`))),
    input && priority("Take from", input, (input) => change({ input })),
    output && priority("Give to", output, (output) => change({ output })),
    item && picker("Filter", [...items], item, false, (item) => change({ item, ...sideFor(item) })),
  ];

  /** What passes a splitter's filter must have a side to go to.
   * @type {(filter: string) => Setup} */
  function sideFor(filter) {
    return isSet(filter) && output === "either" ? { output: "left" } : {};
  }
}
