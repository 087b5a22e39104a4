// The player's health, cooldowns and buffs.
/** @import { Buff } from "../types.ts" */
/** @import { Game } from "./game.js" */
import { SKILLS } from "./controls.js";
import { element, make, write } from "./dom.js";
import { DANGER, TINTS } from "./palette.js";

/** @type {(gauge: HTMLElement, part: number, tint: string) => HTMLElement} */
function fill(gauge, part, tint) {
  gauge.style.setProperty("--part", part.toFixed(2));
  gauge.style.setProperty("--tint", tint);
  return gauge;
}

/** @param {string} id */
const heading = (id) => /** @type {HTMLElement} */ (element(id).firstElementChild);

/** @type {(game: Game, now: number) => void} */
export function showHud(game, now) {
  const { hero, rules } = game;
  const health = hero?.fields.health ?? 0;
  fill(element("health"), health / 100, health > 40 ? TINTS.health : DANGER);
  write(heading("health"), String(health));

  for (const skill of SKILLS) {
    const wait = hero ? game.cooldownLeft(hero, skill, now) : 0;
    fill(element(skill), hero ? 1 - wait / rules.skills[skill].cooldown : 0, TINTS[skill]);
    element(skill).classList.toggle("ready", hero !== undefined && wait === 0);
    heading(skill).dataset.wait = wait > 0 ? wait.toFixed(wait < 3 ? 1 : 0) : "";
  }

  const chips = /** @type {Buff[]} */ (Object.keys(rules.buffs)).flatMap((buff) => {
    const left = hero ? game.buffLeft(hero, buff, now) : 0;
    if (left === 0) return [];
    const chip = make("li", "", `${buff} ${left.toFixed(1)}`);
    return [fill(chip, left / rules.buffs[buff].seconds, TINTS[buff])];
  });
  element("buffs").replaceChildren(...chips);
}
