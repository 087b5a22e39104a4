// Where the C client's WebAssembly comes from. The npm package has others in place of this file,
// for Node and for a bundler's development server.

/** Each URL is spelt out, so that a bundler finds the file and takes it along. */
export async function readBinary(needsLua: boolean): Promise<BufferSource> {
  const url = needsLua
    ? new URL("./tellus-lua.wasm", import.meta.url)
    : new URL("./tellus.wasm", import.meta.url);
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  }
  return response.arrayBuffer();
}
