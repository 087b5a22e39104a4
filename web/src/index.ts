// The web client of Tellus.
import type { Animation } from "./animation.ts";
import { Connection } from "./connection.ts";
import { CREDENTIAL } from "./guest.ts";
import { fetchScenes } from "./join.ts";
import { loadAnimation, loadModule } from "./modules.ts";
import type { AnyGame, Client, Game, ListedScene, Options } from "./types.ts";

export type { Area } from "./course.ts";
export type { FactoryKinds } from "./factory.ts";
export { followLines, type Lines, type Riders } from "./lines.ts";
export type * from "./map-types.ts";
export type { Cue, Place, Playhead, Queue } from "./queue.ts";
export type { Pairs, Sort, Step, StepInput, StepType, StepValue, Vector } from "./step.ts";
export type * from "./types.ts";
export { type Animation, loadAnimation };

function socketUrl(address: string | URL): URL {
  const page = globalThis.location?.href;
  if (page === undefined && !/^(http|ws)s?:/i.test(String(address))) {
    throw new TypeError('outside a page, connect takes a whole URL, as "http://127.0.0.1:7777"');
  }
  const url = new URL(address, page);
  url.protocol = url.protocol.replace("http", "ws");
  url.hash = "";
  if (url.pathname === "/") {
    url.pathname = "/ws";
  }
  return url;
}

function checkOptions(options: Options): void {
  const types: Record<string, string> = {
    name: "string",
    delay: "number",
    predict: "boolean",
    lossy: "boolean",
    scene: "string",
    sceneType: "string",
    guest: "string",
    credential: "string",
    token: "function",
  };
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(types, key)) {
      throw new TypeError(`connect has no option "${key}": use ${Object.keys(types).join(", ")}`);
    }
    if (value !== undefined && typeof value !== types[key]) {
      throw new TypeError(`the option ${key} must be a ${types[key]} (got ${typeof value})`);
    }
  }
  const { name, guest, credential, token } = options;
  if (name?.includes("\0")) {
    throw new TypeError("the name has a zero character in it");
  }
  if ([guest, credential, token].filter((given) => given !== undefined).length > 1) {
    throw new TypeError("give only one of the options guest, credential and token");
  }
  if (guest !== undefined && !["free", "browser", "tab"].includes(guest)) {
    throw new TypeError(`the option guest is "free", "browser" or "tab" (got "${guest}")`);
  }
  if (credential !== undefined && !CREDENTIAL.test(credential)) {
    throw new TypeError("a credential is 32 to 128 printable ASCII characters, with no space");
  }
}

/** The public scenes of the game at a server's address, or those of one type. */
export async function listScenes(url: string | URL = "/ws", type?: string): Promise<ListedScene[]> {
  return fetchScenes(socketUrl(url), type);
}

/** Joins the game at a server's address, which by default is where the page came from. */
export async function connect<G extends Game = AnyGame>(
  url: string | URL = "/ws",
  options: Options = {},
): Promise<Client<G>> {
  if (typeof url !== "string" && !(url instanceof URL)) {
    throw new TypeError('connect takes a URL first, as in connect("/ws", { name })');
  }
  checkOptions(options);
  const module = await loadModule(options.predict === true);
  const { blank } = await loadAnimation();
  const server = socketUrl(url);
  const client = await Connection.open(module, blank, server, options);
  // That the server's schema matches G is the caller's promise.
  return client as unknown as Client<G>;
}
