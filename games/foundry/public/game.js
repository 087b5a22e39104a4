// What every part of the page asks about the game, and the way by which it sends commands.
/** @import { ResultOf } from "/tellus/tellus.js" */
/** @import { Catalogue, Charter, Foundry, FoundryClient, Items } from "../types.ts" */
/** @import { Scene } from "./scene.js" */
import { note } from "./notes.js";

/** @typedef {{ x: number, y: number, width?: number, height?: number }} Footprint */

export class Game {
  /** @type {Charter["fields"] | undefined} */
  charter;

  /**
   * @param {FoundryClient} client
   * @param {Scene} scene
   * @param {Catalogue} catalogue
   */
  constructor(client, scene, catalogue) {
    this.client = client;
    this.scene = scene;
    this.catalogue = catalogue;
    this.recipes = new Map(catalogue.recipes.map((recipe) => [recipe.name, recipe]));
    client.on("enter", (entity) => {
      if (entity.kind === "charter") {
        this.charter = entity.fields;
      }
    });
  }

  get hero() {
    const { avatar } = this.client;
    return avatar?.kind === "hero" ? avatar : undefined;
  }

  /** @returns {Items} */
  get bag() {
    return this.hero?.fields.inventory ?? {};
  }

  /** @param {string} item */
  held(item) {
    return this.bag[item] ?? 0;
  }

  /** @param {string} recipe */
  isUnlocked(recipe) {
    return this.charter?.unlocked.includes(recipe) ?? false;
  }

  /** @param {Footprint} footprint */
  isOnMap({ x, y, width = 1, height = 1 }) {
    const { edge } = this.catalogue;
    return Math.min(x, y) >= -edge && Math.max(x + width, y + height) <= edge;
  }

  /** @type {(footprint: Footprint, tiles?: number) => boolean} */
  isInReach({ x, y, width = 1, height = 1 }, tiles = this.catalogue.reach) {
    const hero = this.hero?.newestPose();
    if (hero === undefined) {
      return false;
    }
    const across = Math.max(x - hero.x, hero.x - x - width, 0);
    const down = Math.max(y - hero.y, hero.y - y - height, 0);
    return Math.hypot(across, down) <= tiles;
  }

  /**
   * Sends a command. One that cannot be delivered counts as refused.
   * @template {keyof Foundry["commands"]} Name
   * @param {Name} command
   * @param {Foundry["commands"][Name]} [args]
   */
  send(command, args) {
    return this.client
      .send(command, args)
      .catch((error) => /** @type {const} */ ({ ok: false, reason: String(error.message) }));
  }

  /**
   * Gives a command's result. If there is none, it shows the player why and gives undefined.
   * @template {keyof Foundry["commands"]} Name
   * @param {Name} command
   * @param {Foundry["commands"][Name]} [args]
   * @returns {Promise<ResultOf<Foundry, Name> | undefined>}
   */
  async ask(command, args) {
    const answer = await this.send(command, args);
    if (answer.ok) {
      return answer.result;
    }
    note(answer.reason);
    return undefined;
  }

  /**
   * The same, for what the page asks of its own accord: a refusal is no news to the player, and
   * nothing piles up while the connection is lost.
   * @template {keyof Foundry["commands"]} Name
   * @param {Name} command
   * @param {Foundry["commands"][Name]} args
   * @returns {Promise<ResultOf<Foundry, Name> | undefined>}
   */
  async poll(command, args) {
    if (this.client.state !== "connected") {
      return undefined;
    }
    const answer = await this.send(command, args);
    return answer.ok ? answer.result : undefined;
  }
}
