// The dashboard: the gate, and then a poll for each panel. The page itself holds nothing of the game.
import { explain, forgetToken, hasToken, keepToken, Refusal, read } from "./api.ts";
import { refreshBandwidth } from "./bandwidth.ts";
import { offerDeeds } from "./deeds.ts";
import { element } from "./dom.ts";
import { refreshInspector } from "./inspector.ts";
import { refreshMap } from "./map.ts";
import { refreshPlayers } from "./players.ts";
import { type State, showState } from "./state.ts";
import { lastTick, showTicks } from "./ticks.ts";

const trouble = element("trouble");
const failing = new Map<unknown, string>();

/** Loading the page again leaves nothing of what it showed. */
function lock(): void {
  forgetToken();
  location.reload();
}

async function refreshState(): Promise<void> {
  const state = await read<State>("state", { since: lastTick() });
  element("board").hidden = false;
  showState(state);
  showTicks(state);
}

/** One request at a time, and none from a hidden tab. */
async function poll(refresh: () => Promise<void>, milliseconds: number): Promise<void> {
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
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

async function enter(): Promise<void> {
  try {
    await refreshState();
  } catch (error) {
    if (error instanceof Refusal && error.isOfToken) forgetToken();
    element("gate-reason").textContent = explain(error);
    element("gate").hidden = false;
    return;
  }
  element("gate").remove();
  element("lock").onclick = lock;
  offerDeeds();
  poll(refreshState, 500);
  poll(refreshPlayers, 700);
  poll(refreshBandwidth, 1000);
  poll(refreshMap, 200);
  poll(refreshInspector, 500);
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
  history.replaceState(null, "", location.pathname);
}
if (hasToken()) enter();
else element("gate").hidden = false;
