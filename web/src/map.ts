// The map that a game shows its clients. This module is fetched only once a server has sent one.
import { paint } from "./map-painter.ts";
import type {
  Cells,
  Layer,
  Picture,
  Tile,
  TileDefinition,
  TiledMap,
  Tileset,
} from "./map-types.ts";

const SIDE = 16; // of a page, in cells
const PAGE_WORDS = 2 + SIDE * SIDE;
const TILE_BITS = 0x0fffffff;

type Tree = Record<string, unknown>;

/** Names become camelCase and images URLs. Custom properties are the game's own, and stay. */
function adapt(value: unknown, base: URL): unknown {
  if (Array.isArray(value)) {
    return value.map((item) => adapt(item, base));
  }
  if (typeof value !== "object" || value === null) {
    return value;
  }
  const adapted: Tree = {};
  for (const [key, member] of Object.entries(value)) {
    const name = key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    adapted[name] =
      key === "properties"
        ? member
        : key === "image"
          ? new URL(member.split("/").map(encodeURIComponent).join("/"), base).href
          : adapt(member, base);
  }
  return adapted;
}

/** Gives a tile layer its methods, over its share of the pages. */
function withCells(layer: Tree, words: Uint32Array): void {
  const bands = new Map<number, Map<number, Uint32Array>>(); // by row and column, in order
  for (let at = 0; at < words.length; at += PAGE_WORDS) {
    const row = (words[at + 1] as number) | 0;
    const band = bands.get(row) ?? new Map();
    bands.set(row, band.set((words[at] as number) | 0, words.subarray(at + 2, at + PAGE_WORDS)));
  }
  layer.gid = (column: number, row: number) => {
    const [x, y] = [Math.floor(column), Math.floor(row)];
    return bands.get(y & -SIDE)?.get(x & -SIDE)?.[(y & (SIDE - 1)) * SIDE + (x & (SIDE - 1))] ?? 0;
  };
  layer.forEach = (visit: (gid: number, column: number, row: number) => void, within?: Cells) => {
    const { left = -Infinity, top = -Infinity, right = Infinity, bottom = Infinity } = within ?? {};
    for (const [first, band] of bands) {
      if (first + SIDE <= top || first >= bottom) {
        continue;
      }
      const pages = [...band].filter(([column]) => column + SIDE > left && column < right);
      const endRow = Math.min(first + SIDE, bottom);
      for (let row = Math.max(first, Math.floor(top)); row < endRow; row++) {
        for (const [start, gids] of pages) {
          const end = Math.min(start + SIDE, right);
          for (let column = Math.max(start, Math.floor(left)); column < end; column++) {
            const gid = gids[(row - first) * SIDE + column - start];
            if (gid) {
              visit(gid, column, row);
            }
          }
        }
      }
    }
  };
}

function pictureOf(tileset: Tileset, id: number, own?: TileDefinition): Picture | null {
  if (own?.image !== undefined) {
    const { image, x = 0, y = 0, width = own.imageWidth, height = own.imageHeight } = own;
    return { image, x, y, width: width ?? tileset.tileWidth, height: height ?? tileset.tileHeight };
  }
  const { image, columns, margin, spacing, tileWidth: width, tileHeight: height } = tileset;
  if (image === undefined || id >= tileset.tileCount) {
    return null;
  }
  const x = margin + (id % columns) * (width + spacing);
  return { image, x, y: margin + Math.floor(id / columns) * (height + spacing), width, height };
}

function frameAt({ id, animation }: TileDefinition, now: number): number {
  let left = now % animation.reduce((sum, frame) => sum + frame.milliseconds, 0);
  for (const frame of animation) {
    left -= frame.milliseconds;
    if (left < 0) {
      return frame.id;
    }
  }
  return id;
}

function tileFinder(tilesets: readonly Tileset[]): TiledMap["tile"] {
  const lastFirst = [...tilesets].reverse();
  const definitions = new Map(
    tilesets.flatMap(({ tiles, firstGid }) => tiles.map((tile) => [firstGid + tile.id, tile])),
  );
  return (gid, now): Tile | null => {
    const tileset = lastFirst.find(({ firstGid }) => firstGid <= (gid & TILE_BITS));
    if (tileset === undefined) {
      return null;
    }
    const id = (gid & TILE_BITS) - tileset.firstGid;
    const own = definitions.get(gid & TILE_BITS);
    const shown = own !== undefined && now !== undefined ? frameAt(own, now) : id;
    const picture = pictureOf(tileset, shown, definitions.get(tileset.firstGid + shown));
    return (
      picture && {
        ...picture,
        tileset,
        id,
        class: own?.class ?? "",
        properties: own?.properties ?? {},
        animation: own?.animation ?? [],
        objects: own?.objects ?? [],
        flipX: gid >>> 31 !== 0,
        flipY: ((gid >>> 30) & 1) !== 0,
        flipDiagonal: ((gid >>> 29) & 1) !== 0,
        turn120: ((gid >>> 28) & 1) !== 0,
      }
    );
  };
}

async function loadImage(url: string): Promise<[string, HTMLImageElement]> {
  const image = Object.assign(new Image(), { src: url });
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error(`cannot load the map's image ${url}`));
  });
  return [url, image];
}

/** Unpacks what src/maps/scenery.h describes. `base` is where the game's public folder is served. */
export async function decodeMap(pieces: BlobPart[], base: URL): Promise<TiledMap> {
  const stream = new Blob(pieces).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = await new Response(stream).arrayBuffer();
  const size = new DataView(bytes).getUint32(0, true);
  const tree = adapt(JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, size))), base);
  const { layers, tilesets } = tree as { layers: (Layer & Tree)[]; tilesets: Tileset[] };
  let offset = 4 + size;
  for (const layer of layers) {
    const words = new Uint32Array(bytes, offset, Number(layer.pages) * PAGE_WORDS);
    offset += words.byteLength;
    delete layer.pages;
    if (layer.type === "tiles") {
      withCells(layer, words);
    }
  }

  const images = new Map<string, HTMLImageElement>();
  const map: TiledMap = {
    ...(tree as TiledMap),
    tile: tileFinder(tilesets),
    css: (color) => color.replace(/^#(..)(.{6})$/, "#$2$1"),
    async loadImages() {
      const parts = [...layers, ...tilesets, ...tilesets.flatMap(({ tiles }) => tiles)];
      const urls = new Set(parts.flatMap(({ image }) => (typeof image === "string" ? image : [])));
      const missing = [...urls].filter((url) => !images.has(url));
      for (const [url, image] of await Promise.all(missing.map(loadImage))) {
        images.set(url, image);
      }
      return images;
    },
    paint: (pen, options = {}) => paint(map, images, pen, options),
  };
  return map;
}
