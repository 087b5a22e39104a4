// The graph of what the whole factory makes and uses.
/** @import { Production } from "../types.ts" */
/** @import { Game } from "./game.js" */
import { chip, element, make, show } from "./dom.js";
import { drawGraph } from "./graph.js";
import { colorOf } from "./icons.js";
import { label } from "./labels.js";
import { isOpen } from "./windows.js";

const STALE_MS = 2000;
const SMOOTHING = 6; // samples, since a slow machine makes nothing in most of them

/** In place of those items' own colours that are too dark, or too like another's. */
const COLORS = new Map([
  ["coal", "#8a90a6"],
  ["copper-ore", "#5fe0c0"],
  ["copper-cable", "#ffe066"],
  ["iron-gear-wheel", "#c9a0ff"],
  ["logistic-science-pack", "#c5f05a"],
  ["inserter", "#ff8fc8"],
]);

/** Items a minute at each sample, over the last few.
 * @type {(samples: readonly number[], seconds: number) => number[]} */
function ratesOf(samples, seconds) {
  return samples.map((_, index) => {
    const recent = samples.slice(Math.max(index + 1 - SMOOTHING, 0), index + 1);
    return (60 * recent.reduce((sum, count) => sum + count, 0)) / (recent.length * seconds);
  });
}

export class ProductionGraph {
  #game;
  /** @type {{ measure: "made" | "used", span: "minutes" | "hour" }} */
  #view = { measure: "made", span: "minutes" };
  /** The one item to show, if any. */
  #alone = "";
  /** @type {Production} */
  #production = { seconds: 5, series: [] };
  #due = 0;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  show() {
    if (!isOpen("production")) {
      return;
    }
    if (performance.now() >= this.#due) {
      this.#fetch();
    }
    show(element("measure"), this.#view, () => [
      this.#choice("measure", "made", "Made"),
      this.#choice("measure", "used", "Used"),
      this.#choice("span", "minutes", "Minutes"),
      this.#choice("span", "hour", "Hour"),
    ]);
    show(element("legend"), [this.#production, this.#view, this.#alone], () => this.#draw());
  }

  async #fetch() {
    const { span } = this.#view;
    this.#due = Number.POSITIVE_INFINITY;
    this.#production = (await this.#game.poll("production", { span })) ?? this.#production;
    this.#due = span === this.#view.span ? performance.now() + STALE_MS : 0;
  }

  /** @type {(key: "measure" | "span", value: string, words: string) => HTMLElement} */
  #choice(key, value, words) {
    const onclick = () => {
      Object.assign(this.#view, { [key]: value });
      this.#due = 0;
    };
    const ariaPressed = String(this.#view[key] === value);
    return make("button", { className: value, ariaPressed, onclick }, words);
  }

  /** Draws the graph, and gives its legend. */
  #draw() {
    const { seconds, series } = this.#production;
    const curves = series
      .map((each) => ({ item: each.item, values: ratesOf(each[this.#view.measure], seconds) }))
      .filter(({ values }) => values.some((value) => value > 0))
      .map((curve) => ({ ...curve, color: COLORS.get(curve.item) ?? colorOf(curve.item) }));
    const alone = curves.filter(({ item }) => item === this.#alone);
    const canvas = /** @type {HTMLCanvasElement} */ (element("graph"));
    drawGraph(canvas, alone.length > 0 ? alone : curves, seconds);
    return curves.map(({ item, values, color }) => {
      const onclick = () => {
        this.#alone = this.#alone === item ? "" : item;
      };
      const ariaPressed = String(this.#alone === item);
      const rate = make("b", "", String(Math.round(values.at(-1) ?? 0)));
      const button = make("button", { ariaPressed, onclick }, chip(item, label(item)), rate);
      button.style.borderColor = color;
      return button;
    });
  }
}
