// Whatever comes into the bag is announced over the hero's head, in one running line for each item.
/** @import { Game } from "./game.js" */
import { label } from "./labels.js";

const MOST_LINES = 6;
const SHOWN_MS = 1600;

/** @param {Game} game */
export function announceGains(game) {
  const { client, scene } = game;
  /** @type {Map<string, { gained: number, until: number }>} */
  const lines = new Map();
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
    const now = performance.now();
    for (const [item, { until }] of lines) {
      if (until < now) {
        lines.delete(item);
      }
    }
    for (const [item, count] of Object.entries(game.bag)) {
      const more = count - (before[item] ?? 0);
      if (more > 0) {
        lines.set(item, { gained: more + (lines.get(item)?.gained ?? 0), until: now + SHOWN_MS });
      }
    }
    before = { ...game.bag };
    scene.tags = [...lines].slice(-MOST_LINES).map(([item, { gained, until }]) => ({
      item,
      text: `+${gained} ${label(item)}`,
      until,
    }));
  });
}
