// In place of binaries.ts for development servers. They move a dependency's script to a folder of
// their own, without the files beside it, so here the script holds the WebAssembly.
import plain from "built/tellus.wasm";
import withLua from "built/tellus-lua.wasm";

/**
 * @param {boolean} needsLua
 * @returns {Promise<BufferSource>}
 */
export async function readBinary(needsLua) {
  return needsLua ? withLua : plain;
}
