// The floor, pits and walls, from the rows that the server describes.
/** @import { Pen } from "./brush.js" */
import { ring } from "./brush.js";

/** @typedef {(dx: number, dy: number) => boolean} Alike Whether a neighbour is the same tile. */

/** @type {(pen: Pen, color: string, x: number, y: number, width: number, height: number) => void} */
function fill(pen, color, x, y, width, height) {
  pen.fillStyle = color;
  pen.fillRect(x, y, width, height);
}

/** Lines those sides of a tile at which its block ends.
 * @type {(pen: Pen, alike: Alike, color: string, width: number) => void} */
function edge(pen, alike, color, width) {
  if (!alike(0, -1)) fill(pen, color, 0, 0, 1, width);
  if (!alike(0, 1)) fill(pen, color, 0, 1 - width, 1, width);
  if (!alike(-1, 0)) fill(pen, color, 0, 0, width, 1);
  if (!alike(1, 0)) fill(pen, color, 1 - width, 0, width, 1);
}

/** @type {(pen: Pen, alike: Alike) => void} */
function paintWall(pen, alike) {
  fill(pen, "#39466b", 0, 0, 1, 1);
  if (!alike(0, 1)) fill(pen, "#2a3453", 0, 0.72, 1, 0.28);
  edge(pen, alike, "#6679ad", 0.06);
}

/** @type {(pen: Pen, alike: Alike) => void} */
function paintPit(pen, alike) {
  fill(pen, "#05070d", 0, 0, 1, 1);
  if (!alike(0, -1)) fill(pen, "#0f1422", 0, 0, 1, 0.35);
  edge(pen, alike, "#8a7330", 0.06);
}

/** @type {(pen: Pen, rows: string[]) => void} */
export function paintFloor(pen, rows) {
  rows.forEach((row, y) => {
    [...row].forEach((tile, x) => {
      /** @type {Alike} */
      const alike = (dx, dy) => (rows[y + dy]?.[x + dx] ?? "#") === tile;
      pen.save();
      pen.translate(x, y);
      fill(pen, (x + y) % 2 ? "#171e30" : "#192134", 0, 0, 1, 1);
      if (tile === "#") paintWall(pen, alike);
      else if (tile === "~") paintPit(pen, alike);
      else if (rows[y - 1]?.[x] === "#") fill(pen, "#0004", 0, 0, 1, 0.25);
      if (tile === "S") ring(pen, { x: 0.5, y: 0.5 }, 0.4, "#2a3450", 0.07);
      pen.restore();
    });
  });
}
