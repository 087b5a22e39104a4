// Meadow's page: joins the game, and ties the client to the scene, the panels and the controls.
/** @import { MeadowClient, Thing } from "../types.ts" */
import { connect } from "/tellus/tellus.js";
import { listen } from "./controls.js";
import { element, hideNotice, showBag, showChat, showFailure, showHint } from "./panels.js";
import { createApplication, Scene } from "./scene.js";

/** The name in the address, as in /?name=Fern, or else one made up. */
function playerName() {
  const pick = (/** @type {string[]} */ words) => words[Math.floor(Math.random() * words.length)];
  const first = ["Brave", "Merry", "Quiet", "Swift", "Sunny", "Clever", "Gentle", "Bold", "Lucky"];
  const second = ["Fern", "Wren", "Otter", "Clover", "Badger", "Thistle", "Finch", "Moss", "Newt"];
  return (
    new URLSearchParams(location.search).get("name")?.trim() || `${pick(first)} ${pick(second)}`
  );
}

async function join() {
  const application = await createApplication(element("stage"));
  /** @type {MeadowClient} */
  const client = await connect("/ws", { name: playerName() });
  const scene = new Scene(application, client);
  hideNotice();
  listen(client, scene);

  const showOwnBag = (/** @type {Thing} */ entity) => {
    if (entity.kind === "hero" && entity.owned) {
      showBag(entity);
    }
  };
  client.on("enter", showOwnBag);
  client.on("change", (entity, change) => change.fields.includes("bag") && showOwnBag(entity));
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
  client.on("close", (reason) => showFailure("Disconnected", reason));
  return { client, scene };
}

/** To look around from the browser's console: `(await import("/main.js")).meadow`. */
export const meadow = await join().catch((error) => {
  showFailure("Cannot join the meadow", error.message);
});
