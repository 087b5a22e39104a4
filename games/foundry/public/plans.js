// What a click or a drag would build. This is geometry alone: the server says what is allowed.
/** @import { Figure } from "./figures.js" */
/** @import { Footprint } from "./game.js" */
/** @import { Point } from "./pointer.js" */
/** @import { Direction, Placement } from "./structures.js" */
import { AHEAD, sizeOf, turn, typeOf } from "./structures.js";

/**
 * @typedef {"x" | "y"} Axis
 * @typedef {(tile: Point) => Figure | undefined} Finder
 */

/** The tile of least x and y of something so large, when it is centred on a place.
 * @type {(place: Point, size: { width: number, height: number }) => Point} */
export function cornerAt({ x, y }, { width, height }) {
  return { x: Math.floor(x - width / 2 + 0.5), y: Math.floor(y - height / 2 + 0.5) };
}

/** @type {(placement: Placement) => Point[]} */
export function tilesOf({ type, x, y, direction }) {
  const { width, height } = sizeOf(type, direction);
  return Array.from({ length: width * height }, (_, index) => ({
    x: x + (index % width),
    y: y + Math.floor(index / width),
  }));
}

/** @type {(from: Point, to: Point) => Axis} */
export const longerAxis = (from, to) =>
  Math.abs(to.x - from.x) >= Math.abs(to.y - from.y) ? "x" : "y";

/** @type {(axis: Axis, distance: number) => Direction} */
function wayAlong(axis, distance) {
  return turn(axis === "x" ? "east" : "south", distance < 0 ? 2 : 0);
}

/** @type {(tile: Point, direction: Direction, tiles: number) => Point} */
export function ahead({ x, y }, direction, tiles) {
  return { x: x + tiles * AHEAD[direction].x, y: y + tiles * AHEAD[direction].y };
}

/** Belts that run from the first along one axis, and then round a corner to a tile.
 * @type {(first: Placement, to: Point, axis: Axis) => Placement[]} */
export function beltRun(first, to, axis) {
  const run = [];
  let belt = first;
  for (const leg of /** @type {Axis[]} */ ([axis, axis === "x" ? "y" : "x"])) {
    while (belt[leg] !== to[leg]) {
      const direction = wayAlong(leg, to[leg] - belt[leg]);
      run.push({ ...belt, direction });
      belt = { ...belt, ...ahead(belt, direction, 1), direction };
    }
  }
  return [...run, belt];
}

/** A way in, and a way out as near to a tile as it can be.
 * @type {(first: Placement, to: Point) => Placement[]} */
export function tunnelPair(first, to) {
  const axis = longerAxis(first, to);
  const distance = to[axis] - first[axis];
  if (distance === 0) {
    return [first];
  }
  const direction = wayAlong(axis, distance);
  const length = Math.min(Math.abs(distance), typeOf(first.type).reach ?? 1);
  return [
    { ...first, direction, exit: false },
    { ...first, ...ahead(first, direction, length), direction, exit: true },
  ];
}

/** Copies of the first, side by side in a straight row.
 * @type {(first: Placement, to: Point) => Placement[]} */
export function row(first, to) {
  const axis = longerAxis(first, to);
  const distance = to[axis] - first[axis];
  const pitch = sizeOf(first.type, first.direction)[axis === "x" ? "width" : "height"];
  return Array.from({ length: 1 + Math.floor(Math.abs(distance) / pitch) }, (_, index) => ({
    ...first,
    ...ahead(first, wayAlong(axis, distance), index * pitch),
  }));
}

/** The other end of a tunnel: the nearest of its type that faces its way, if that is its opposite.
 * @type {(tunnel: Placement, find: Finder) => Figure | undefined} */
export function partnerOf(tunnel, find) {
  const { type, direction, exit = false } = tunnel;
  for (let tiles = 1; tiles <= (typeOf(type).reach ?? 1); tiles++) {
    const other = find(ahead(tunnel, direction, exit ? -tiles : tiles));
    if (other?.type === type && other.direction === direction) {
      return other.look.exit === exit ? undefined : other;
    }
  }
  return undefined;
}

/** Makes a tunnel the way out, if a way in behind it has none yet.
 * @type {(tunnel: Placement, find: Finder) => Placement} */
export function paired(tunnel, find) {
  const wayIn = partnerOf({ ...tunnel, exit: true }, find);
  return { ...tunnel, exit: wayIn !== undefined && partnerOf(wayIn, find) === undefined };
}

/** How many of each type there are.
 * @param {readonly Placement[]} placements */
export function costOf(placements) {
  /** @type {Map<string, number>} */
  const cost = new Map();
  for (const { type } of placements) {
    cost.set(type, (cost.get(type) ?? 0) + 1);
  }
  return cost;
}

/** @type {(a: Required<Footprint>, b: Required<Footprint>) => boolean} */
export function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
