-- The chain of goals. docs/foundry.md has the arithmetic behind their sizes.

---@class Goal
---@field title string
---@field hint string
---@field needs tellus.Counts
---@field by_hand? boolean whether what is put in the hub by hand counts
---@field reward tellus.Counts
---@field unlocks string[] recipes

local BELT, ARM, DRILL = "transport-belt", "inserter", "electric-mining-drill"
local ASSEMBLER, BETTER_ASSEMBLER = "assembling-machine-1", "assembling-machine-2"
local RED, GREEN = "automation-science-pack", "logistic-science-pack"

local goals = {}

goals.UNLOCKED_AT_FIRST = {
  BELT, ARM, "burner-inserter", "burner-mining-drill", "stone-furnace", "iron-chest",
  "iron-gear-wheel", "copper-cable", "electronic-circuit",
  -- A furnace chooses its own recipe, so these could not be withheld.
  "iron-plate", "copper-plate", "stone-brick", "steel-plate",
}

---@type Goal[]
goals.CHAIN = {
  {
    title = "Break ground",
    hint = "Mine stone by hand, north-east of the hub. Then open the hub and put it in.",
    needs = { stone = 10 },
    by_hand = true,
    reward = { ["stone-furnace"] = 6 },
    unlocks = { "underground-belt" },
  },
  {
    title = "Let it flow",
    hint = "From now on only what machines bring counts. Build a drill on the coal, north-west of "
      .. "the hub, and drag a belt from its spout into any side of the hub.",
    needs = { coal = 25 },
    reward = { [BELT] = 100, [DRILL] = 2, coal = 200 },
    unlocks = { DRILL, "splitter" },
  },
  {
    title = "Iron in the fire",
    hint = "The first two furnaces would take five minutes, so build more. A drill can feed a "
      .. "furnace directly, and an arm takes the plates out. Furnaces burn coal: there is "
      .. "some in the hub, which keeps all that no goal needs.",
    needs = { ["iron-plate"] = 150 },
    reward = { [DRILL] = 4, ["stone-furnace"] = 6, [ARM] = 10, coal = 100 },
    unlocks = { "long-handed-inserter" },
  },
  {
    title = "A second metal",
    hint = "Smelt the copper east of the hub. Three furnaces keep up with two drills. A belt that "
      .. "ends against the side of another loads its near lane, so one belt can carry both metals.",
    needs = { ["copper-plate"] = 60 },
    reward = { [ASSEMBLER] = 4, [BELT] = 50 },
    unlocks = { ASSEMBLER },
  },
  {
    title = "Get in gear",
    hint = "Build an assembler near your iron, and open it to choose gears. One arm feeds it and "
      .. "another empties it. A second arm feeding it doubles its pace.",
    needs = { ["iron-gear-wheel"] = 40 },
    reward = { [ARM] = 20, splitter = 2 },
    unlocks = { "fast-inserter" },
  },
  {
    title = "Bright ideas",
    hint = "A circuit takes an iron plate and three wires, so make the wire next door. "
      .. "Arms take only what their machine wants, even from a mixed belt.",
    needs = { ["electronic-circuit"] = 30 },
    reward = { [ASSEMBLER] = 4, ["fast-inserter"] = 4 },
    unlocks = { RED },
  },
  {
    title = "Red science",
    hint = "Only machines make science. A red pack is a copper plate and a gear, and takes an "
      .. "assembler ten seconds, so build three or four side by side.",
    needs = { [RED] = 30 },
    reward = { ["stone-furnace"] = 6, [DRILL] = 2, ["underground-belt"] = 4 },
    unlocks = { "steel-furnace", "steel-chest" },
  },
  {
    title = "Bricks and steel",
    hint = "A furnace makes a brick from two stone, and steel from five iron plates. Both "
      .. "go into steel furnaces, which are twice as fast.",
    needs = { ["stone-brick"] = 20, ["steel-plate"] = 10 },
    reward = { ["steel-furnace"] = 8, [BETTER_ASSEMBLER] = 2 },
    unlocks = { BETTER_ASSEMBLER, "fast-transport-belt", "fast-underground-belt", "fast-splitter" },
  },
  {
    title = "Machines that make machines",
    hint = "Assemble belts and arms. If your machines wait for iron, the production graph "
      .. "will show it: add drills, or put steel furnaces in place of the first ones.",
    needs = { [BELT] = 60, [ARM] = 20 },
    reward = { [BETTER_ASSEMBLER] = 4, ["fast-inserter"] = 6 },
    unlocks = { GREEN, "electric-furnace" },
  },
  {
    title = "Green science",
    hint = "Green science is a belt and an arm, which you now make. Keep the red coming too.",
    needs = { [RED] = 30, [GREEN] = 30 },
    reward = { ["electric-furnace"] = 8, ["fast-transport-belt"] = 100 },
    unlocks = {
      "assembling-machine-3", "express-transport-belt", "express-underground-belt",
      "express-splitter",
    },
  },
}

---A goal of the chain, or one of the endless ones after it.
---@param number integer
---@return Goal
function goals.numbered(number)
  local level = number - #goals.CHAIN
  return goals.CHAIN[number] or {
    title = "Standing order " .. level,
    hint = "You have finished the chain, and each order is now larger than the last. The fields "
      .. "of ore are richer further out.",
    needs = { [RED] = 200 * level, [GREEN] = 200 * level },
    reward = { [DRILL] = 10, ["electric-furnace"] = 8, ["assembling-machine-3"] = 4 },
    unlocks = {},
  }
end

return goals
