// The panel that says what the blueprint in hand costs and skips, or what ghosts still wait for.
/** @import { Page } from "./blueprint.js" */
/** @import { Part } from "./dom.js" */
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
/** @import { Site } from "./site.js" */
/** @import { Placement } from "./structures.js" */
import { chip, element, make, show } from "./dom.js";
import { label } from "./labels.js";
import { costOf } from "./plans.js";

const MOST_SKIPPED = 200; // names that are listed

/** @typedef {{ type: string, count: number, held: number }[]} Cost */

/** @type {(game: Game, placements: readonly Placement[]) => Cost} */
function billOf(game, placements) {
  return [...costOf(placements)].map(([type, count]) => ({ type, count, held: game.held(type) }));
}

/** @param {Cost} cost */
function costList(cost) {
  const lines = cost.map(({ type, count, held }) => {
    const stock = make("span", held < count ? "bad" : "good", `have ${held}`);
    return make("li", "", chip(type, `${count} × ${label(type)}`), stock);
  });
  return make("ul", { id: "cost" }, ...lines);
}

/** @type {(page: Page, cost: Cost) => Part[]} */
function pageParts(page, cost) {
  const { skipped } = page;
  const lines = skipped
    .slice(0, MOST_SKIPPED)
    .map(({ name, count }) =>
      make("li", "", make("bdi", "", name), make("span", "", ` × ${count}`)),
    );
  return [
    make("h2", "", make("bdi", "", page.label || "Blueprint")),
    make("h3", "", cost.length > 0 ? "Costs" : "It has nothing that can be built here"),
    costList(cost),
    cost.length > 0 && make("p", "dim", "Pale ghosts wait until you are near with their parts."),
    lines.length > 0 && make("h3", "", "Skipped", make("small", "", "not in this game")),
    make("ul", { id: "skipped", className: "dim" }, ...lines),
    skipped.length > lines.length && make("p", "dim", `and ${skipped.length - lines.length} more`),
  ];
}

/** @type {(site: Site, cost: Cost) => Part[]} */
function siteParts(site, cost) {
  const onclick = () => {
    site.waiting = [];
  };
  return [
    make("header", "", make("h2", "", "Still to build"), make("button", { onclick }, "Forget")),
    make("p", "dim", "Walk near the ghosts with these in your bag."),
    costList(cost),
  ];
}

/** @type {(game: Game, hand: Hand, site: Site) => void} */
export function showBill(game, { page }, site) {
  const cost = billOf(game, page?.placements ?? site.waiting);
  element("plan").hidden = page === undefined && cost.length === 0;
  show(element("plan"), [cost, page?.label, page?.skipped], () =>
    page === undefined ? siteParts(site, cost) : pageParts(page, cost),
  );
}
