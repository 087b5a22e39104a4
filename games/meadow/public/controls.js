// Turns clicks, taps and keys into commands.
/** @import { Answer } from "/tellus/tellus.js" */
/** @import { MeadowClient } from "../types.ts" */
/** @import { Scene } from "./scene.js" */
import { ISLAND } from "./island.js";
import { element, showHint } from "./panels.js";

const CHOP_KEY_RANGE = 6; // metres

// By position on the keyboard, so that other layouts work too.
const DIRECTIONS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};

/** @param {Promise<Answer>} sent */
function report(sent) {
  sent.then(
    (answer) => answer.ok || showHint(answer.reason),
    (error) => showHint(error.message),
  );
}

/** @type {(client: MeadowClient, scene: Scene, signal: AbortSignal) => void} */
function listenToPointer(client, scene, signal) {
  /** @param {PointerEvent} event */
  function press(event) {
    if (event.button !== 0) {
      return;
    }
    const place = scene.placeAt(event);
    const tree = scene.treeAt(place);
    if (tree !== undefined) {
      scene.mark(tree.newestPose());
      report(client.send("chop", { tree: tree.id }));
      return;
    }
    const ashore = Math.min(1, ISLAND / Math.hypot(place.x, place.y));
    const goal = { x: place.x * ashore, y: place.y * ashore };
    scene.mark(goal);
    report(client.send("walk", goal));
  }
  element("stage").addEventListener("pointerdown", press, { signal });
}

/** @type {(client: MeadowClient, scene: Scene) => void} */
function chopNearest(client, scene) {
  const { x, y } = client.avatar?.newestPose() ?? { x: 0, y: 0 };
  let nearest = null;
  let least = CHOP_KEY_RANGE;
  for (const entity of client.entities.values()) {
    const pose = entity.newestPose();
    const distance = Math.hypot(pose.x - x, pose.y - y);
    if (entity.kind === "tree" && entity.fields.chops_left > 0 && distance < least) {
      nearest = entity;
      least = distance;
    }
  }
  if (nearest === null) {
    showHint("There is no tree close by.");
  } else {
    scene.mark(nearest.newestPose());
    report(client.send("chop", { tree: nearest.id }));
  }
}

/** @type {(client: MeadowClient, scene: Scene, signal: AbortSignal) => void} */
function listenToKeys(client, scene, signal) {
  const words = element("words");
  /** @type {Set<string>} */
  const held = new Set();

  function steer() {
    const pressed = (/** @type {string[]} */ codes) => Number(codes.some((code) => held.has(code)));
    const dx = pressed(DIRECTIONS.right) - pressed(DIRECTIONS.left);
    const dy = pressed(DIRECTIONS.down) - pressed(DIRECTIONS.up);
    report(client.send("steer", { dx, dy }));
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.target === words || event.repeat || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    }
    if (event.key === "Enter") {
      event.preventDefault();
      words.focus();
    } else if (event.code === "Space") {
      chopNearest(client, scene);
    } else if (Object.values(DIRECTIONS).flat().includes(event.code)) {
      held.add(event.code);
      steer();
    }
  }

  // A key that is let go in another window is never heard of again.
  function releaseAll() {
    if (held.size > 0) {
      held.clear();
      steer();
    }
  }

  addEventListener("keydown", press, { signal });
  addEventListener("keyup", (event) => held.delete(event.code) && steer(), { signal });
  addEventListener("blur", releaseAll, { signal });
}

/** @param {MeadowClient} client */
function listenToChat(client) {
  const words = /** @type {HTMLInputElement} */ (element("words"));
  words.addEventListener("keydown", (event) => event.key === "Escape" && words.blur());
  element("talk").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = words.value.trim();
    if (text !== "") {
      report(client.send("say", { text }));
    }
    words.value = "";
    words.blur();
  });
}

/** @type {(client: MeadowClient, scene: Scene) => void} */
export function listen(client, scene) {
  const connected = new AbortController();
  client.on("close", () => connected.abort());
  listenToPointer(client, scene, connected.signal);
  listenToKeys(client, scene, connected.signal);
  listenToChat(client);
}
