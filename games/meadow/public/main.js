// Meadow's page: joins the game, and ties the client to the scene, the panels and the controls.
/** @import { MeadowClient, Thing } from "../types.ts" */
import { connect } from "/tellus/tellus.js";
import { listen } from "./controls.js";
import {
  element,
  hideNotice,
  showBag,
  showChat,
  showEnding,
  showFailure,
  showHint,
  showReconnecting,
} from "./panels.js";
import { createApplication, Scene } from "./scene.js";

async function join() {
  const application = await createApplication(element("stage"));
  const name = new URLSearchParams(location.search).get("name")?.trim() || "guest";
  /** @type {MeadowClient} */
  const client = await connect("/ws", { name });
  const scene = new Scene(application, client);
  hideNotice();
  listen(client, scene);

  const showOwnBag = (/** @type {Thing} */ entity) => {
    if (entity.kind === "hero" && entity.owned) {
      showBag(entity);
    }
  };
  client.on("enter", showOwnBag);
  client.on("change", (entity, change) => change.fields.length > 0 && showOwnBag(entity));
  client.on("event", (event) => {
    if (event.name === "hint") {
      showHint(event.args.text);
      return;
    }
    const { hero, name, text } = event.args;
    showChat(name, text);
    if (hero !== null) {
      scene.showSpeech(hero, text);
    }
  });
  client.on("disconnect", () => showReconnecting(true));
  client.on("reconnect", () => showReconnecting(false));
  client.on("close", showEnding);
  return { client, scene };
}

/** To look around from the browser's console: `(await import("/main.js")).meadow`. */
export const meadow = await join().catch((error) => {
  showFailure("Cannot join the meadow", (error.cause ?? error).message);
});
