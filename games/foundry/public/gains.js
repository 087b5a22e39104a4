// Whatever comes into the bag is announced over the hero's head.
/** @import { Game } from "./game.js" */
import { label } from "./labels.js";

const MOST_LINES = 6;
const LINE_PIXELS = 24;
const HEAD = 1.7; // tiles above the hero's feet

/** @param {Game} game */
export function announceGains(game) {
  const { client, scene } = game;
  let before = game.bag;
  client.on("enter", ({ kind, owned }) => {
    if (kind === "hero" && owned) {
      before = { ...game.bag };
    }
  });
  client.on("change", (entity, { fields }) => {
    if (entity !== game.hero || !fields.includes("inventory")) {
      return;
    }
    const { x, y } = entity.newestPose();
    const gains = Object.entries(game.bag).filter(([item, count]) => count > (before[item] ?? 0));
    for (const [line, [item, count]] of gains.slice(0, MOST_LINES).entries()) {
      const place = { x, y: y - HEAD - (line * LINE_PIXELS) / scene.camera.zoom };
      scene.float(place, `+${count - (before[item] ?? 0)} ${label(item)} (${count})`, item);
    }
    before = { ...game.bag };
  });
}
