// The panel of the structure under the pointer, or of the one that was clicked on.
/** @import { Inspection, Items } from "../types.ts" */
/** @import { Game } from "./game.js" */
/** @import { Structure } from "./scene.js" */
import { diagnose } from "./diagnosis.js";
import { bar, element, make, show, slot } from "./dom.js";
import { icon } from "./icons.js";
import { label } from "./labels.js";
import { setupOf, setupParts } from "./setup.js";

const STALE_MS = 250;
const HANDFUL = 10;
const MACHINES = ["drill", "furnace", "assembler"];

export class Inspector {
  #game;
  /** @type {Structure | undefined} */
  #pinned;
  /** @type {{ of: number, inspection: Inspection } | undefined} by the id of its entity */
  #latest;
  #isAsking = false;
  #due = 0;
  #wasInReach = false;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  /** It may have been turned since it was pinned, and then it is another object. */
  get pinned() {
    const now = this.#pinned && this.#game.scene.structureAt(this.#pinned);
    return now?.entity === this.#pinned?.entity ? now : undefined;
  }

  /** @param {Structure | undefined} structure */
  pin(structure) {
    this.#pinned = structure;
    this.#wasInReach = false;
  }

  /** @param {Structure | undefined} pointedAt */
  show(pointedAt) {
    this.#closeIfLeft();
    const { pinned } = this;
    const structure = pinned ?? pointedAt;
    const latest = this.#latest;
    const isKnown = structure !== undefined && latest?.of === structure.entity.id;
    element("inspector").hidden = structure === undefined || latest === undefined;
    element("inspector").classList.toggle("passing", pinned === undefined || !isKnown);
    if (structure === undefined) {
      this.#latest = undefined;
    } else if (!this.#isAsking && (!isKnown || performance.now() >= this.#due)) {
      this.#inspect(structure);
    }
    if (isKnown) {
      this.#fill(structure, latest.inspection, pinned !== undefined);
    }
  }

  #closeIfLeft() {
    const isInReach = this.#pinned !== undefined && this.#game.isInReach(this.#pinned);
    if (this.#wasInReach && !isInReach) {
      this.pin(undefined);
    }
    this.#wasInReach = isInReach;
  }

  /** @param {Structure} structure */
  async #inspect({ x, y, entity }) {
    this.#isAsking = true;
    const inspection = await this.#game.poll("inspect", { x, y });
    this.#latest = inspection && { of: entity.id, inspection };
    this.#isAsking = false;
    this.#due = performance.now() + STALE_MS;
  }

  /** @type {(structure: Structure, inspection: Inspection, isPinned: boolean) => void} */
  #fill(structure, inspection, isPinned) {
    const game = this.#game;
    const { type, figures } = structure;
    const subject = [structure.entity.id, structure.x, structure.y, isPinned];
    const close = { className: "close", ariaLabel: "Close", onclick: () => this.pin(undefined) };
    show(element("subject"), subject, () => [
      icon(type, 32),
      make("h2", "", label(type)),
      isPinned && make("button", close, "×"),
    ]);

    const [words, tone] = diagnose(game, structure, inspection);
    const isFar = isPinned && !game.isInReach(structure);
    show(element("status"), [subject, words, inspection.progress, isFar], () => [
      MACHINES.includes(figures.handler) && bar(inspection.progress),
      make("p", tone, words),
      isFar && make("p", "bad", "Walk closer to use it."),
    ]);
    show(element("setup"), [subject, setupOf(structure), game.charter?.goal], () =>
      isPinned ? setupParts(game, structure) : [],
    );

    const contents = Object.entries(/** @type {Items} */ (inspection.contents));
    show(element("contents"), [subject, contents], () =>
      this.#shelf("Holds", isPinned ? "click to take" : "", contents, (item) =>
        game.ask("take", { x: structure.x, y: structure.y, item }),
      ),
    );
    this.#showOffers(structure, isPinned, subject);
  }

  /** @type {(structure: Structure, isPinned: boolean, subject: unknown) => void} */
  #showOffers(structure, isPinned, subject) {
    const game = this.#game;
    const { x, y } = structure;
    const wanted = isPinned ? this.#wantedBy(structure) : [];
    const offers = Object.entries(game.bag).filter(([item]) => wanted.includes(item));
    const isHub = structure.type === "hub";
    const advice = isHub ? "click to deliver" : `click for ${HANDFUL}, Shift for all`;
    show(element("offers"), [subject, offers], () =>
      this.#shelf("Put in", advice, offers, (item, { shiftKey }) =>
        game.ask("put", { x, y, item, count: isHub || shiftKey ? undefined : HANDFUL }),
      ),
    );
  }

  /** @type {(structure: Structure) => readonly string[]} */
  #wantedBy({ figures, look }) {
    const { bag, catalogue, charter, recipes } = this.#game;
    const fuels = figures.burns ? catalogue.fuels : [];
    switch (figures.handler) {
      case "hub":
        return Object.keys(charter?.by_hand ? charter.needs : {});
      case "chest":
        return Object.keys(bag);
      case "assembler":
        return Object.keys(recipes.get(look.recipe ?? "")?.ingredients ?? {});
      case "furnace":
        return catalogue.recipes
          .filter(({ category }) => category === "smelting")
          .flatMap(({ ingredients }) => Object.keys(ingredients))
          .concat(fuels);
      default:
        return fuels;
    }
  }

  /** @type {(title: string, advice: string, items: [string, number][], use: (item: string, event: MouseEvent) => Promise<unknown>) => HTMLElement[]} */
  #shelf(title, advice, items, use) {
    const slots = items.map(([item, count]) => slot(item, count, (event) => use(item, event)));
    const heading = make("h3", "", title, make("small", "", advice));
    return slots.length === 0 ? [] : [heading, make("div", "slots", ...slots)];
  }
}
