// Where a line runs: its path, laid out on the plane.
import type { Pose } from "./types.ts";

const TILE = 256; // positions
const HALF_TILE = 128;
const RAMP = 64; // of a tunnel's own tile, in which items are already underground
const LANE_OFFSET = 0.25; // tiles from the centre line

/** In metres, with `left` and `top` the least. */
export interface Area {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

/** One letter of a path. It begins at `x`, `y`, heading along `dx`, `dy`. */
interface Piece {
  start: number;
  x: number;
  y: number;
  dx: number;
  dy: number;
  turn: number; // -1 left, 1 right
  buried: boolean;
}

export class Course {
  readonly length: number;
  readonly bounds: Area;
  readonly #pieces: Piece[] = []; // one for each half tile

  constructor(path: string, pose: Pose) {
    let dx = Math.round(Math.cos((pose.facing * Math.PI) / 180));
    let dy = Math.round(Math.sin((pose.facing * Math.PI) / 180));
    let [x, y, shiftX, shiftY] = [0, 0, pose.x, pose.y];
    for (const letter of path) {
      if (letter === "*") {
        [shiftX, shiftY] = [pose.x - x, pose.y - y];
        continue;
      }
      const turn = letter === "l" ? -1 : letter === "r" ? 1 : 0;
      const start = this.#pieces.length * HALF_TILE;
      const piece = { start, x, y, dx, dy, turn, buried: letter === "u" };
      const [toX, toY] = turn === 0 ? [dx, dy] : [-dy * turn, dx * turn];
      const size = letter === "h" ? 0.5 : 1;
      this.#pieces.push(...(letter === "h" ? [piece] : [piece, piece]));
      x += ((dx + toX) * size) / 2;
      y += ((dy + toY) * size) / 2;
      [dx, dy] = [toX, toY];
    }
    for (const piece of new Set(this.#pieces)) {
      piece.x += shiftX;
      piece.y += shiftY;
    }
    const xs = this.#pieces.map((piece) => piece.x);
    const ys = this.#pieces.map((piece) => piece.y);
    this.length = this.#pieces.length * HALF_TILE;
    this.bounds = {
      left: Math.min(...xs) - 2,
      top: Math.min(...ys) - 2,
      right: Math.max(...xs) + 2,
      bottom: Math.max(...ys) + 2,
    };
  }

  /**
   * Writes x and y at `at`, unless the position is underground. `side` is -1 for the left lane and
   * 1 for the right. Beyond its ends, a course goes straight on.
   */
  locate(position: number, side: number, places: Float64Array, at: number): boolean {
    const { start, x, y, dx, dy, turn } = this.#pieceAt(position);
    let ahead = (position - start) / TILE;
    let aside = side * LANE_OFFSET;
    if (turn !== 0 && ahead > 0) {
      const angle = (Math.min(ahead, 1) * Math.PI) / 2;
      const radius = 0.5 - turn * aside;
      aside = turn * (0.5 - radius * Math.cos(angle) + Math.max(ahead - 1, 0));
      ahead = radius * Math.sin(angle);
    }
    places[at] = x + dx * ahead - dy * aside;
    places[at + 1] = y + dy * ahead + dx * aside;
    return !this.#pieceAt(position - RAMP).buried && !this.#pieceAt(position + RAMP).buried;
  }

  #pieceAt(position: number): Piece {
    const index = Math.min(Math.max(Math.floor(position / HALF_TILE), 0), this.#pieces.length - 1);
    return this.#pieces[index] as Piece;
  }
}
