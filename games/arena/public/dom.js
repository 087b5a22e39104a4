// Text goes into the page only as text nodes, since names come from other people.

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(tag: string, classes: string, ...parts: (Node | string)[]) => HTMLElement} */
export function make(tag, classes, ...parts) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...parts);
  return made;
}

/** Leaves an element alone if it already says so, which spares the browser a layout.
 * @type {(target: Element, text: string) => void} */
export function write(target, text) {
  if (target.textContent !== text) {
    target.textContent = text;
  }
}
