// Draws what the client holds, with the camera on the player's hero.
/** @import { MeadowClient, Thing } from "../types.ts" */
/** @import { TiledMap } from "/tellus/tellus.js" */
/** @import { Figure } from "./figures.js" */
import { Application, Container, Graphics } from "/tellus/pixi.js";
import { METRE } from "./art.js";
import { Cellar } from "./cellar.js";
import { createFigure, HeroFigure, TreeFigure } from "./figures.js";
import { createIsland, SEA } from "./island.js";

const PIXELS_A_METRE = 50;
const MOST_BUBBLES = 8; // more would bury a crowd
const TALLEST = 4; // metres: how far outside the window a figure can stand and still show

/** @param {HTMLElement} parent */
export async function createApplication(parent) {
  const application = new Application();
  await application.init({
    resizeTo: parent,
    background: SEA,
    // It is ample for flat sprites, and unlike WebGL stays fast where there is no graphics card.
    preference: "canvas",
    autoDensity: true,
    resolution: Math.min(devicePixelRatio, 2),
  });
  parent.append(application.canvas);
  return application;
}

export class Scene {
  /** @type {Map<number, { entity: Thing, figure: Figure }>} */
  shown = new Map();
  figures = new Container({ sortableChildren: true });
  overheads = new Container({ sortableChildren: true });
  marker = new Graphics().ellipse(0, 0, 34, 17).stroke({ color: "#fffdf5", width: 6 });
  marked = Number.NEGATIVE_INFINITY;
  island = new Container();
  /** @type {Cellar | null} */
  cellar = null;
  world = new Container({ children: [this.island, this.marker, this.figures, this.overheads] });

  /**
   * @param {Application} application
   * @param {MeadowClient} client
   */
  constructor(application, client) {
    this.screen = application.screen;
    this.background = application.renderer.background;
    this.client = client;
    application.stage.addChild(this.world);
    application.ticker.add(() => this.draw(performance.now()));
    client.on("enter", (entity) => this.add(entity));
    client.on("leave", (entity) => this.remove(entity));
    client.on("map", (map) => map && this.setGround(map));
  }

  /** @param {Thing} entity */
  add(entity) {
    const figure = createFigure(entity);
    this.shown.set(entity.id, { entity, figure });
    this.figures.addChild(figure);
    if (figure.overhead !== null) {
      this.overheads.addChild(figure.overhead);
    }
  }

  /** @param {Thing} entity */
  remove(entity) {
    const figure = this.shown.get(entity.id)?.figure;
    figure?.overhead?.destroy({ children: true, context: true });
    figure?.destroy({ children: true });
    this.shown.delete(entity.id);
  }

  /** Draws the map of the player's plane, unless another has come by the time that its images have.
   * @param {TiledMap} map */
  async setGround(map) {
    await map.loadImages();
    if (map !== this.client.map) {
      return;
    }
    for (const old of [this.cellar, ...this.island.children]) {
      old?.destroy({ children: true, context: true });
    }
    this.cellar = map.plane !== "main" ? this.world.addChildAt(new Cellar(map), 0) : null;
    this.island.visible = this.cellar === null;
    if (this.island.visible) {
      this.island.addChild(createIsland(map));
    }
    this.background.color = map.css(map.background ?? SEA);
    this.marked = Number.NEGATIVE_INFINITY;
  }

  /** @param {number} now */
  draw(now) {
    const { width, height } = this.screen;
    // A large window zooms in, so that the edge of the player's view never shows.
    const reach = this.client.settings.viewRadius - TALLEST;
    const zoom = Math.max(PIXELS_A_METRE, Math.hypot(width, height) / 2 / reach);
    const eye = this.client.avatar?.pose(now);
    const eyeX = eye?.x ?? 0;
    const eyeY = (eye?.y ?? 0) - 0.5;
    this.world.scale.set(zoom / METRE);
    this.world.position.set(width / 2 - eyeX * zoom, height / 2 - eyeY * zoom);

    this.client.poses(now).forEach((entity, pose) => {
      const figure = this.shown.get(entity.id)?.figure;
      if (figure === undefined) {
        return;
      }
      figure.position.set(pose.x * METRE, pose.y * METRE);
      figure.zIndex = figure.y + figure.depth;
      figure.visible =
        Math.abs(pose.x - eyeX) < width / 2 / zoom + TALLEST &&
        Math.abs(pose.y - eyeY) < height / 2 / zoom + TALLEST;
      figure.overhead?.position.copyFrom(figure.position);
      for (const cue of entity.cues(now)) {
        figure.play(cue);
      }
      if (figure.progress < 1) {
        figure.progress = entity.progress(now);
      }
      figure.animate(now, pose);
      if (figure instanceof TreeFigure) {
        figure.alpha = figure.covers(eyeX * METRE - figure.x, eyeY * METRE - figure.y) ? 0.6 : 1;
      }
    });

    this.cellar?.animate(now);
    const faded = Math.min(1, (now - this.marked) / 600);
    this.marker.alpha = 1 - faded;
    this.marker.scale.set(1 - faded / 2);
  }

  /** The place under a point of the window, in metres.
   * @param {{ x: number, y: number }} point */
  placeAt(point) {
    const { x, y } = this.world.toLocal(point);
    return { x: x / METRE, y: y / METRE };
  }

  /** The foremost standing tree, chest, door, gate or gem that is drawn over a place.
   * @param {{ x: number, y: number }} place */
  thingAt({ x, y }) {
    return [...this.shown.values()]
      .filter(({ figure }) => figure.covers(x * METRE - figure.x, y * METRE - figure.y))
      .sort((a, b) => b.figure.y - a.figure.y)[0]?.entity;
  }

  /** Shows where the hero is going.
   * @param {{ x: number, y: number }} place */
  mark({ x, y }) {
    this.marker.position.set(x * METRE, y * METRE);
    this.marked = performance.now();
  }

  /** Shows a few words over the player's own hero.
   * @param {string} words */
  showNote(words) {
    const figure = this.shown.get(this.client.avatar?.id ?? 0)?.figure;
    if (figure instanceof HeroFigure) {
      figure.showNote(words);
    }
  }

  /** @type {(hero: number, words: string) => void} */
  showSpeech(hero, words) {
    const figure = this.shown.get(hero)?.figure;
    const talking = this.figures.children.filter(
      (other) => other instanceof HeroFigure && other.visible && other.speech !== null,
    );
    if (figure instanceof HeroFigure && (figure.hero.owned || talking.length < MOST_BUBBLES)) {
      figure.say(words);
    }
  }
}
