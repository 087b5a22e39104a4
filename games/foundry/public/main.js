// Foundry's page: joins the game, and ties the client to the scene, the controls and the panels.
/** @import { FoundryClient } from "../types.ts" */
import { connect } from "/tellus/tellus.js";
import { showBill } from "./bill.js";
import { showConnection, showFailure } from "./connection.js";
import { Controls } from "./controls.js";
import { Crafting } from "./crafting.js";
import { element } from "./dom.js";
import { announceGains } from "./gains.js";
import { Game } from "./game.js";
import { celebrate, showGoal } from "./goal.js";
import { Hand } from "./hand.js";
import { Hotbar } from "./hotbar.js";
import { Inspector } from "./inspector.js";
import { listenForZoom, openOnHub } from "./looking.js";
import { Pasting } from "./pasting.js";
import { showPlayers } from "./players.js";
import { ProductionGraph } from "./production.js";
import { showPrompt } from "./prompt.js";
import { Scene } from "./scene.js";
import { Site } from "./site.js";
import { listenForWalking } from "./walking.js";
import { listenForWindows } from "./windows.js";

const DELAY = 0.1; // seconds by which drawing trails the server, to hide the network's jitter
const PANELS_MS = 80; // between looks at whether a panel is out of date

/** @param {Game} game */
function play(game) {
  const hand = new Hand();
  const site = new Site(game);
  const inspector = new Inspector(game);
  const controls = new Controls(game, hand, site, inspector);
  const panels = [new Hotbar(game, hand), new Crafting(game, hand), new ProductionGraph(game)];
  new Pasting(game, hand);
  listenForWalking(game);
  listenForZoom(game.scene);
  openOnHub(game);
  listenForWindows();
  announceGains(game);
  game.client.on("event", ({ args }) => celebrate(args));

  setInterval(() => {
    site.update();
    for (const panel of panels) {
      panel.show();
    }
    inspector.show(hand.isEmpty ? controls.structure : undefined);
    showGoal(game);
    showPlayers(game);
    showBill(game, hand, site);
    showPrompt(game, hand, controls);
  }, PANELS_MS);
}

async function join() {
  const name = new URLSearchParams(location.search).get("name")?.trim() || "guest";
  /** @type {FoundryClient} */
  const client = await connect("/ws", { name, delay: DELAY });
  const answer = await client.send("catalogue");
  if (!answer.ok) {
    client.close();
    throw new Error(answer.reason);
  }
  const scene = new Scene(element("stage"), client, answer.result.edge);
  const game = new Game(client, scene, answer.result);
  play(game);
  showConnection(client);
  return game;
}

/** To look around from the browser's console: `(await import("/main.js")).foundry`. */
export const foundry = await join().catch((error) => {
  showFailure("Cannot join the foundry", (error.cause ?? error).message);
});
