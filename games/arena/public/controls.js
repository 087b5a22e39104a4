// Turns the keys and the mouse into the `move` input and `cast` requests.
/** @import { Point, Skill } from "../types.ts" */
/** @import { Game } from "./game.js" */
/** @import { Scene } from "./scene.js" */

/** By the code of a key, or the number of a mouse button.
 * @type {Record<string, Skill | "left" | "right" | "up" | "down">} */
const ACTIONS = {
  KeyA: "left",
  KeyD: "right",
  KeyW: "up",
  KeyS: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
  Mouse0: "shot",
  Mouse2: "bolt",
  KeyQ: "bolt",
  KeyE: "nova",
  Space: "nova",
  KeyF: "stealth",
};

/** @type {Skill[]} */
export const SKILLS = ["shot", "bolt", "nova", "stealth"];

export class Controls {
  #game;
  #scene;

  /** @type {Set<string>} */
  #down = new Set();

  /** In the window.
   * @type {Point | undefined} */
  #mouse;

  /** When each skill was last asked for. Without prediction, its cooldown is a round trip late.
   * @type {Partial<Record<Skill, number>>} */
  #asked = {};

  /** Degrees from the hero to the mouse. */
  aim = 0;

  /**
   * @param {Game} game
   * @param {Scene} scene
   * @param {HTMLElement} canvas
   */
  constructor(game, scene, canvas) {
    this.#game = game;
    this.#scene = scene;
    addEventListener("keydown", (event) => this.#pressKey(event));
    addEventListener("keyup", (event) => this.#release(event.code));
    addEventListener("mousemove", (event) => this.#point(event));
    canvas.addEventListener("mousedown", (event) => {
      this.#point(event);
      this.#press(`Mouse${event.button}`);
    });
    addEventListener("mouseup", (event) => this.#release(`Mouse${event.button}`));
    addEventListener("blur", () => this.#release(...this.#down));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** Acts on what is held. It is called for each frame, and at once when that changes.
   * @param {number} now */
  update(now) {
    const { client, hero } = this.#game;
    if (client.state === "closed") return;
    if (!hero) {
      this.#asked = {}; // the next has all its skills ready
      return client.input(null);
    }

    if (this.#mouse) {
      const [from, to] = [hero.pose(now), this.#scene.placeAt(this.#mouse)];
      this.aim = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    }
    const held = new Set([...this.#down].map((code) => ACTIONS[code]));
    const dx = Number(held.has("right")) - Number(held.has("left"));
    const dy = Number(held.has("down")) - Number(held.has("up"));
    if (dx || dy) {
      client.input("move", { dx, dy, facing: this.aim });
    } else {
      client.input(null);
    }
    for (const skill of SKILLS) {
      if (held.has(skill) && this.#game.cooldownLeft(hero, skill, now) === 0)
        this.#cast(skill, now);
    }
  }

  /** @type {(skill: Skill, now: number) => Promise<void>} */
  async #cast(skill, now) {
    const { client, rules } = this.#game;
    const since = now - (this.#asked[skill] ?? -Infinity);
    if (client.state !== "connected" || since < 1000 * rules.skills[skill].cooldown) return;
    this.#asked[skill] = now;
    const answer = await client.send("cast", { skill, aim: this.aim }).catch(() => undefined);
    if (answer?.ok === false) {
      this.#asked[skill] = undefined;
      this.#scene.showRefusal(answer.reason);
    }
  }

  /** @param {MouseEvent} event */
  #point(event) {
    this.#mouse = { x: event.clientX, y: event.clientY };
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const { target, code } = event;
    const forPanel =
      target instanceof HTMLInputElement && (target.type === "text" || !code.startsWith("Key"));
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (event.code in ACTIONS && !forPanel && !shortcut) {
      event.preventDefault();
      this.#press(event.code);
    }
  }

  /** @param {string} code */
  #press(code) {
    this.#down.add(code);
    this.update(performance.now());
  }

  /** @param {string[]} codes */
  #release(...codes) {
    for (const code of codes) this.#down.delete(code);
    this.update(performance.now());
  }
}
