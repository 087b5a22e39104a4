// The parts of the page that are HTML. Players' text goes in only as text nodes.
/** @import { Ending } from "/tellus/tellus.js" */
/** @import { Chest, Hero } from "../types.ts" */

const MOST_LINES = 7;

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Hero} hero */
export function showBag({ fields }) {
  element("name").textContent = fields.name;
  element("wood").textContent = String(fields.bag?.wood ?? 0);
  element("apple").textContent = String(fields.bag?.apple ?? 0);
  element("gems").textContent = String(fields.gems ?? 0);
}

/** @type {(companions: string[], canChange: boolean) => void} */
export function showParty(companions, canChange) {
  const words = companions.length > 0 ? `With ${companions.join(", ")}` : "No companion in sight";
  if (element("companions").textContent !== words) {
    element("companions").textContent = words;
  }
  element("team-up").hidden = !canChange;
  element("go-alone").hidden = !canChange || companions.length === 0;
}

/** @param {Chest | null} chest */
export function showChest(chest) {
  element("chest").hidden = chest === null;
  element("stored-wood").textContent = String(chest?.fields.store.wood ?? 0);
  element("stored-apple").textContent = String(chest?.fields.store.apple ?? 0);
}

/** @type {(className: string, ...parts: (Node | string)[]) => void} */
function addLine(className, ...parts) {
  const lines = element("lines");
  const line = Object.assign(document.createElement("li"), { className });
  line.append(...parts);
  lines.append(line);
  if (lines.childElementCount > MOST_LINES) {
    lines.firstElementChild?.remove();
  }
}

/** @type {(name: string, text: string) => void} */
export function showChat(name, text) {
  // In a <bdi>, right-to-left text cannot reorder its neighbours.
  const isolated = (/** @type {string} */ textContent) =>
    Object.assign(document.createElement("bdi"), { textContent });
  addLine("panel", isolated(name), " ", isolated(text));
}

/** @param {string} text */
export function showHint(text) {
  addLine("panel hint", text);
}

export function hideNotice() {
  element("notice").hidden = true;
}

/** @type {(headline: string, reason: string) => void} */
export function showFailure(headline, reason) {
  element("headline").textContent = headline;
  element("detail").textContent = reason.charAt(0).toUpperCase() + reason.slice(1);
  element("notice").hidden = false;
  element("rejoin").hidden = false;
  element("rejoin").onclick = () => location.reload();
}

/** @param {boolean} shown */
export function showReconnecting(shown) {
  element("reconnecting").hidden = !shown;
}

/** @type {(reason: string, ending: Ending) => void} */
export function showEnding(reason, ending) {
  showReconnecting(false);
  if (ending === "replaced") {
    showFailure("Opened in another tab", "Your hero is being played there now.");
  } else if (ending === "kicked" || ending === "banned") {
    showFailure(`You were ${ending}`, reason.slice(`${ending}: `.length));
  } else {
    showFailure("Disconnected", reason);
  }
}
