// Reads the blueprints and books of Factorio 0.15 to 2.0 as plans for foundry. `tellus rate` has a
// reader of its own, and tests/web/blueprint.test.mjs holds the two to the same results.
/** @import { Direction, Placement } from "./structures.js" */
import { unpack } from "./blueprint-text.js";
import { DIRECTIONS, STRUCTURES, sizeOf, tileKey, turn } from "./structures.js";

/**
 * @typedef {object} Page One blueprint.
 * @property {string} label
 * @property {number} width in tiles, from 0
 * @property {number} height
 * @property {Placement[]} placements in the blueprint's order
 * @property {{ name: string, count: number }[]} skipped what the game lacks, by name
 *
 * @typedef {{ items?: readonly string[], recipes?: readonly string[] }} Names
 * @typedef {Record<string, any>} Json
 */

const MOST_DEPTH = 16; // of books in books
const MOST_ENTITIES = 100_000; // in all pages together
const FURTHEST = 1e6; // tiles from the origin
const VERSION_2 = 2 * 2 ** 48;
const MOST_MODULES = 1000; // of one name in one machine; a count beyond this is taken as 1
const OURS_ALONE = ["source", "sink", "hub"];
const UNTURNED = ["furnace", "assembler", "chest"];
const RENAMED = new Map([
  ["science-pack-1", "automation-science-pack"],
  ["science-pack-2", "logistic-science-pack"],
]);

/** @type {(value: unknown) => value is Json} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** The game writes an empty list as `{}`, or leaves it out.
 * @type {(owner: Json, key: string) => Json[]} */
function listOf(owner, key) {
  const list = owner[key] ?? [];
  if (isObject(list) && Object.keys(list).length === 0) {
    return [];
  }
  if (!Array.isArray(list) || !list.every(isObject)) {
    throw new Error(`this is not a blueprint: its "${key}" is not a list of objects`);
  }
  return list;
}

/** Planners, which a book may also hold, are passed over.
 * @type {(holder: Json, depth: number) => Json[]} */
function blueprintsIn({ blueprint, blueprint_book: book }, depth) {
  if (!isObject(book)) {
    return isObject(blueprint) ? [blueprint] : [];
  }
  if (depth === MOST_DEPTH) {
    throw new Error(`the blueprint is too large: its books are over ${MOST_DEPTH} deep`);
  }
  return listOf(book, "blueprints").flatMap((entry) => blueprintsIn(entry, depth + 1));
}

/** @param {Json} entity */
const describe = ({ name, position }) => `the ${name} at ${position.x}, ${position.y}`;

/** @type {(entity: Json, handler: string, perQuarter: number) => Direction} */
function directionOf(entity, handler, perQuarter) {
  if (UNTURNED.includes(handler)) {
    return "north";
  }
  const { direction = 0 } = entity;
  const way = typeof direction === "number" ? DIRECTIONS[direction / perQuarter] : undefined;
  if (way === undefined) {
    throw new Error(`${describe(entity)} does not face north, east, south or west`);
  }
  return handler === "arm" ? turn(way, 2) : way; // a blueprint's arm faces where it picks up
}

/** @param {unknown} side */
const sideOf = (side) => (side === "left" || side === "right" ? side : undefined);

/** Today's name for an item or a recipe, which from 2.0 may be in an object.
 * @type {(value: unknown) => string | undefined} */
function nameIn(value) {
  const name = isObject(value) ? value.name : value;
  return typeof name === "string" ? (RENAMED.get(name) ?? name) : undefined;
}

/** They are counts by name until 2.0, and from then a list that has the place of each.
 * @type {(entity: Json) => [string, any][]} */
function modulesOf({ items }) {
  if (!Array.isArray(items)) {
    return isObject(items) ? Object.entries(items) : [];
  }
  return items.flatMap((entry) => {
    const [name, places] = [nameIn(entry?.id), entry?.items?.in_inventory];
    return name === undefined ? [] : [[name, Array.isArray(places) ? places.length : 1]];
  });
}

