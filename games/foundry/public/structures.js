// What the page knows of each type of structure. The figures are those of catalogue.lua.

/**
 * @typedef {"north" | "east" | "south" | "west"} Direction
 *
 * @typedef {object} StructureType
 * @property {string} handler
 * @property {number} width in tiles, facing north
 * @property {number} height
 * @property {string} color
 * @property {number} [speed] of a belt, in positions a step
 * @property {number} [reach] of a tunnel or an arm, in tiles
 * @property {number} [cycle] of an arm, in steps
 * @property {boolean} [burns] whether it needs fuel
 * @property {{ x: number, y: number }} [port] where a drill puts its ore, from its centre
 *
 * @typedef {object} Placement What `tellus.items.build` takes.
 * @property {string} type
 * @property {number} x of its tile of least x and y
 * @property {number} y
 * @property {Direction} direction in which items go
 * @property {boolean} [exit]
 * @property {string} [recipe]
 * @property {string} [item]
 * @property {"either" | "left" | "right"} [input]
 * @property {"either" | "left" | "right"} [output]
 */

/** Clockwise.
 * @type {readonly Direction[]} */
export const DIRECTIONS = ["north", "east", "south", "west"];

export const AHEAD = {
  north: { x: 0, y: -1 },
  east: { x: 1, y: 0 },
  south: { x: 0, y: 1 },
  west: { x: -1, y: 0 },
};

/** @type {(handler: string, size: number, color: string, more?: object) => StructureType} */
const square = (handler, size, color, more) => ({
  handler,
  width: size,
  height: size,
  color,
  ...more,
});

/** @type {(prefix: string, speed: number, reach: number, color: string) => Record<string, StructureType>} */
const tier = (prefix, speed, reach, color) => ({
  [`${prefix}transport-belt`]: square("belt", 1, color, { speed }),
  [`${prefix}underground-belt`]: square("tunnel", 1, color, { speed, reach }),
  [`${prefix}splitter`]: square("splitter", 1, color, { speed, width: 2 }),
});

/** It has no prototype, so any name can be looked up.
 * @type {Readonly<Record<string, StructureType>>} */
export const STRUCTURES = Object.assign(Object.create(null), {
  ...tier("", 8, 5, "#f2b441"),
  ...tier("fast-", 16, 7, "#f4705f"),
  ...tier("express-", 24, 9, "#a58bfa"),
  "burner-inserter": square("arm", 1, "#b98a63", { cycle: 100, reach: 1 }),
  inserter: square("arm", 1, "#ff9a3d", { cycle: 72, reach: 1 }),
  "long-handed-inserter": square("arm", 1, "#e967a8", { cycle: 50, reach: 2 }),
  "fast-inserter": square("arm", 1, "#39cfc0", { cycle: 26, reach: 1 }),
  "burner-mining-drill": square("drill", 2, "#d9a04a", { port: { x: -0.5, y: -1.3 }, burns: true }),
  "electric-mining-drill": square("drill", 3, "#4aa3c9", { port: { x: 0, y: -1.85 } }),
  "stone-furnace": square("furnace", 2, "#d08a66", { burns: true }),
  "steel-furnace": square("furnace", 2, "#8492ad", { burns: true }),
  "electric-furnace": square("furnace", 3, "#dfe3ea"),
  "assembling-machine-1": square("assembler", 3, "#5cb8a5"),
  "assembling-machine-2": square("assembler", 3, "#5b8fe0"),
  "assembling-machine-3": square("assembler", 3, "#a283e6"),
  "wooden-chest": square("chest", 1, "#c8925a"),
  "iron-chest": square("chest", 1, "#9aa7bd"),
  "steel-chest": square("chest", 1, "#5f8fb0"),
  source: square("source", 1, "#62c370"),
  sink: square("sink", 1, "#e2607a"),
  hub: square("hub", 4, "#f3ead8"),
});

/** Turns clockwise.
 * @type {(direction: Direction, quarters?: number) => Direction} */
export function turn(direction, quarters = 1) {
  return /** @type {Direction} */ (DIRECTIONS[(DIRECTIONS.indexOf(direction) + quarters) & 3]);
}

const UNKNOWN = square("chest", 1, "#b9b2a6");

/** A type that the page does not know passes for a plain chest.
 * @param {string} type */
export const typeOf = (type) => STRUCTURES[type] ?? UNKNOWN;

const UNTURNED = ["furnace", "assembler", "chest", "hub"];

/** Whether it matters which way it faces.
 * @param {string} type */
export const canTurn = (type) => !UNTURNED.includes(typeOf(type).handler);

/** Whether a field that names an item or a recipe has one.
 * @type {(name?: string) => name is string} */
export const isSet = (name) => name !== undefined && name !== "none" && name !== "";

/** @type {(type: string, direction?: Direction) => { width: number, height: number }} */
export function sizeOf(type, direction = "north") {
  const { width, height } = typeOf(type);
  return AHEAD[direction].x === 0 ? { width, height } : { width: height, height: width };
}

/** One number for a tile, by which to keep it in a map.
 * @type {(x: number, y: number) => number} */
export const tileKey = (x, y) => x + y * 2 ** 26;
