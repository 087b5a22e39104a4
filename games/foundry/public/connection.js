// Says when the connection is lost, and why it has ended.
/** @import { Ending } from "/tellus/tellus.js" */
/** @import { FoundryClient } from "../types.ts" */
import { element, sentence } from "./dom.js";

/** @type {(headline: string, reason: string) => void} */
export function showFailure(headline, reason) {
  element("headline").textContent = headline;
  element("detail").textContent = sentence(reason);
  element("notice").hidden = false;
  element("rejoin").hidden = false;
  element("rejoin").onclick = () => location.reload();
}

/** @type {(reason: string, ending: Ending) => void} */
function showEnding(reason, ending) {
  if (ending === "replaced") {
    showFailure("Opened in another tab", "Your hero is being played there now.");
  } else if (ending === "kicked" || ending === "banned") {
    showFailure(`You were ${ending}`, reason.slice(`${ending}: `.length));
  } else {
    showFailure("Disconnected", reason);
  }
}

/** @param {FoundryClient} client */
export function showConnection(client) {
  const showState = () => {
    element("reconnecting").hidden = client.state !== "reconnecting";
    element("link").className = client.state;
    element("link").textContent = client.state === "connected" ? "Online" : "Offline";
  };
  client.on("disconnect", showState);
  client.on("reconnect", showState);
  client.on("close", showState);
  client.on("close", showEnding);
  element("notice").hidden = true;
  showState();
}
