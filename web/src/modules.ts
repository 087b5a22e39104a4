// Downloads the C client. The server answers for tellus.wasm with tellus-lua.wasm, which adds the
// Lua VM, while its game has shared scripts.
import { type Animation, createAnimation } from "./animation.ts";
import { readBinary } from "./binaries.ts";
import { Workbench } from "./workbench.ts";

let latest: Promise<WebAssembly.Module> | undefined;
let animation: Promise<Animation> | undefined;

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
    return WebAssembly.compile(await readBinary(needsLua));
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
