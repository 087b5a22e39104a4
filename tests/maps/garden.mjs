// Copies of the garden, which a test may edit.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { makeFolder } from "../cli/program.mjs";

export const garden = fileURLToPath(new URL("garden", import.meta.url));

export function copyGarden() {
  const game = makeFolder({});
  fs.cpSync(garden, game, { recursive: true });
  return game;
}

/** Replaces the first `from` in one of a game's files. */
export function edit(game, name, from, to) {
  const file = path.join(game, name);
  const text = fs.readFileSync(file, "utf8");
  if (!text.includes(from)) throw new Error(`${name} has no ${from}`);
  fs.writeFileSync(file, text.replace(from, to));
}
