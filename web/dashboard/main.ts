// The dashboard: the gate, and then a poll for each panel. The page itself holds nothing of the game.
import { explain, forgetToken, hasToken, keepToken, Refusal, read, takeCost } from "./api.ts";
import { refreshBandwidth } from "./bandwidth.ts";
import { offerDeeds } from "./deeds.ts";
import { element } from "./dom.ts";
import { refreshInspector } from "./inspector.ts";
import { refreshMap } from "./map.ts";
import { refreshPlayers } from "./players.ts";
import { refreshScenes } from "./scenes.ts";
import { type State, showState } from "./state.ts";
import { lastTick, showTicks } from "./ticks.ts";

const PATIENCE = 100; // times what an answer cost its scene, before the next is asked for
const LONGEST_WAIT_MS = 10_000;

const trouble = element("trouble");
const failing = new Map<unknown, string>();

/** Loading the page again leaves nothing of what it showed. */
function lock(): void {
  forgetToken();
  location.reload();
}

async function refreshState(): Promise<void> {
  const state = await read<State>("state", { since: lastTick() });
  showState(state);
  showTicks(state);
}

/** One request at a time, and none from a hidden tab. What is dear to answer is asked for seldom. */
async function poll(
  refresh: () => Promise<void>,
  milliseconds: number,
  ...routes: string[]
): Promise<void> {
  for (;;) {
    try {
      if (!document.hidden) await refresh();
      failing.delete(refresh);
    } catch (error) {
      if (error instanceof Refusal && error.isOfToken) return lock();
      failing.set(refresh, explain(error));
    }
    const [why] = failing.values();
    trouble.hidden = why === undefined;
    trouble.textContent = `What is shown is out of date: ${why}. Trying again.`;
    const cost = Math.max(...routes.map(takeCost));
    const wait = Math.min(Math.max(milliseconds, PATIENCE * cost), LONGEST_WAIT_MS);
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

async function enter(): Promise<void> {
  try {
    await refreshScenes();
  } catch (error) {
    if (error instanceof Refusal && error.isOfToken) forgetToken();
    element("gate-reason").textContent = explain(error);
    element("gate").hidden = false;
    return;
  }
  element("gate").remove();
  element("lock").onclick = lock;
  offerDeeds();
  element("board").hidden = false;
  poll(refreshScenes, 1000, "scenes");
  poll(refreshState, 500, "state");
  poll(refreshPlayers, 700, "players");
  poll(refreshBandwidth, 1000, "bandwidth");
  poll(refreshMap, 200, "map", "plane");
  poll(refreshInspector, 500, "entity", "player");
}

element("gate").onsubmit = (event) => {
  event.preventDefault();
  keepToken(element<HTMLInputElement>("token").value);
  element("gate").hidden = true;
  enter();
};

// A link may carry the token after its #, which a browser sends to no server.
addEventListener("hashchange", () => location.reload());
if (location.hash.startsWith("#token=")) {
  keepToken(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname + location.search);
}
if (hasToken()) enter();
else element("gate").hidden = false;
