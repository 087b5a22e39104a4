// Draws what the client holds, and answers what lies where. Places are in tiles, and points in CSS
// pixels of the window.
/** @import { Area, Riders } from "/tellus/tellus.js" */
/** @import { FoundryClient, Hub, Thing } from "../types.ts" */
/** @import { Figure } from "./figures.js" */
/** @import { Ghost, Highlight } from "./marks.js" */
/** @import { Point } from "./pointer.js" */
/** @import { Placement } from "./structures.js" */
import { followLines } from "/tellus/tellus.js";
import { createPen, INK } from "./brush.js";
import { Camera } from "./camera.js";
import { createFigure, riderIcon } from "./figures.js";
import { Ground } from "./ground.js";
import { HEAD, HeroFigure } from "./heroes.js";
import {
  drawBeyond,
  drawGhosts,
  drawHighlight,
  drawReach,
  drawTag,
  drawWorkings,
  eachTileOf,
} from "./marks.js";
import { overlap } from "./plans.js";
import { Stamps } from "./stamps.js";
import { sizeOf, tileKey, turn } from "./structures.js";

/** @typedef {Figure & { entity: Thing }} Structure */

const STEPS_A_SECOND = 60;
const OVERHANG = 2.5; // tiles by which a figure can reach beyond its footprint
const TAG_PIXELS = 25;
const FADE_MS = 400;

/** @type {(a: Figure, b: Figure) => number} */
const farthestFirst = (a, b) => a.y + a.height - (b.y + b.height) || a.x - b.x;

/** @type {(area: Area, x: number, y: number, width?: number, height?: number) => boolean} */
function shows(area, x, y, width = 0, height = 0) {
  return x + width > area.left && x < area.right && y + height > area.top && y < area.bottom;
}

export class Scene {
  camera = new Camera();
  /** @type {Ghost[]} */
  ghosts = [];
  /** Fainter ghosts, of what is to be built later.
   * @type {readonly Placement[]} */
  waiting = [];
  /** @type {Highlight[]} */
  highlights = [];
  /** Lines over the head of the player's hero.
   * @type {{ item: string, text: string, until: number }[]} */
  tags = [];
  /** What the hub shows.
   * @type {{ type: string, progress: number, wanted?: string }} */
  goal = { type: "hub", progress: 0 };
  /** @type {Hub | undefined} */
  hub;
  /** The radius of a ring round the player's hero, or 0. */
  reach = 0;
  /** The items on belts that the last frame drew.
   * @type {Riders | undefined} */
  riders;
  /** Called before each frame is drawn, once the camera is in place.
   * @type {(now: number) => void} */
  onFrame = () => {};

  #client;
  #edge;
  #lines;
  #stamps = new Stamps(createPen(1, 1, true));
  #ratio = 1;
  #corner = { x: 0, y: 0 };
  #ground = new Ground();
  /** @type {Map<number, Structure>} by entity */
  #structures = new Map();
  /** @type {Map<number, Structure>} by tile */
  #tiles = new Map();
  /** @type {Structure[] | null} */
  #sorted = null;
  /** @type {Map<number, HeroFigure>} */
  #heroes = new Map();

