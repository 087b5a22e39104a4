// Blueprints made by hand, and the real ones of ../shared.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import zlib from "node:zlib";
import { makeFolder } from "./program.mjs";

export const VERSION_1 = 2 ** 48 + 2 ** 32;
export const VERSION_2 = 2 * 2 ** 48;

export const pack = (root) => packText(JSON.stringify(root));
export const packText = (text) => `0${zlib.deflateSync(text).toString("base64")}`;
export const fileOf = (content) => path.join(makeFolder({ "plan.txt": content }), "plan.txt");

export const entity = (name, x, y, more) => ({ name, position: { x, y }, ...more });
export const blueprint = (entities, more) => ({
  blueprint: { version: VERSION_1, entities, ...more },
});
export const book = (...blueprints) => ({ blueprint_book: { blueprints } });

const LEGEND = {
  1: { name: "transport-belt" },
  2: { name: "fast-transport-belt" },
  3: { name: "express-transport-belt" },
  t: { name: "underground-belt", type: "input" },
  T: { name: "underground-belt", type: "output" },
  s: { name: "splitter", size: [2, 1] },
  a: { name: "inserter" },
  l: { name: "long-handed-inserter" },
  f: { name: "fast-inserter" },
  d: { name: "burner-mining-drill", size: [2, 2] },
  D: { name: "electric-mining-drill", size: [3, 3] },
  F: { name: "stone-furnace", size: [2, 2] },
  A: { name: "assembling-machine-1", size: [3, 3], recipe: "iron-gear-wheel" },
  c: { name: "wooden-chest" },
  p: { name: "small-electric-pole" },
};

/** A tile is a letter of the legend and the way that items go, one of ^>v<; or else dots. A large
 * structure is drawn on its first tile. `extras` adds to entities by their letter. */
export function draw(layout, extras = {}) {
  const rows = layout.trim().split(/\s*\n\s*/);
  const entities = rows.flatMap((row, y) =>
    row.split(" ").flatMap(([letter, arrow], x) => {
      if (letter === ".") return [];
      const { name, size = [1, 1], ...more } = { ...LEGEND[letter], ...extras[letter] };
      const way = "^>v<".indexOf(arrow);
      const [width, height] = way % 2 === 0 ? size : [size[1], size[0]];
      const direction = 2 * ((way + (name.endsWith("inserter") ? 2 : 0)) % 4);
      return [entity(name, x + width / 2, y + height / 2, { direction, ...more })];
    }),
  );
  return blueprint(entities);
}

const shared = fileURLToPath(new URL("../../../shared/blueprints", import.meta.url));
const present = fs.existsSync(shared);
export const needsShared = { skip: !present && "../shared is absent" };
export const sharedFile = (name) => path.join(shared, `${name}.txt`);
export const sharedNames = (present ? fs.readdirSync(shared) : [])
  .filter((name) => name.endsWith(".txt") && !name.endsWith("-MIT.txt"))
  .map((name) => path.basename(name, ".txt"));
