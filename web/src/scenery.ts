// Gathers the pieces of a map as they come, and has the whole decoded.
import type { TiledMap } from "./map-types.ts";

export class Scenery {
  map: TiledMap | null = null;
  #pieces: Uint8Array<ArrayBuffer>[] = [];
  readonly #base: URL;
  readonly #changed: (map: TiledMap | null) => void;

  /** Images lie beside the WebSocket's URL. `changed` is never called from within `take`. */
  constructor(socket: URL, changed: (map: TiledMap | null) => void) {
    this.#base = new URL(socket.href.replace("ws", "http"));
    this.#changed = changed;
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
      const decoded = size && import("./map.js").then((it) => it.decodeMap(pieces, this.#base));
      Promise.resolve(decoded || null).then(settle, reportError);
    }
  }
}
