// The ground. It is scenery, of which the server knows nothing but the radius.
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

export function createIsland() {
  const random = generator();
  /** @type {(near: number, far: number) => [number, number]} */
  const somewhere = (near, far) => {
    const angle = 2 * Math.PI * random();
    const distance = Math.sqrt(near * near + random() * (far * far - near * near));
    return [distance * Math.cos(angle), distance * Math.sin(angle)];
  };

  const ground = new Graphics();
  ground.poly(blot(0, 0, ISLAND + 3.5, 0.7, 1)).fill("#6cc0dc");
  ground.poly(blot(0, 0, ISLAND + 1.3, 0.3, 1)).fill("#e9f8f8");
  ground.poly(blot(0, 0, ISLAND + 1, 0.3, 1)).fill("#eedca4");
  ground.poly(blot(0, 0, ISLAND - 1.6, 0.6, 1)).fill("#86bf5c");
  for (let patch = 0; patch < 170; patch++) {
    const size = 1 + 2 * random();
    const color = patch % 2 === 0 ? "#8dc562" : "#7fb857";
    ground.poly(blot(...somewhere(4, ISLAND - 6), size, size / 6, 0.65)).fill(color);
  }
  ground.poly(blot(0, 0, 2.9, 0.25, 0.7)).fill("#a5c26b");
  ground.poly(blot(0, 0, 2.3, 0.2, 0.68)).fill("#cdb884");

  // As a render group, it follows the camera with one transform, not one for each sprite.
  const island = new Container({ isRenderGroup: true });
  island.addChild(ground);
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
