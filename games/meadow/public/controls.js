// Turns clicks, taps and keys into commands.
/** @import { Answer } from "/tellus/tellus.js" */
/** @import { Item, MeadowClient, Thing } from "../types.ts" */
/** @import { Scene } from "./scene.js" */
import { ISLAND } from "./island.js";
import { element, showChest, showHint, showParty } from "./panels.js";

const KEY_RANGE = 6; // metres
const CHEST_REACH = 2; // as in main.lua
const BAG_LIMIT = 99;
const CHEST_CHECK_MS = 100;
const MOST_COMPANIONS = 3; // who are named
const USABLE = ["chest", "door", "gate", "gem"];

// By position on the keyboard, so that other layouts work too.
const DIRECTIONS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};

/** Shows why a command failed, or else passes on its result.
 * @type {<Result>(sent: Promise<Answer<Result>>, done?: (result: Result) => void) => void} */
function report(sent, done) {
  sent.then(
    (answer) => (answer.ok ? done?.(answer.result) : showHint(answer.reason)),
    (error) => showHint(error.message),
  );
}

/** The nearest entity within `range` metres of the hero that passes a test.
 * @type {(client: MeadowClient, range: number, wanted: (entity: Thing) => boolean) => Thing | null} */
function findNearest(client, range, wanted) {
  const { x, y } = client.avatar?.newestPose() ?? { x: 0, y: 0 };
  let nearest = null;
  let least = range;
  for (const entity of client.entities.values()) {
    const pose = entity.newestPose();
    const distance = Math.hypot(pose.x - x, pose.y - y);
    if (distance <= least && wanted(entity)) {
      nearest = entity;
      least = distance;
    }
  }
  return nearest;
}

/** The open chest that the hero can reach into.
 * @param {MeadowClient} client */
function chestAtHand(client) {
  const found = findNearest(client, CHEST_REACH, ({ kind }) => kind === "chest");
  return found?.kind === "chest" && found.newestStep().pairs.open ? found : null;
}

/** Sends the hero to do what one does with a thing.
 * @type {(client: MeadowClient, scene: Scene, thing: Thing) => void} */
function use(client, scene, thing) {
  scene.mark(thing.newestPose());
  if (thing.kind === "tree") {
    report(client.send("chop", { tree: thing.id }));
  } else if (thing.kind === "door") {
    report(client.send("enter", { door: thing.id }));
  } else if (thing.kind === "gate") {
    report(client.send("pass", { gate: thing.id }));
  } else if (thing.kind === "gem") {
    report(client.send("gather", { gem: thing.id }));
  } else if (thing.kind === "hero") {
    report(client.send("team_up", { hero: thing.id }));
  } else {
    report(client.send(thing === chestAtHand(client) ? "close" : "open", { chest: thing.id }));
  }
}

/** @type {(client: MeadowClient, scene: Scene, signal: AbortSignal) => void} */
function listenToPointer(client, scene, signal) {
  /** @param {PointerEvent} event */
  function press(event) {
    if (event.button !== 0) {
      return;
    }
    const place = scene.placeAt(event);
    const thing = scene.thingAt(place);
    if (thing !== undefined) {
      use(client, scene, thing);
      return;
    }
    const ashore = Math.min(1, ISLAND / Math.hypot(place.x, place.y));
    const goal = { x: place.x * ashore, y: place.y * ashore };
    scene.mark(goal);
    report(client.send("walk", goal));
  }
  element("stage").addEventListener("pointerdown", press, { signal });
}

/** @type {(client: MeadowClient, scene: Scene, what: string, wanted: (entity: Thing) => boolean) => void} */
function useNearest(client, scene, what, wanted) {
  const nearest = findNearest(client, KEY_RANGE, wanted);
  if (nearest === null) {
    showHint(`There is no ${what} close by.`);
  } else {
    use(client, scene, nearest);
  }
}

/** @type {(client: MeadowClient, other: Thing) => boolean} */
function isCompanion({ avatar }, other) {
  const party = avatar?.kind === "hero" ? avatar.fields.party : 0;
  return party !== 0 && other.kind === "hero" && !other.owned && other.fields.party === party;
}

/** @type {(client: MeadowClient, scene: Scene) => void} */
function teamUp(client, scene) {
  const isStranger = (/** @type {Thing} */ it) =>
    it.kind === "hero" && !it.owned && !isCompanion(client, it);
  useNearest(client, scene, "other hero", isStranger);
}

/** @type {(client: MeadowClient, scene: Scene, signal: AbortSignal) => void} */
function listenToParty(client, scene, signal) {
  let due = false;
  function refresh() {
    due = false;
    const names = [...client.entities.values()].flatMap((it) =>
      it.kind === "hero" && isCompanion(client, it) ? [it.fields.name] : [],
    );
    showParty(names.slice(0, MOST_COMPANIONS), client.scene.name === "main");
  }
  /** Once for a packet, however many heroes it brings.
   * @param {Thing} entity */
  function notice({ kind }) {
    if (kind === "hero" && !due) {
      due = true;
      queueMicrotask(refresh);
    }
  }
  client.on("enter", notice);
  client.on("leave", notice);
  client.on("change", (entity, { fields }) => fields.includes("party") && notice(entity));
  element("team-up").addEventListener("click", () => teamUp(client, scene), { signal });
  element("go-alone").addEventListener("click", () => report(client.send("go_alone")), { signal });
  element("party").addEventListener("mousedown", (event) => event.preventDefault(), { signal });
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
    if (event.target instanceof HTMLButtonElement && ["Enter", " "].includes(event.key)) {
      return;
    }
    if (event.key === "Enter") {
      event.preventDefault();
      words.focus();
    } else if (event.code === "Space") {
      useNearest(client, scene, "tree", (it) => it.kind === "tree" && it.fields.chops_left > 0);
    } else if (event.code === "KeyE") {
      useNearest(client, scene, "chest or door", ({ kind }) => USABLE.includes(kind));
    } else if (event.code === "KeyP") {
      teamUp(client, scene);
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

/** @type {(client: MeadowClient, scene: Scene, signal: AbortSignal) => void} */
function listenToChest(client, scene, signal) {
  const refresh = () => showChest(chestAtHand(client));
  client.on("change", ({ kind }) => kind === "chest" && refresh());
  // No news comes of a hero who walks into reach or out of it.
  const timer = setInterval(refresh, CHEST_CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));

  for (const button of element("chest").querySelectorAll("button")) {
    const command = button.name === "put" ? "put" : "take";
    const item = /** @type {Item} */ (button.value);
    /** @param {number} moved */
    const note = (moved) => {
      const plural = item === "apple" && moved > 1 ? "s" : "";
      scene.showNote(`${command === "put" ? "−" : "+"}${moved} ${item}${plural}`);
    };
    /** @param {MouseEvent} event */
    const press = (event) => {
      const chest = chestAtHand(client)?.id;
      if (chest !== undefined) {
        report(client.send(command, { chest, item, most: event.shiftKey ? BAG_LIMIT : 1 }), note);
      }
    };
    button.addEventListener("click", press, { signal });
    // A clicked button would keep the focus, and with it Enter and Space.
    button.addEventListener("mousedown", (event) => event.preventDefault(), { signal });
  }
}

/** @type {(client: MeadowClient, scene: Scene) => void} */
export function listen(client, scene) {
  const connected = new AbortController();
  client.on("close", () => connected.abort());
  listenToPointer(client, scene, connected.signal);
  listenToKeys(client, scene, connected.signal);
  listenToChest(client, scene, connected.signal);
  listenToParty(client, scene, connected.signal);
  listenToChat(client);
}
