// Draws the whole arena, and turns the game's events into effects.
/** @import { ArenaEvent, Bolt, CastResult, Damage, Hero, Point } from "../types.ts" */
/** @import { Pose, Poses, TiledMap } from "/tellus/tellus.js" */
/** @import { Pen } from "./brush.js" */
/** @import { Game } from "./game.js" */
import { radians, toward } from "./brush.js";
import { Effects } from "./effects.js";
import { drawBolt, drawHero, drawPickup } from "./figures.js";
import { colorOf, DANGER, TINTS } from "./palette.js";

const FLASH_MILLISECONDS = 90;

export class Scene {
  #game;
  #canvas;
  #pen;
  #effects = new Effects();
  #floor = document.createElement("canvas");
  #floorIsFor = "";

  /** All of the map, at its own size. Scaled as one picture, it has no seams between tiles. */
  #picture = document.createElement("canvas");
  #tiles = { columns: 1, rows: 1 };

  /** From metres to the canvas's pixels. */
  #view = new DOMMatrix();

  /** Where each fighter's hero was last drawn, which is where its damage and buffs are shown.
   * @type {WeakMap<object, Point>} */
  places = new WeakMap();

  /** When each fighter was last hurt.
   * @type {WeakMap<object, number>} */
  #struck = new WeakMap();

  /** @type {WeakSet<Bolt>} */
  #burst = new WeakSet();

