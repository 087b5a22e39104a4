// The large panels, of which one is open at a time. The game goes on behind them.
import { element } from "./dom.js";
import { onKey } from "./keys.js";

const KEYS = { crafting: "KeyE", production: "KeyP", pasting: "KeyB" };

/** @typedef {keyof typeof KEYS} Name */

const NAMES = /** @type {Name[]} */ (Object.keys(KEYS));

/** @param {Name} name */
export const isOpen = (name) => !element(name).hidden;

export const isAnyOpen = () => NAMES.some(isOpen);

/** Closes the others, and sends this one an "open" event.
 * @param {Name | null} name */
export function openWindow(name) {
  for (const other of NAMES) {
    element(other).hidden = other !== name;
    element(`open-${other}`).ariaPressed = String(other === name);
  }
  if (name !== null) {
    element(name).dispatchEvent(new Event("open"));
  }
}

export function listenForWindows() {
  for (const name of NAMES) {
    const toggle = () => openWindow(isOpen(name) ? null : name);
    onKey(KEYS[name], toggle);
    element(`open-${name}`).onclick = toggle;
    element(`close-${name}`).onclick = () => openWindow(null);
  }
  const toggleHelp = () => element("controls").toggleAttribute("open");
  onKey("KeyH", toggleHelp);
}
