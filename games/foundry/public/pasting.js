// Takes a blueprint string from the clipboard or the window's box, and puts a page of it in hand.
/** @import { Page } from "./blueprint.js" */
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
import { readBlueprint } from "./blueprint.js";
import { element, make, sentence } from "./dom.js";
import { openWindow } from "./windows.js";

const MOST_LISTED = 500; // pages of a book

/** @type {(page: Page) => string} */
function summaryOf({ placements, skipped }) {
  const count = skipped.reduce((sum, each) => sum + each.count, 0);
  return `${placements.length} to build${count > 0 ? `, ${count} skipped` : ""}`;
}

export class Pasting {
  #game;
  #hand;
  #box = /** @type {HTMLTextAreaElement} */ (element("pasted"));
  #readings = 0;

  /**
   * @param {Game} game
   * @param {Hand} hand
   */
  constructor(game, hand) {
    this.#game = game;
    this.#hand = hand;
    element("pasting").addEventListener("open", () => this.#box.select());
    element("read").onclick = () => this.#read(this.#box.value);
    // The text stays out of the box, which takes seconds to lay out a large book.
    document.addEventListener("paste", (event) => {
      event.preventDefault();
      this.#box.value = "";
      this.#read(event.clipboardData?.getData("text") ?? "");
    });
  }

  /** @param {string} text */
  async #read(text) {
    const { client, recipes } = this.#game;
    const names = { items: client.choices("arm", "holding"), recipes: [...recipes.keys()] };
    const reading = ++this.#readings;
    const { pages, error } = await readBlueprint(text, names).then(
      (pages) => ({ pages, error: "" }),
      (error) => ({ pages: [], error: sentence(error.message) }),
    );
    if (reading !== this.#readings) {
      return;
    }
    element("paste-error").textContent = error;
    this.#list(pages);
    if (pages.length === 1 && pages[0] !== undefined) {
      this.#choose(pages[0]);
    } else {
      openWindow("pasting");
    }
  }

  /** They stay listed, so that another page can be chosen without pasting again.
   * @param {Page[]} pages */
  #list(pages) {
    const buttons = pages.slice(0, MOST_LISTED).map((page, index) => {
      const name = make("bdi", "", page.label || `Page ${index + 1}`);
      const onclick = () => this.#choose(page);
      return make("button", { onclick }, name, make("small", "", summaryOf(page)));
    });
    const cut =
      pages.length > MOST_LISTED ? `, of the first ${MOST_LISTED} of ${pages.length}` : "";
    const heading = pages.length > 0 ? [make("h3", "", `Choose a page${cut}`)] : [];
    element("pages").replaceChildren(...heading, ...buttons);
  }

  /** @param {Page} page */
  #choose(page) {
    this.#hand.holdPage(page);
    this.#box.blur();
    openWindow(null);
  }
}
