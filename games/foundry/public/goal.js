// The goal that all players share, and a fanfare when it is met.
/** @import { Charter, Foundry } from "../types.ts" */
/** @import { Game } from "./game.js" */
import { bar, brief, chip, element, make, show } from "./dom.js";
import { icon } from "./icons.js";
import { label } from "./labels.js";

/** @type {(item: string, needed: number, delivered: number) => HTMLElement} */
function needOf(item, needed, delivered) {
  const tally = make("b", "", `${brief(Math.min(delivered, needed))} / ${brief(needed)}`);
  return make("div", "need", icon(item, 28), label(item), tally, bar(delivered / needed));
}

/** @type {(charter: Charter["fields"], goals: number) => import("./dom.js").Part[]} */
function partsOf({ goal, title, hint, needs, delivered, by_hand, unlocks }, goals) {
  return [
    make("small", "", goal <= goals ? `Goal ${goal} of ${goals}` : `Goal ${goal}`),
    make("h2", "", title),
    ...Object.entries(needs).map(([item, count]) => needOf(item, count, delivered[item] ?? 0)),
    make("p", "dim", hint),
    !by_hand && make("p", "dim", "Delivery by hand does not count."),
    unlocks.length > 0 &&
      make("p", "chips dim", "Unlocks ", ...unlocks.map((recipe) => chip(recipe, label(recipe)))),
  ];
}

/** @param {Game} game */
export function showGoal({ charter, catalogue, scene }) {
  if (charter === undefined) {
    return;
  }
  show(element("goal"), charter, () => partsOf(charter, catalogue.goals));
  const parts = Object.entries(charter.needs).map(([item, count]) => ({
    item,
    done: Math.min((charter.delivered[item] ?? 0) / count, 1),
  }));
  scene.goal.wanted = parts.find(({ done }) => done < 1)?.item;
  scene.goal.progress = parts.reduce((sum, { done }) => sum + done / parts.length, 0);
}

/** @param {Foundry["events"]["goal_met"]} met */
export function celebrate({ goal, title, reward, unlocks }) {
  const gifts = Object.entries(reward).map(([item, n]) => chip(item, `${n} ${label(item)}`));
  const recipes = unlocks.map((recipe) => chip(recipe, label(recipe)));
  const fanfare = make(
    "div",
    "panel",
    make("h2", "", `Goal ${goal} met: ${title}`),
    recipes.length > 0 && make("p", "chips", make("small", "", "Unlocked"), ...recipes),
    gifts.length > 0 && make("p", "chips", make("small", "", "Waiting in the hub"), ...gifts),
  );
  fanfare.onanimationend = () => fanfare.remove();
  element("fanfare").replaceChildren(fanfare);
}
