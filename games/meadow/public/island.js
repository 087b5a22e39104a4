// The island: a wavering blot for each ellipse of its map, strewn with tufts and flowers.
/** @import { TiledMap } from "/tellus/tellus.js" */
import { Container, Graphics, Sprite } from "/tellus/pixi.js";
import { art, METRE } from "./art.js";

/** How far from the middle anything may walk, as in walking.lua. */
export const ISLAND = 44;
export const SEA = "#4aa3cf";

/** A seeded generator, so that every player sees the same flowers. */
function generator() {
  let state = 20;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** The points of a ring that wavers by up to `waver` metres, squashed from top to bottom.
 * @type {(x: number, y: number, radius: number, waver: number, squash: number) => number[]} */
function blot(x, y, radius, waver, squash) {
  const corners = radius > 10 ? 360 : 48;
  const waves = radius > 10 ? 17 : 3;
  return Array.from({ length: corners }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / corners;
    const wave = Math.sin(waves * angle + x) + Math.sin((waves + 2) * angle + y + radius);
    const reach = radius + (waver * wave) / 2;
    return [(x + reach * Math.cos(angle)) * METRE, (y + reach * Math.sin(angle) * squash) * METRE];
  }).flat();
}

/** @param {TiledMap} map */
function drawGround(map) {
  const ground = new Graphics();
  for (const layer of map.layers.filter((layer) => layer.type === "objects")) {
    for (const { place, width, height, properties } of layer.objects) {
      const { color = "#ff000000", waver = 0 } = properties;
      const radius = (width / map.tileWidth / 2) * map.size;
      const outline = blot(place.x, place.y, radius, Number(waver), height / width);
      ground.poly(outline).fill(map.css(String(color)));
    }
  }
  return ground;
}

/** @param {TiledMap} map */
export function createIsland(map) {
  const random = generator();
  /** @type {(near: number, far: number) => [number, number]} */
  const somewhere = (near, far) => {
    const angle = 2 * Math.PI * random();
    const distance = Math.sqrt(near * near + random() * (far * far - near * near));
    return [distance * Math.cos(angle), distance * Math.sin(angle)];
  };

  // As a render group, it follows the camera with one transform, not one for each sprite.
  const island = new Container({ isRenderGroup: true });
  island.addChild(drawGround(map));
  /** @type {(texture: import("/tellus/pixi.js").Texture, x: number, y: number) => void} */
  const place = (texture, x, y) => {
    island.addChild(
      new Sprite({ texture, x: x * METRE, y: y * METRE, scale: 0.8 + 0.4 * random() }),
    );
  };
  for (let count = 0; count < 900; count++) {
    for (const texture of art.tufts) {
      place(texture, ...somewhere(3, ISLAND - 2.5));
    }
  }
  for (let count = 0; count < 150; count++) {
    place(art.pebble, ...somewhere(1.5, ISLAND));
  }
  for (let count = 0; count < 70; count++) {
    for (const texture of art.flowers) {
      const [x, y] = somewhere(4, ISLAND - 4);
      for (let bloom = 0; bloom < 4; bloom++) {
        place(texture, x + 1.6 * (random() - 0.5), y + random() - 0.5);
      }
    }
  }
  return island;
}
