// The web client of Tellus.
import { Connection } from "./connection.ts";
import type { AnyGame, Client, Game, Options } from "./types.ts";

export type * from "./types.ts";

let compiled: WebAssembly.Module | undefined;

async function compile(): Promise<WebAssembly.Module> {
  const url = new URL("tellus.wasm", import.meta.url);
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  }
  return WebAssembly.compile(await response.arrayBuffer());
}

function socketUrl(address: string | URL): URL {
  const url = new URL(address, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  url.hash = "";
  if (url.pathname === "/") {
    url.pathname = "/ws";
  }
  return url;
}

function checkOptions(options: Options): void {
  const types: Record<string, string> = { name: "string", delay: "number" };
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(types, key)) {
      throw new TypeError(`connect has no option "${key}": use name or delay`);
    }
    if (value !== undefined && typeof value !== types[key]) {
      throw new TypeError(`the option ${key} must be a ${types[key]} (got ${typeof value})`);
    }
  }
  if (options.name?.includes("\0")) {
    throw new TypeError("the name has a zero character in it");
  }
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
  compiled ??= await compile();
  const client: Client = await Connection.open(compiled, socketUrl(url), options);
  // That the server's schema matches G is the caller's promise.
  return client as unknown as Client<G>;
}
