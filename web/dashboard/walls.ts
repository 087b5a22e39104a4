// The solid tiles of a plane, as a picture to go under its entities.
import { Refusal, read } from "./api.ts";
import { themed } from "./dom.ts";

interface Tiles {
  readonly x: number;
  readonly y: number;
  readonly size: number;
  readonly legend: readonly { readonly tile: Bytes; readonly solid: boolean }[];
  readonly rows: readonly Bytes[];
}

type Bytes = string | { readonly $bytes: string };

export interface Walls {
  readonly x: number;
  readonly y: number;
  readonly size: number; // of a tile
  readonly picture: HTMLCanvasElement; // a pixel for each
}

function bytesOf(text: Bytes): Uint8Array {
  if (typeof text === "string") return new TextEncoder().encode(text);
  return Uint8Array.from(text.$bytes.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
}

function paint({ legend, rows }: Tiles): HTMLCanvasElement {
  const solid = new Set(legend.filter((type) => type.solid).map(({ tile }) => bytesOf(tile)[0]));
  const picture = document.createElement("canvas");
  picture.width = bytesOf(rows[0] ?? "").length;
  picture.height = rows.length;
  const pen = picture.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = themed("line");
  rows.map(bytesOf).forEach((row, y) => {
    for (let x = 0, start = 0; x <= row.length; x++) {
      if (solid.has(row[x])) continue;
      if (x > start) pen.fillRect(start, y, x - start, 1);
      start = x + 1;
    }
  });
  return picture;
}

export async function readWalls(plane: number): Promise<Walls | "none" | "too large"> {
  try {
    const { tiles } = await read<{ tiles: Tiles | null }>("plane", { id: plane });
    return tiles ? { x: tiles.x, y: tiles.y, size: tiles.size, picture: paint(tiles) } : "none";
  } catch (error) {
    if (error instanceof Refusal && error.status === 400) return "too large";
    throw error;
  }
}
