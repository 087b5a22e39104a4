// The panel that lists the matches, and joins, creates or leaves one.
/** @import { ListedScene } from "/tellus/tellus.js" */
/** @import { ArenaClient } from "../types.ts" */
import { element, make, write } from "./dom.js";

const REFRESH_MILLISECONDS = 2000;
const MOST_ROWS = 6;

/** As a scene's name must be.
 * @param {string} words */
export function matchName(words) {
  return words.trim().toLowerCase().replace(/\s+/g, "-");
}

/** @type {(client: ArenaClient, name: string, type?: string) => Promise<void>} */
async function join(client, name, type) {
  const problem = await client.join(name, type).then(
    (answer) => (answer.ok ? "" : answer.reason),
    (error) => error.message,
  );
  write(element("match-problem"), problem);
}

/** @type {(client: ArenaClient, match: ListedScene) => HTMLElement} */
function rowOf(client, { name, players, capacity }) {
  const here = name === client.scene.name;
  const full = players >= capacity;
  const button = make("button", "", here ? "Here" : full ? "Full" : "Join");
  button.toggleAttribute("disabled", here || full);
  button.setAttribute("aria-label", `Join ${name}`);
  button.onclick = () => join(client, name);
  const seats = make("small", "", `${players} of ${capacity}`);
  return make("li", "", make("b", "name", name), seats, button);
}

/** The player's own match comes first, and then those with room.
 * @param {ArenaClient} client */
function listMatches(client) {
  /** @param {ListedScene} match */
  const rank = (match) =>
    match.name === client.scene.name ? 0 : match.players < match.capacity ? 1 : 2;
  let shown = "";
  return async () => {
    if (client.state !== "connected" || document.hidden) return;
    const matches = await client.scenes("match").catch(() => undefined); // the last list stands
    const rows = matches?.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_ROWS);
    // Rows that are replaced under the mouse would lose its click.
    const latest = JSON.stringify([client.scene.name, rows]);
    if (rows !== undefined && latest !== shown) {
      shown = latest;
      element("match-list").replaceChildren(...rows.map((match) => rowOf(client, match)));
    }
  };
}

/** @param {ArenaClient} client */
export function followMatches(client) {
  const refresh = listMatches(client);
  setInterval(refresh, REFRESH_MILLISECONDS);
  client.on("scene", ({ name, type }) => {
    write(element("title"), type === "match" ? name : "Arena");
    element("leave-match").hidden = type !== "match";
    refresh();
  });
  element("leave-match").onclick = () => join(client, "main");

  const field = /** @type {HTMLInputElement} */ (element("match-name"));
  element("new-match").onsubmit = (event) => {
    event.preventDefault();
    join(client, matchName(field.value), "match");
    field.value = "";
    field.blur();
  };
  // Until now, the browser would have submitted the form by loading the page again.
  field.disabled = false;
  element("play-match").removeAttribute("disabled");
}
