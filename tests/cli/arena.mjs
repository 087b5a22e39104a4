// The arena, and copies of it that are changed for a test.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { makeFolder } from "./program.mjs";

export const arena = fileURLToPath(new URL("../../games/arena", import.meta.url));

export const NO_ROBOTS = ["robots.lua", "robots.CROWD = 5", "robots.CROWD = 0"];

/** An edit that adds to the end of main.lua. */
export const appended = (script) => ["main.lua", /$/, script];

/** Each edit is a file, what to find in it, and what to put there. */
export function arenaWith(...edits) {
  const game = makeFolder({});
  fs.cpSync(arena, game, { recursive: true });
  for (const [name, old, replacement] of edits) {
    const file = path.join(game, name);
    const before = fs.readFileSync(file, "utf8");
    const after = before.replace(old, replacement);
    assert.notEqual(after, before, `${name} has no ${old}`);
    fs.writeFileSync(file, after);
  }
  return game;
}
