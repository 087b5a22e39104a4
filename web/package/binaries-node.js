// In place of binaries.ts under Node. With no download to save, it always takes the Lua VM.
import { readFile } from "node:fs/promises";

/** @returns {Promise<BufferSource>} */
export function readBinary() {
  return readFile(new URL("./tellus-lua.wasm", import.meta.url));
}
