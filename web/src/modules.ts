// Downloads the C client. The server answers for tellus.wasm with tellus-lua.wasm, which adds the
// Lua VM, while its game has shared scripts.
import { type Animation, createAnimation } from "./animation.ts";
import { Workbench } from "./workbench.ts";

let latest: Promise<WebAssembly.Module> | undefined;
let animation: Promise<Animation> | undefined;

async function compile(name: string): Promise<WebAssembly.Module> {
  const url = new URL(name, import.meta.url);
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  }
  return WebAssembly.compile(await response.arrayBuffer());
}

function hasLua(module: WebAssembly.Module): boolean {
  return WebAssembly.Module.exports(module).some(({ name }) => name === "predict");
}

/** Downloads nothing if the module that is already here, or on its way, will do. */
export function loadModule(needsLua: boolean): Promise<WebAssembly.Module> {
  const before = latest;
  latest = (async () => {
    const module = await before?.catch(() => undefined);
    if (module !== undefined && (!needsLua || hasLua(module))) {
      return module;
    }
    return compile(needsLua ? "tellus-lua.wasm" : "tellus.wasm");
  })();
  return latest;
}

/** Gives the means to make steps, queues and playheads. It needs no connection. */
export function loadAnimation(): Promise<Animation> {
  animation ??= loadModule(false)
    .then(async (module) => createAnimation(await Workbench.open(module)))
    .catch((error) => {
      animation = undefined;
      throw error;
    });
  return animation;
}
