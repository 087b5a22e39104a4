// Arena's page: joins the game, and ties the client to the scene, the panels and the controls.
// None of it predicts anything: the client runs the shared rules, and the page draws what it holds.
/** @import { ArenaClient } from "../types.ts" */
import { connect } from "/tellus/tellus.js";
import { followConnection, showFailure } from "./connection.js";
import { Controls } from "./controls.js";
import { element } from "./dom.js";
import { Game } from "./game.js";
import { showHud } from "./hud.js";
import { followMatches, matchName } from "./matches.js";
import { followNetwork } from "./network.js";
import { Scene } from "./scene.js";
import { followScores, showBoard } from "./scores.js";

/** @param {ArenaClient} client */
async function askForRules(client) {
  const answer = await client.send("describe");
  if (!answer.ok) throw new Error(answer.reason);
  return answer.result;
}

async function join() {
  const query = new URLSearchParams(location.search);
  const name = query.get("name")?.trim() || "guest";
  const match = matchName(query.get("match") ?? "");
  const wish = match ? { scene: match, sceneType: "match" } : {};
  if (match) {
    query.delete("match"); // so that a reload goes to wherever the player then is
    history.replaceState(null, "", `?${query}`);
  }
  /** @type {ArenaClient} */
  const client = await connect("/ws", { name, lossy: true, ...wish }); // lossy, for the slider
  const game = new Game(client, await askForRules(client));
  const canvas = /** @type {HTMLCanvasElement} */ (element("view"));
  const scene = new Scene(game, canvas);
  await new Promise((resolve) => {
    client.on("map", (map) => map && resolve(scene.setMap(map)));
    client.on("close", resolve);
  });
  const controls = new Controls(game, scene, canvas);
  followScores(game);
  followNetwork(client);
  followConnection(client);
  followMatches(client);
  const learnRules = async () => {
    game.rules = await askForRules(client).catch(() => game.rules);
    showBoard(game);
  };
  client.on("reconnect", (resumed) => resumed || learnRules());
  client.on("scene", learnRules);

  requestAnimationFrame(function frame() {
    // A frame's own timestamp can be earlier than a key press that came before it.
    const now = performance.now();
    controls.update(now);
    scene.draw(now, controls.aim);
    showHud(game, now);
    requestAnimationFrame(frame);
  });
  return { client, game, scene };
}

/** To look around from the browser's console: `(await import("/main.js")).arena`. */
export const arena = await join().catch((error) => {
  showFailure("Cannot enter the arena", (error.cause ?? error).message);
});
