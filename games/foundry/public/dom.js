// Makes the parts of the page that are HTML. Text goes in only as text nodes, since names and
// labels come from other people.
import { icon } from "./icons.js";
import { label } from "./labels.js";

/** @typedef {Node | string | false | undefined} Part What is false or undefined is left out. */

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Part[]} parts */
const present = (parts) => parts.filter((part) => part !== false && part !== undefined);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties or just its classes
 * @param {Part[]} parts
 */
export function make(tag, properties, ...parts) {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...present(parts));
  return made;
}

/** @type {WeakMap<Element, string>} */
const shownStates = new WeakMap();

/** Fills an element afresh, unless it already shows `state`. While it is being pressed it is left
 * alone, or the click would be lost.
 * @type {(parent: HTMLElement, state: unknown, build: () => Part[]) => void} */
export function show(parent, state, build) {
  const text = JSON.stringify(state) ?? "";
  if (shownStates.get(parent) !== text && !parent.matches(":active")) {
    shownStates.set(parent, text);
    parent.replaceChildren(...present(build()));
  }
}

/** @param {number} count */
export function brief(count) {
  return count < 10_000 ? String(count) : `${Math.floor(count / 1000)}k`;
}

/** @param {string} words */
export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** A square button with an item's picture, and perhaps a count in its corner.
 * @type {(item: string, count: number | undefined, onclick: (event: MouseEvent) => void) => HTMLButtonElement} */
export function slot(item, count, onclick) {
  const name = label(item);
  return make(
    "button",
    { className: "slot", value: item, title: name, ariaLabel: name, onclick },
    icon(item, 32),
    count !== undefined && make("b", "count", brief(count)),
  );
}

/** A small picture of an item, followed by words.
 * @type {(item: string, words: string, classes?: string) => HTMLElement} */
export function chip(item, words, classes = "") {
  return make("span", { className: `chip ${classes}`, title: label(item) }, icon(item, 20), words);
}

/** @param {number} part from 0 to 1 */
export function bar(part) {
  const filled = make("i", "");
  filled.style.width = `${100 * Math.min(part, 1)}%`;
  return make("span", part >= 1 ? "bar full" : "bar", filled);
}

/** @type {(key: string, words: string) => HTMLElement} */
export const keyHint = (key, words) => make("span", "", make("kbd", "", key), ` ${words}`);
