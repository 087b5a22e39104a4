// The cellar, or a dungeon: the tiles of its map, and a flame on each torch among them.
/** @import { TiledMap } from "/tellus/tellus.js" */
import { CanvasSource, Container, Sprite, Texture } from "/tellus/pixi.js";
import { art, METRE } from "./art.js";

export class Cellar extends Container {
  /** @type {Sprite[]} */
  flames = [];

  /** @param {TiledMap} map with its images loaded */
  constructor(map) {
    super({ x: map.x * METRE, y: map.y * METRE });
    const canvas = document.createElement("canvas");
    Object.assign(canvas, {
      width: map.columns * map.tileWidth,
      height: map.rows * map.tileHeight,
    });
    map.paint(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")));
    const side = map.size * METRE;
    const texture = new Texture({ source: new CanvasSource({ resource: canvas }) });
    this.addChild(new Sprite({ texture, width: map.columns * side, height: map.rows * side }));
    this.once("destroyed", () => texture.destroy(true));
    for (const layer of map.layers.filter((layer) => layer.type === "tiles")) {
      layer.forEach((gid, column, row) => {
        const glow = map.tile(gid)?.properties.glow;
        if (typeof glow === "string") {
          this.addFlame((column + 0.5) * side, (row + 0.5) * side, map.css(glow));
        }
      });
    }
  }

  /** @type {(x: number, y: number, tint: string) => void} */
  addFlame(x, y, tint) {
    const flame = new Sprite({ texture: art.flame, x, y: y + 4 });
    const glow = new Sprite({ texture: art.glow, tint, alpha: 0.36, scale: 3.6, x, y: y + 30 });
    this.flames.push(flame);
    this.addChild(glow, flame);
  }

  /** @param {number} now */
  animate(now) {
    for (const flame of this.flames) {
      const flicker = Math.sin(now / 90 + flame.x) * Math.sin(now / 230);
      flame.scale.set(0.5 - 0.04 * flicker, 0.5 + 0.08 * flicker);
    }
  }
}
