// What a drag in foundry would build.
import assert from "node:assert/strict";
import { test } from "node:test";
import { beltRun, paired, row, tunnelPair } from "../../games/foundry/public/plans.js";

const at = (type, x, y, direction = "east") => ({ type, x, y, direction });
const told = (placements) => placements.map(({ x, y, direction }) => `${x},${y} ${direction}`);
const TUNNEL = "underground-belt";

test("a run of belts turns its corner along either axis first", () => {
  const run = (axis) => told(beltRun(at("transport-belt", 0, 0), { x: -2, y: 1 }, axis));
  assert.deepEqual(run("x"), ["0,0 west", "-1,0 west", "-2,0 south", "-2,1 south"]);
  assert.deepEqual(run("y"), ["0,0 south", "0,1 west", "-1,1 west", "-2,1 west"]);
});

test("a row is spaced by the size of its structure, as that faces", () => {
  const splitters = (to) => told(row(at("splitter", 0, 0), to));
  assert.deepEqual(splitters({ x: 1, y: -5 }), ["0,0 east", "0,-2 east", "0,-4 east"]);
  assert.deepEqual(splitters({ x: 1, y: 0 }), ["0,0 east", "1,0 east"]);
});

test("a dragged tunnel faces along the drag, and ends within its reach", () => {
  const pair = tunnelPair(at(TUNNEL, 0, 0), { x: 1, y: -9 });
  assert.deepEqual(told(pair), ["0,0 north", "0,-5 north"]);
  assert.deepEqual([pair[0].exit, pair[1].exit], [false, true]);
});

test("a tunnel is a way out only for a way in that has none", () => {
  const end = (x, exit, type = TUNNEL, way = "east") => ({
    ...at(type, x, 0, way),
    look: { exit },
  });
  const isExit = (x, ...ends) =>
    paired(at(TUNNEL, x, 0), (tile) => ends.find((each) => each.x === tile.x)).exit;
  assert.equal(isExit(5, end(0, false)), true);
  assert.equal(isExit(6, end(0, false)), false);
  assert.equal(isExit(4, end(0, false), end(2, true)), false);
  assert.equal(isExit(2, end(0, false), end(4, true)), false);
  assert.equal(isExit(2, end(0, false, `fast-${TUNNEL}`)), false);
  assert.equal(isExit(2, end(0, false, TUNNEL, "west")), false);
});