/** Reads one blueprint. */
class Reader {
  /** @type {Map<string, number>} */
  #skipped = new Map();
  /** @type {Map<number, Json>} */
  #taken = new Map();
  /** Where the first structure's corner is. Old versions have their grid half a tile off.
   * @type {{ x: number, y: number } | undefined} */
  #origin;

  /**
   * @param {Json} blueprint
   * @param {Names} names
   */
  constructor(blueprint, names) {
    this.blueprint = blueprint;
    this.names = names;
    this.perQuarter =
      typeof blueprint.version === "number" && blueprint.version >= VERSION_2 ? 4 : 2;
  }

  /** @returns {Page} */
  read() {
    const placements = listOf(this.blueprint, "entities").flatMap((each, index) =>
      this.#place(each, index),
    );
    for (const tile of listOf(this.blueprint, "tiles")) {
      this.#skip(nameOf(tile));
    }
    const { label } = this.blueprint;
    const skipped = [...this.#skipped]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, count]) => ({ name, count }));
    return { label: typeof label === "string" ? label : "", ...gathered(placements), skipped };
  }

  /** @type {(name: string, count?: number) => void} */
  #skip(name, count = 1) {
    this.#skipped.set(name, (this.#skipped.get(name) ?? 0) + count);
  }

  /** Lists what would change the work of a structure that is built without it.
   * @param {Json} entity */
  #skipExtras(entity) {
    for (const [name, count] of modulesOf(entity)) {
      this.#skip(name, Number.isInteger(count) && count > 0 && count <= MOST_MODULES ? count : 1);
    }
    if (isObject(entity.control_behavior)) {
      this.#skip("circuit condition");
    }
    if (typeof entity.quality === "string" && entity.quality !== "normal") {
      this.#skip(`quality ${entity.quality}`);
    }
  }

  /** @type {(entity: Json, index: number) => Placement[]} */
  #place(entity, index) {
    const type = nameOf(entity);
    const handler = STRUCTURES[type]?.handler;
    if (handler === undefined || OURS_ALONE.includes(handler)) {
      this.#skip(type);
      return [];
    }
    const { x, y } = entity.position ?? {};
    if (![x, y].every((value) => typeof value === "number" && Math.abs(value) <= FURTHEST)) {
      throw new Error(
        `entity ${index + 1} (${type}) has no position: x and y must be numbers within ${FURTHEST} of 0`,
      );
    }
    const direction = directionOf(entity, handler, this.perQuarter);
    const tile = this.#occupy(entity, sizeOf(type, direction));
    this.#skipExtras(entity);
    return [{ type, ...tile, direction, ...this.#setupOf(entity, handler) }];
  }

  /** @type {(entity: Json, size: { width: number, height: number }) => { x: number, y: number }} */
  #occupy(entity, { width, height }) {
    const corner = { x: entity.position.x - width / 2, y: entity.position.y - height / 2 };
    this.#origin ??= corner;
    const [across, down] = [corner.x - this.#origin.x, corner.y - this.#origin.y];
    const [x, y] = [Math.round(across), Math.round(down)];
    if (Math.abs(across - x) > 0.01 || Math.abs(down - y) > 0.01) {
      throw new Error(`${describe(entity)} is not on the same grid as the others`);
    }
    for (let tile = 0; tile < width * height; tile++) {
      const key = tileKey(x + (tile % width), y + Math.floor(tile / width));
      const other = this.#taken.get(key);
      if (other !== undefined) {
        throw new Error(`${describe(entity)} overlaps ${describe(other)}`);
      }
      this.#taken.set(key, entity);
    }
    return { x, y };
  }

  /** @type {(entity: Json, handler: string) => Partial<Placement>} */
  #setupOf(entity, handler) {
    /** @type {Partial<Placement>} */
    const setup = {};
    if (handler === "tunnel") {
      setup.exit = entity.type === "output";
    } else if (handler === "assembler") {
      setup.recipe = this.#known(entity.recipe, "recipe", this.names.recipes);
    } else if (handler === "splitter") {
      setup.input = sideOf(entity.input_priority);
      setup.output = sideOf(entity.output_priority);
      setup.item = this.#known(entity.filter, "filter", this.names.items);
      if (setup.item === undefined && nameIn(entity.filter) !== undefined) {
        setup.output = setup.output === "right" ? "left" : "right"; // nothing here would pass it
      }
    } else if (handler === "arm" && entity.use_filters === true) {
      const filters = listOf(entity, "filters");
      const usable = filters.length === 1 && entity.filter_mode !== "blacklist";
      for (const filter of filters) {
        setup.item = this.#known(filter, "filter", usable ? this.names.items : []);
      }
    }
    return Object.fromEntries(Object.entries(setup).filter(([, value]) => value !== undefined));
  }

  /** The name in a value, unless the game lacks it.
   * @type {(value: unknown, what: string, known?: readonly string[]) => string | undefined} */
  #known(value, what, known) {
    const name = nameIn(value);
    if (name !== undefined && known !== undefined && !known.includes(name)) {
      this.#skip(`${what} ${name}`);
      return undefined;
    }
    return name;
  }
}

