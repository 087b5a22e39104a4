// Says when the connection is lost, and why it has ended.
/** @import { ArenaClient } from "../types.ts" */
import { element } from "./dom.js";

/** @type {(headline: string, reason: string) => void} */
export function showFailure(headline, reason) {
  element("headline").textContent = headline;
  element("detail").textContent = reason.charAt(0).toUpperCase() + reason.slice(1);
  element("notice").hidden = false;
  element("rejoin").hidden = false;
  element("rejoin").onclick = () => location.reload();
}

/** @param {ArenaClient} client */
export function followConnection(client) {
  const showState = () => {
    element("reconnecting").hidden = client.state !== "reconnecting";
  };
  element("notice").hidden = true;
  client.on("disconnect", showState);
  client.on("reconnect", showState);
  client.on("close", showState);
  client.on("close", (reason) => showFailure("Disconnected", reason));
}
