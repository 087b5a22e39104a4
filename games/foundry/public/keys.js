// The keyboard. Keys go by their place, so that WASD is a cluster on every layout.

/** Whether a key is the game's, and not the browser's or a text box's.
 * @param {KeyboardEvent} event */
export function isForGame({ ctrlKey, metaKey, altKey, target }) {
  return !(ctrlKey || metaKey || altKey || target instanceof HTMLTextAreaElement);
}

/** @type {(code: string, act: (event: KeyboardEvent) => void) => void} */
export function onKey(code, act) {
  addEventListener("keydown", (event) => {
    if (event.code === code && !event.repeat && isForGame(event)) {
      event.preventDefault();
      act(event);
    }
  });
}
