// Who is playing, and which way they and the hub are.
/** @import { Pose } from "/tellus/tellus.js" */
/** @import { Game } from "./game.js" */
import { PAPER } from "./brush.js";
import { element, make, show } from "./dom.js";
import { suitOf } from "./heroes.js";

const MOST_LISTED = 6;
const NEAR = 10; // tiles, within which no directions are needed
const ARROWS = "→↘↓↙←↖↑↗";

/** @type {(from: Pose, to: Pose) => string} */
function directions(from, to) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const away = Math.round(Math.hypot(dx, dy));
  return away < NEAR ? "" : `${ARROWS[Math.round((4 * Math.atan2(dy, dx)) / Math.PI) & 7]} ${away}`;
}

/** @param {Game} game */
export function showPlayers({ hero: own, scene }) {
  if (own === undefined) {
    return;
  }
  const here = own.newestPose();
  const heroes = scene.heroes.sort((a, b) => Number(b === own) - Number(a === own));
  const rows = heroes.slice(0, MOST_LISTED).map((hero) => ({
    name: hero.fields.name,
    color: suitOf(hero),
    remark: hero === own ? "you" : directions(here, hero.newestPose()),
  }));
  const toHub = scene.hub && directions(here, scene.hub.newestPose());
  if (toHub) {
    rows.push({ name: "Hub", color: PAPER, remark: toHub });
  }
  const more = heroes.length - MOST_LISTED;
  show(element("players"), [rows, more], () => [
    ...rows.map(({ name, color, remark }) => {
      const swatch = make("i", "");
      swatch.style.background = color;
      // In a <bdi>, right-to-left text cannot reorder its neighbours.
      return make("li", "", swatch, make("bdi", "", name), make("small", "", remark));
    }),
    more > 0 && make("li", "dim", `and ${more} more`),
  ]);
}