  /**
   * @param {Game} game
   * @param {HTMLCanvasElement} canvas
   */
  constructor(game, canvas) {
    this.#game = game;
    this.#canvas = canvas;
    this.#pen = /** @type {Pen} */ (canvas.getContext("2d"));
    game.client.on("event", (event) => this.#show(event));
    game.client.on("enter", (entity) => {
      if (entity.kind === "hero" && entity.owned) {
        this.#effects.beacon({ ...entity.newestPose() }, TINTS.shield);
      }
    });
  }

  /** Paints a map, unless another has come by the time that its images have.
   * @param {TiledMap} map */
  async setMap(map) {
    await map.loadImages();
    if (map !== this.#game.client.map) return;
    const size = { width: map.columns * map.tileWidth, height: map.rows * map.tileHeight };
    map.paint(/** @type {Pen} */ (Object.assign(this.#picture, size).getContext("2d")));
    this.#tiles = map;
    this.#floorIsFor = "";
  }

  /** The place under a point of the window.
   * @type {(point: Point) => Point} */
  placeAt({ x, y }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const pixel = { x: (x - left) * devicePixelRatio, y: (y - top) * devicePixelRatio };
    return this.#view.inverse().transformPoint(pixel);
  }

  /** `aim` is where the player's own hero points.
   * @type {(now: number, aim: number) => void} */
  draw(now, aim) {
    const pen = this.#pen;
    this.#fit();
    pen.resetTransform();
    pen.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    pen.drawImage(this.#floor, 0, 0);
    pen.setTransform(this.#view);
    pen.lineCap = "round";

    const { client } = this.#game;
    this.#drawEach(client.poses(now, "pickup"), (it) => drawPickup(pen, this.#game, it, now));
    this.#drawEach(client.poses(now, "hero"), (it, pose) => this.#drawHero(it, pose, now, aim));
    this.#drawEach(client.poses(now, "bolt"), (it, pose) => this.#drawBolt(it, pose, now));
    this.#effects.draw(pen, now);
  }

  /** Draws each with the pen at its place, and the player's own over the others.
   * @type {<E extends { owned: boolean }>(poses: Poses<E>, draw: (it: E, pose: Pose) => void) => void} */
  #drawEach(poses, draw) {
    for (const owned of [false, true]) {
      poses.forEach((entity, pose) => {
        if (entity.owned !== owned) return;
        this.#pen.save();
        this.#pen.translate(pose.x, pose.y);
        draw(entity, pose);
        this.#pen.restore();
      });
    }
  }

  /** Says over the player's hero why its cast came to nothing.
   * @param {string} reason */
  showRefusal(reason) {
    const place = this.#placeOf(this.#game.hero?.fields.fighter ?? null);
    if (place) this.#effects.words(reason, place, 0.45, "#c3cce3");
  }

  /** Paints the floor afresh if the window or the map has changed. A tile is whole pixels. */
  #fit() {
    const { columns, rows } = this.#tiles;
    const width = Math.max(Math.round(this.#canvas.clientWidth * devicePixelRatio), 1);
    const height = Math.max(Math.round(this.#canvas.clientHeight * devicePixelRatio), 1);
    const wanted = [width, height].join();
    if (wanted === this.#floorIsFor) return;
    this.#floorIsFor = wanted;

    const scale = Math.max(Math.floor(Math.min(width / columns, height / rows)), 1);
    const left = Math.floor((width - scale * columns) / 2);
    const top = Math.floor((height - scale * rows) / 2);
    this.#view = new DOMMatrix([scale, 0, 0, scale, left, top]);
    Object.assign(this.#canvas, { width, height });
    Object.assign(this.#floor, { width, height });
    const pen = /** @type {Pen} */ (this.#floor.getContext("2d"));
    pen.setTransform(this.#view);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(this.#picture, 0, 0, columns, rows);
  }

  /** @type {(hero: Hero, pose: Pose, now: number, aim: number) => void} */
  #drawHero(hero, { x, y, facing }, now, aim) {
    const fighter = this.#game.fighter(hero.fields.fighter) ?? hero;
    this.places.set(fighter, { x, y });
    const struck = now < (this.#struck.get(fighter) ?? 0) + FLASH_MILLISECONDS;
    drawHero(this.#pen, this.#game, hero, { facing: hero.owned ? aim : facing, struck }, now);
  }

  /** A bolt bursts when its step is over, as it is at once if it meets a hero.
   * @type {(bolt: Bolt, pose: Pose, now: number) => void} */
  #drawBolt(bolt, { facing }, now) {
    if (this.#burst.has(bolt)) return;
    const { duration, action } = bolt.step(now).pairs;
    if (duration === undefined && action !== "burst") return; // it is yet to be fired
    if (bolt.progress(now) < 1) return drawBolt(this.#pen, this.#game, bolt, facing, now);
    const [x, y] = /** @type {[number, number, number]} */ (bolt.newestStep().pairs.xyz);
    this.#burst.add(bolt);
    this.#effects.blast({ x, y }, this.#game.rules.skills.bolt.radius ?? 1, TINTS.bolt);
    this.#effects.sparks({ x, y }, TINTS.bolt, 10, 1.6);
  }

  /** @param {number | null} id a fighter's */
  #placeOf(id) {
    const fighter = this.#game.fighter(id);
    return fighter && this.places.get(fighter);
  }

  /** @param {ArenaEvent} event */
  #show({ name, args }) {
    if (name === "cast_result") this.#showCast(args);
    if (name === "damage") this.#showDamage(args);
    if (name === "buff_state" && args.seconds > 0 && args.buff !== "shield") {
      const place = this.#placeOf(args.fighter);
      if (place) this.#effects.blast(place, 1.1, TINTS[args.buff]);
    }
  }

  /** @param {CastResult} cast */
  #showCast(cast) {
    if (cast.skill === "nova") this.#effects.blast(cast, cast.reach, TINTS.nova);
    if (cast.skill !== "shot") return;

    // Others are drawn a little in the past, and a tracer should leave the gun that is drawn.
    const drawn = this.#placeOf(cast.fighter);
    const from = drawn && Math.hypot(drawn.x - cast.x, drawn.y - cast.y) < 1.5 ? drawn : cast;
    const angle = radians(cast.aim);
    const muzzle = toward(from, angle, Math.min(0.75, cast.reach));
    const color = colorOf(this.#game.fighter(cast.fighter));
    this.#effects.tracer(muzzle, toward(cast, angle, cast.reach), color);
  }

  /** @param {Damage} damage */
  #showDamage({ attacker, victim: id, amount, fatal }) {
    const [victim, place] = [this.#game.fighter(id), this.#placeOf(id)];
    if (!victim || !place) return;
    this.#struck.set(victim, performance.now());
    const dealt = this.#game.fighter(attacker)?.owned;
    const color = victim.owned ? DANGER : dealt ? TINTS.haste : "#c3cce3";
    this.#effects.sparks(place, colorOf(victim), fatal ? 26 : 6, fatal ? 2.6 : 1);
    if (fatal) this.#effects.blast(place, 1.4, colorOf(victim));
    this.#effects.words(String(amount), place, victim.owned || dealt ? 0.85 : 0.55, color);
  }
}
