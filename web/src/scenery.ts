// Gathers the pieces of a map as they come, and has the whole decoded.
import type { TiledMap } from "./map-types.ts";

type Decoder = typeof import("./map.js");

const TRIES = 120; // a second apart

export class Scenery {
  map: TiledMap | null = null;
  #pieces: Uint8Array<ArrayBuffer>[] = [];
  #decoder: Promise<Decoder> | undefined;
  readonly #base: URL;
  readonly #changed: (map: TiledMap | null) => void;

  /** Images lie beside the WebSocket's URL. `changed` is never called from within `take`. */
  constructor(socket: URL, changed: (map: TiledMap | null) => void) {
    this.#base = new URL(socket.href.replace("ws", "http"));
    this.#changed = changed;
  }

  /** A browser remembers an import that failed, so each further try has an address of its own. */
  async #fetchDecoder(tries: number): Promise<Decoder> {
    try {
      const again = new URL(`tellus/map.js?${tries}`, this.#base).href;
      return await (tries ? import(/* @vite-ignore */ again) : import("./map.js"));
    } catch (error) {
      if (tries === TRIES) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000));
      return this.#fetchDecoder(tries + 1);
    }
  }

  async #decode(pieces: Uint8Array<ArrayBuffer>[]): Promise<TiledMap> {
    this.#decoder ??= this.#fetchDecoder(0);
    return (await this.#decoder).decodeMap(pieces, this.#base);
  }

  /** A `size` of zero is no map. The old one stands until the new is whole. */
  take(size: number, offset: number, piece: Uint8Array<ArrayBuffer>): void {
    if (offset === 0) {
      this.#pieces = [];
    }
    const pieces = this.#pieces;
    pieces.push(piece);
    const settle = (map: TiledMap | null) => {
      if (pieces === this.#pieces && map !== this.map) {
        this.#pieces = [];
        this.map = map;
        this.#changed(map);
      }
    };
    if (offset + piece.length === size) {
      const decoded = size && this.#decode(pieces);
      Promise.resolve(decoded || null).then(settle, reportError);
    }
  }
}
