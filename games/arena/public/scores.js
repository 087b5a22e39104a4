// The scoreboard, the feed of kills, and the banner.
/** @import { Damage, Fighter } from "../types.ts" */
/** @import { Game } from "./game.js" */
import { element, make } from "./dom.js";
import { colorOf } from "./palette.js";

const MOST_ROWS = 8;
const MOST_KILLS = 4;

/** @type {Record<string, string>} */
const VERBS = { shot: "shot", bolt: "blasted", nova: "froze" };

/** @param {Fighter | undefined} fighter */
function nameOf(fighter) {
  const name = make("b", "name", fighter?.fields.name ?? "Someone");
  name.style.color = colorOf(fighter);
  return name;
}

/** @param {Fighter} fighter */
function rowOf(fighter) {
  const { robot, kills, deaths } = fighter.fields;
  return make(
    "tr",
    fighter.owned ? "own" : "",
    make("td", "", nameOf(fighter), make("small", "", robot ? " bot" : "")),
    make("td", "", String(kills)),
    make("td", "", String(deaths)),
  );
}

/** The best, and the player whatever its rank.
 * @param {Game} game */
export function showBoard(game) {
  const ranked = game.fighters.sort(
    ({ fields: a }, { fields: b }) => b.kills - a.kills || a.deaths - b.deaths,
  );
  const shown = ranked.filter((fighter, rank) => rank < MOST_ROWS || fighter.owned);
  element("scores").replaceChildren(...shown.map(rowOf));
  element("goal").textContent = `first to ${game.rules.kills_to_win} kills`;
}

/** @type {(seconds: number, ...parts: (Node | string)[]) => void} */
function announce(seconds, ...parts) {
  const words = make("span", "", ...parts);
  element("banner").replaceChildren(words);
  setTimeout(() => words.remove(), 1000 * seconds);
}

/** @type {(game: Game, damage: Damage) => void} */
function showKill(game, damage) {
  const [killer, victim] = [game.fighter(damage.attacker), game.fighter(damage.victim)];
  const classes = killer?.owned || victim?.owned ? "own" : "";
  const feed = element("feed");
  const verb = make("span", "", VERBS[damage.skill] ?? "");
  const line = make("li", classes, nameOf(killer), verb, nameOf(victim));
  line.onanimationend = () => line.remove();
  feed.append(line);
  if (feed.children.length > MOST_KILLS) feed.firstElementChild?.remove();
  if (victim?.owned) announce(2, nameOf(killer), " got you. Back in a moment…");
}

/** @param {Game} game */
export function followScores(game) {
  const { client } = game;
  const update = (/** @type {{ kind: string }} */ { kind }) => {
    if (kind === "fighter") queueMicrotask(() => showBoard(game)); // once one that leaves has left
  };
  client.on("enter", update);
  client.on("change", update);
  client.on("leave", update);
  client.on("event", ({ name, args }) => {
    if (name === "damage" && args.fatal) showKill(game, args);
    if (name === "round_won") {
      const prize = client.scene.type === "match" ? "match" : "round";
      announce(4, nameOf(game.fighter(args.fighter)), ` wins the ${prize}`);
    }
  });
  client.on("scene", () => element("feed").replaceChildren());
}