  /**
   * @param {HTMLElement} parent
   * @param {FoundryClient} client
   * @param {number} edge of the land, in tiles from the origin
   */
  constructor(parent, client, edge) {
    this.#edge = edge;
    this.#client = client;
    this.#lines = followLines(client);
    this.canvas = this.#stamps.pen.canvas;
    Object.assign(this.canvas.style, { display: "block", width: "100%", height: "100%" });
    parent.append(this.canvas);
    client.on("enter", (entity) => this.#add(entity));
    client.on("leave", (entity) => this.#remove(entity));
    client.on("change", (entity, { pose }) => this.#change(entity, pose));
    const frame = (/** @type {number} */ now) => {
      requestAnimationFrame(frame);
      this.draw(now);
    };
    this.#aim(performance.now());
    requestAnimationFrame(frame);
  }

  /** @type {(point: Point) => Point} */
  placeAt(point) {
    const { scale, x, y } = this.#stamps;
    return {
      x: ((point.x - this.#corner.x) * this.#ratio - x) / scale,
      y: ((point.y - this.#corner.y) * this.#ratio - y) / scale,
    };
  }

  /** @type {(point: Point) => Point} */
  tileAt(point) {
    const { x, y } = this.placeAt(point);
    return { x: Math.floor(x), y: Math.floor(y) };
  }

  /** @type {(place: Point) => Point} */
  pointOf(place) {
    const { scale, x, y } = this.#stamps;
    return {
      x: (place.x * scale + x) / this.#ratio + this.#corner.x,
      y: (place.y * scale + y) / this.#ratio + this.#corner.y,
    };
  }

  /** @type {(tile: Point) => Structure | undefined} */
  structureAt({ x, y }) {
    return this.#tiles.get(tileKey(x, y));
  }

  /** @param {Highlight} box */
  structuresIn(box) {
    return [...this.#structures.values()].filter((structure) => overlap(box, structure));
  }

  get heroes() {
    return [...this.#heroes.values()].map(({ hero }) => hero);
  }

  /** @type {(tile: Point) => string | undefined} */
  oreAt({ x, y }) {
    return this.#ground.oreAt(x, y);
  }

  /** @param {number} now */
  draw(now) {
    this.#aim(now);
    this.onFrame(now);
    const stamps = this.#stamps;
    const step = this.#stepOf(this.#client.drawTick(now));
    const area = this.#areaShown(OVERHANG);
    this.#sorted ??= [...this.#structures.values()].sort(farthestFirst);
    const figures = this.#sorted.filter((f) => shows(area, f.x, f.y, f.width, f.height));
    this.#client.poses(now, "hero").forEach(({ id }, pose) => {
      this.#heroes.get(id)?.moveTo(pose);
    });
    const heroes = [...this.#heroes.values()]
      .filter(({ x, y }) => shows(area, x, y))
      .sort((a, b) => a.y - b.y);

    this.#ground.draw(stamps);
    drawBeyond(stamps, this.#edge);
    for (const figure of figures) {
      figure.floor(stamps, step);
    }
    this.#drawItems(now);
    for (const figure of figures) {
      figure.body(stamps, step);
    }
    for (const figure of figures) {
      figure.overhead(stamps, step);
    }
    for (const figure of figures) {
      figure.badge(stamps, step);
    }
    this.#drawMarks(now, step, area);
    for (const hero of heroes) {
      hero.draw(stamps, now);
    }
    for (const hero of heroes) {
      hero.drawName(stamps, this.#ratio);
    }
    this.#drawTags(now);
  }

  /** @param {number} tick */
  #stepOf(tick) {
    return (tick * STEPS_A_SECOND) / this.#client.settings.tickRate;
  }

  /** @param {number} now */
  #aim(now) {
    const { canvas, camera } = this;
    const { x, y, width, height } = canvas.getBoundingClientRect();
    const ratio = Math.min(devicePixelRatio, 2);
    const across = Math.max(Math.round(width * ratio), 1);
    const down = Math.max(Math.round(height * ratio), 1);
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    camera.aim(
      now,
      width,
      height,
      this.#client.settings.viewRadius,
      this.#client.avatar?.pose(now),
    );
    const scale = 2 * Math.ceil((camera.zoom * ratio) / 2);
    this.#ratio = ratio;
    this.#corner = { x, y };
    this.#stamps.aim(
      scale,
      (across >> 1) - Math.round(camera.x * scale),
      (down >> 1) - Math.round(camera.y * scale),
    );
  }

  /** @type {(margin: number) => Area} */
  #areaShown(margin) {
    const { scale, x, y } = this.#stamps;
    return {
      left: -x / scale - margin,
      top: -y / scale - margin,
      right: (this.canvas.width - x) / scale + margin,
      bottom: (this.canvas.height - y) / scale + margin,
    };
  }

  /** @param {number} now */
  #drawItems(now) {
    const names = this.#client.choices("arm", "holding");
    this.riders = this.#lines.read(now, this.#areaShown(0.5));
    const { count, items, places } = this.riders;
    for (let i = 0; i < count; i++) {
      const picture = riderIcon(names[items[i] ?? 0] ?? "none");
      this.#stamps.put(picture, places[2 * i] ?? 0, places[2 * i + 1] ?? 0);
    }
  }

  /** @type {(now: number, step: number, area: Area) => void} */
  #drawMarks(now, step, area) {
    const stamps = this.#stamps;
    const { highlights, reach } = this;
    const pose = this.#client.avatar?.pose(now);
    if (reach > 0 && pose !== undefined) {
      drawReach(stamps, pose.x, pose.y, reach);
    }
    const isShown = (/** @type {Point} */ { x, y }) => shows(area, x, y);
    /** @type {(x: number, y: number) => Structure | undefined} */
    const find = (x, y) => this.structureAt({ x, y });
    /** @type {Ghost[]} */
    const waiting = this.waiting.filter(isShown).map((each) => ({ ...each, tone: "waiting" }));
    drawGhosts(stamps, 0, waiting, 0.4, find);
    drawGhosts(stamps, step, this.ghosts.filter(isShown), 0.8, find);
    for (const highlight of highlights) {
      drawHighlight(stamps, highlight);
      const structure = this.structureAt(highlight);
      if (structure !== undefined && !highlight.bad) {
        drawWorkings(stamps, structure);
      }
    }
  }

  /** @param {number} now */
  #drawTags(now) {
    const { pen } = this.#stamps;
    const { x = 0, y = 0 } = this.#client.avatar?.pose(now) ?? {};
    this.tags = this.tags.filter(({ until }) => now < until);
    for (const [line, { item, text, until }] of this.tags.entries()) {
      const top = y - HEAD - ((line + 1) * TAG_PIXELS) / this.camera.zoom;
      pen.globalAlpha = Math.min((until - now) / FADE_MS, 1);
      drawTag(this.#stamps, this.#ratio, x, top, text, `${INK}e0`, item);
    }
    pen.globalAlpha = 1;
  }

  /** @param {Thing} entity */
  #add(entity) {
    if (entity.kind === "hero") {
      this.#heroes.set(entity.id, new HeroFigure(entity));
    } else if (entity.kind === "ore") {
      this.#ground.note(entity, true);
    } else if ("type" in entity.fields) {
      const { x, y, facing } = entity.newestPose();
      const direction = turn("east", Math.round(facing / 90));
      const { width, height } = sizeOf(entity.fields.type, direction);
      const [left, top] = [Math.round(x - width / 2), Math.round(y - height / 2)];
      const look = entity.kind === "hub" ? this.goal : entity.fields;
      const structure = Object.assign(createFigure(look, left, top, direction), { entity });
      this.hub = entity.kind === "hub" ? entity : this.hub;
      this.#structures.set(entity.id, structure);
      eachTileOf(structure, (key) => this.#tiles.set(key, structure));
      this.#sorted = null;
    }
  }

  /** @param {Thing} entity */
  #remove(entity) {
    const structure = this.#structures.get(entity.id);
    if (structure !== undefined) {
      // What replaces it may have entered first.
      eachTileOf(structure, (key) => this.#tiles.get(key) === structure && this.#tiles.delete(key));
      this.#structures.delete(entity.id);
      this.#sorted = null;
    } else if (entity.kind === "ore") {
      this.#ground.note(entity, false);
    }
    this.#heroes.delete(entity.id);
  }

  /** @type {(entity: Thing, moved: boolean) => void} */
  #change(entity, moved) {
    const structure = this.#structures.get(entity.id);
    if (entity.kind === "ore" || (structure !== undefined && moved)) {
      this.#remove(entity);
      this.#add(entity);
    } else {
      structure?.changed(this.#stepOf(this.#client.tick));
    }
  }
}
