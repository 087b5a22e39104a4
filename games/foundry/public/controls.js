// What each button and key does to the factory, and the marks that show it beforehand.
/** @import { Game } from "./game.js" */
/** @import { Hand } from "./hand.js" */
/** @import { Inspector } from "./inspector.js" */
/** @import { Gesture, Point } from "./pointer.js" */
/** @import { Site } from "./site.js" */
import { Builder } from "./building.js";
import { onKey } from "./keys.js";
import { startPanning } from "./looking.js";
import { isMining, mineAt } from "./mining.js";
import { Pointer } from "./pointer.js";
import { startRemoving } from "./removing.js";
import { isAnyOpen, openWindow } from "./windows.js";

const [MAIN, SECONDARY] = [0, 2];

export class Controls {
  #game;
  #hand;
  #site;
  #inspector;
  #builder;
  #pointer;
  /** @type {Point | undefined} the tile last clicked on to mine it */
  #mined;

  /**
   * @param {Game} game
   * @param {Hand} hand
   * @param {Site} site
   * @param {Inspector} inspector
   */
  constructor(game, hand, site, inspector) {
    this.#game = game;
    this.#hand = hand;
    this.#site = site;
    this.#inspector = inspector;
    this.#builder = new Builder(game, hand, site);
    this.#pointer = new Pointer(game.scene.canvas, (button, point) => this.#start(button, point));
    game.scene.onFrame = () => this.#mark();
    onKey("KeyR", ({ shiftKey }) => this.#turn(shiftKey));
    onKey("KeyQ", () => this.#copy());
    onKey("KeyF", () => this.#collect());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#escape());
  }

  /** The tile under the pointer. */
  get tile() {
    const { point } = this.#pointer;
    return point && this.#game.scene.tileAt(point);
  }

  get structure() {
    const { tile } = this;
    return tile && this.#game.scene.structureAt(tile);
  }

  /** @type {(button: number, point: Point) => Gesture} */
  #start(button, point) {
    const game = this.#game;
    const { camera } = game.scene;
    if (button === SECONDARY) {
      return startRemoving(game, this.#site, point, () => this.#hand.clear());
    }
    if (button !== MAIN) {
      return startPanning(camera, point);
    }
    return this.#hand.isEmpty
      ? startPanning(camera, point, () => this.#click())
      : this.#builder.start(point);
  }

  #click() {
    const { structure, tile } = this;
    this.#inspector.pin(structure);
    if (structure === undefined && tile !== undefined) {
      this.#mined = tile;
      mineAt(this.#game, tile);
    }
  }

  /** @param {boolean} back */
  #turn(back) {
    const { structure } = this;
    if (this.#hand.isEmpty && structure !== undefined) {
      this.#game.ask("rotate", { x: structure.x, y: structure.y, back });
    } else if (!this.#builder.flipCorner()) {
      this.#hand.turn(back ? -1 : 1);
    }
  }

  #copy() {
    const { structure } = this;
    if (this.#hand.isEmpty && structure !== undefined && structure.type !== "hub") {
      this.#hand.copy(structure);
    } else {
      this.#hand.clear();
    }
  }

  #collect() {
    const { structure } = this;
    if (structure !== undefined) {
      this.#game.ask("take", { x: structure.x, y: structure.y });
    }
  }

  /** Backs out of one thing. */
  #escape() {
    if (this.#pointer.gesture !== undefined) {
      this.#pointer.callOff();
    } else if (isAnyOpen()) {
      openWindow(null);
    } else if (!this.#hand.isEmpty) {
      this.#hand.clear();
    } else {
      this.#inspector.pin(undefined);
    }
  }

  #mark() {
    const { scene, catalogue } = this.#game;
    const { point, gesture } = this.#pointer;
    const touched = point && gesture?.highlights?.(point);
    const isBuilding = !this.#hand.isEmpty && !touched;
    scene.waiting = this.#site.waiting;
    scene.ghosts = point && isBuilding ? this.#builder.ghostsAt(scene.placeAt(point)) : [];
    scene.reach = isBuilding || touched ? catalogue.reach : 0;
    scene.highlights = touched ?? (isBuilding ? [] : this.#pointedAt());
  }

  #pointedAt() {
    const game = this.#game;
    const { tile, structure } = this;
    const ores = [structure ? undefined : tile, isMining(game) ? this.#mined : undefined].map(
      (each) => each && game.scene.oreAt(each) && { ...each, width: 1, height: 1 },
    );
    return [...new Set([this.#inspector.pinned, structure, ...ores])].filter((each) => !!each);
  }
}
