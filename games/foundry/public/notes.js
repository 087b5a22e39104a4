// Short notes above the hotbar, which fade by themselves.
import { element, make, sentence } from "./dom.js";

const MOST_NOTES = 3;

/** @type {(words: string, tone?: "bad" | "good") => void} */
export function note(words, tone = "bad") {
  const notes = element("notes");
  const text = sentence(words);
  [...notes.children].find((other) => other.textContent === text)?.remove();
  const line = make("li", tone, text);
  line.onanimationend = () => line.remove();
  notes.append(line);
  if (notes.childElementCount > MOST_NOTES) {
    notes.firstElementChild?.remove();
  }
}