/** @param {Json} thing */
function nameOf({ name }) {
  if (typeof name !== "string") {
    throw new Error("this is not a blueprint: something in it has no name");
  }
  return name;
}

/** Moves placements so that their least x and y are 0, and measures them.
 * @param {Placement[]} placements */
function gathered(placements) {
  const left = placements.reduce((least, { x }) => Math.min(least, x), Number.POSITIVE_INFINITY);
  const top = placements.reduce((least, { y }) => Math.min(least, y), Number.POSITIVE_INFINITY);
  let [width, height] = [0, 0];
  for (const placement of placements) {
    const size = sizeOf(placement.type, placement.direction);
    placement.x = placement.x - left || 0; // not -0
    placement.y = placement.y - top || 0;
    width = Math.max(width, placement.x + size.width);
    height = Math.max(height, placement.y + size.height);
  }
  return { width, height, placements };
}

/**
 * Gives a page for each blueprint, or throws an error whose message is fit for the player. Recipes
 * and filters that are not among `names` are left unset, and listed as skipped.
 * @type {(text: string, names?: Names) => Promise<Page[]>}
 */
export async function readBlueprint(text, names = {}) {
  const root = await unpack(text);
  const blueprints = isObject(root) ? blueprintsIn(root, 0) : [];
  if (blueprints.length === 0) {
    throw new Error("this is not a blueprint, nor a book with one in it");
  }
  const count = blueprints.reduce((sum, each) => sum + listOf(each, "entities").length, 0);
  if (count > MOST_ENTITIES) {
    throw new Error(
      `the blueprint is too large: it has ${count} entities, of at most ${MOST_ENTITIES}`,
    );
  }
  return blueprints.map((blueprint, number) => {
    try {
      return new Reader(blueprint, names).read();
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      throw blueprints.length > 1 ? new Error(`page ${number}: ${message}`) : error;
    }
  });
}

/** Gives a page turned clockwise, or the other way if `quarters` is negative.
 * @type {(page: Page, quarters?: number) => Page} */
export function turnPlan(page, quarters = 1) {
  if ((quarters & 3) === 0) {
    return page;
  }
  const placements = page.placements.map((placement) => {
    const { type, x, y, direction } = placement;
    const unturned = UNTURNED.includes(STRUCTURES[type]?.handler ?? "");
    const left = page.height - y - sizeOf(type, direction).height;
    return { ...placement, x: left, y: x, direction: unturned ? direction : turn(direction) };
  });
  return turnPlan({ ...page, width: page.height, height: page.width, placements }, quarters - 1);
}
