-- One player finishes the chain with nothing but commands. All goes on one belt, the bus, which
-- runs north into the hub: machines on both sides take from it, and put what they make back on it.

local catalogue = require "catalogue"
local goals = require "goals"
local protocol = require "protocol"

local BELT, ARM, DRILL = "transport-belt", "inserter", "electric-mining-drill"
local FURNACE, ASSEMBLER = "stone-furnace", "assembling-machine-1"
local RED, GREEN = "automation-science-pack", "logistic-science-pack"
local AHEAD = { north = { 0, -1 }, east = { 1, 0 }, south = { 0, 1 }, west = { -1, 0 } }
local OPPOSITE = { east = "west", west = "east" }
local IRON, COPPER, FOOT = -13, 16, 28 -- the smelters' two columns, and the bus's first row
local COAL = 40 -- for a furnace, which is half an hour's

local t, player

---- Hands

local function send(command, args)
  return select(2, assert(t.send(player, command, args)))
end

local function held(item)
  return player.avatar.inventory[item] or 0
end

local function await(what, condition)
  for _ = 1, 600 do
    if condition() then return end
    t.wait(1)
  end
  error("waited ten minutes for " .. what, 2)
end

local function approach(x, y)
  local function way(offset) return offset > 10 and 1 or offset < -10 and -1 or 0 end
  repeat
    local dx, dy = way(x - player.avatar.x), way(y - player.avatar.y)
    send("move", { dx = dx, dy = dy })
  until dx == 0 and dy == 0
end

local function fetch(item, count)
  approach(0, 0)
  return t.send(player, "take", { x = 0, y = 0, item = item, count = count })
end

local function mine_stone(count)
  approach(11, -11)
  while held("stone") < count do
    send("mine", { x = 11, y = -11 })
    t.wait(0.5)
  end
end

-- From the hub if it has any, and else by crafting, with what the hub has or will have.
local function obtain(item, count)
  if held(item) < count then fetch(item, count - held(item)) end
  if held(item) >= count then return end
  local recipe = catalogue.recipes[item]
  if not recipe then
    return await(item, function()
      return fetch(item, count - held(item)) and held(item) == count
    end)
  end
  local crafts = math.ceil((count - held(item)) / recipe.products[item])
  if recipe.ingredients.stone then mine_stone(recipe.ingredients.stone * crafts) end
  await("the materials for " .. item, function()
    fetch("iron-plate")
    fetch("copper-plate")
    return t.send(player, "craft", { recipe = item, count = crafts })
  end)
  await(item, function() return held(item) >= count end)
end

-- Each part of a plan is a list of placements: a type, x, y, and perhaps a direction and a recipe.
local function build(plan)
  local needs = { coal = 0 }
  for _, part in ipairs(plan) do
    for _, each in ipairs(part) do
      needs[each[1]] = (needs[each[1]] or 0) + 1
      if each[1]:find("furnace") then needs.coal = needs.coal + COAL end
    end
  end
  for item, count in pairs(needs) do obtain(item, count) end
  for _, part in ipairs(plan) do
    for _, each in ipairs(part) do
      local type, x, y, direction, recipe = table.unpack(each)
      approach(x, y)
      local columns = { type = { type }, x = { x }, y = { y } }
      columns.direction, columns.recipe = { direction }, { recipe }
      send("build", columns)
      if type:find("furnace") then send("put", { x = x, y = y, item = "coal", count = COAL }) end
    end
  end
end

local function remove(x, y)
  approach(x, y)
  send("remove", { x = x, y = y })
end

---- Parts of plans

local function belts(x, y, direction, length)
  local part, dx, dy = {}, table.unpack(AHEAD[direction])
  for along = 0, length - 1 do
    part[#part + 1] = { BELT, x + dx * along, y + dy * along, direction }
  end
  return part
end

-- The least x of something that is `width` wide, and `gap` tiles to one side of a column.
local function beside(column, side, gap, width)
  return side == "east" and column + 1 + gap or column - gap - width
end

-- A drill feeds a furnace, which an arm empties on to a column.
local function smelter(column, side, y)
  return {
    { DRILL, beside(column, side, 3, 3), y - 1, OPPOSITE[side] },
    { FURNACE, beside(column, side, 1, 2), y },
    { ARM, beside(column, side, 0, 1), y, OPPOSITE[side] },
  }
end

-- A machine by the bus. `arms` has an "i" for each that feeds it, and an "o" for each that empties.
local function station(side, y, arms, type, recipe)
  local size = catalogue.structures[type].width
  local part = { { type, beside(0, side, 1, size), y, "north", recipe } }
  for number, role in arms:gmatch("()(.)") do
    local direction = role == "i" and side or OPPOSITE[side]
    part[#part + 1] = { ARM, beside(0, side, 0, 1), y + size - number, direction }
  end
  return part
end

local function assembler(side, y, arms, recipe)
  return station(side, y, arms, ASSEMBLER, recipe)
end

---- What is done for each goal

local STAGES = {
  function()
    mine_stone(10)
    approach(0, 0)
    send("put", { x = 0, y = 0, item = "stone" })
  end,
  function()
    build { { { DRILL, -12, -13, "east" } }, belts(-9, -12, "east", 9), belts(0, -12, "south", 10) }
  end,
  function()
    build {
      belts(IRON, 3, "south", FOOT - 3), belts(IRON, FOOT, "east", -IRON),
      belts(0, FOOT, "north", FOOT - 1),
      smelter(IRON, "east", 3), smelter(IRON, "west", 3),
    }
    build { smelter(IRON, "east", 6), smelter(IRON, "west", 6) }
  end,
  function()
    build {
      belts(COPPER, 3, "south", FOOT - 3), belts(COPPER, FOOT, "west", COPPER),
      smelter(COPPER, "east", 3), smelter(COPPER, "west", 3), smelter(COPPER, "east", 6),
    }
  end,
  function()
    build { assembler("east", 24, "io", "iron-gear-wheel") }
    build { smelter(IRON, "east", 9), smelter(IRON, "west", 9) }
  end,
  function()
    build {
      assembler("west", 24, "ioo", "copper-cable"),
      assembler("east", 21, "iio", "electronic-circuit"),
    }
  end,
  function()
    build {
      assembler("east", 12, "io", RED), assembler("west", 12, "io", RED),
      assembler("east", 9, "io", RED),
    }
    build { smelter(COPPER, "west", 6), smelter(IRON, "east", 12), smelter(IRON, "west", 12) }
  end,
  function()
    build {
      { { DRILL, 9, -13, "west" }, { FURNACE, 7, -12 }, { ARM, 6, -12, "west" } },
      belts(5, -12, "west", 5),
      station("east", 18, "io", FURNACE), station("west", 18, "io", FURNACE),
    }
  end,
  function()
    remove(2, 18)
    remove(-2, 18)
    for _, side in ipairs { "east", "west" } do
      for y = 3, 12, 3 do
        remove(beside(IRON, side, 1, 2), y)
        build { { { "steel-furnace", beside(IRON, side, 1, 2), y } } }
      end
    end
    build {
      assembler("west", 21, "io", "iron-gear-wheel"),
      assembler("east", 15, "io", BELT), assembler("west", 15, "iio", ARM),
    }
  end,
  function()
    local function green(side, y) return station(side, y, "io", "assembling-machine-2", GREEN) end
    build { green("east", 6), green("west", 6), green("east", 3) }
  end,
}

local function seconds()
  return tellus.tick() // protocol.TICK_RATE
end

tellus.test("one player can finish the chain in twenty minutes, if quick to build", function(test)
  t, player = test, test.join("Ann")
  local charter = tellus.all("charter")[1]
  t.equal(#STAGES, #goals.CHAIN)
  for number, stage in ipairs(STAGES) do
    stage()
    await("goal " .. number, function() return charter.goal > number end)
    print(("goal %d is met after %d s"):format(number, seconds()))
  end
  t.equal(charter.title, "Standing order 1")
  t.equal(#t.events(player), #goals.CHAIN)
  t.near(seconds() / 60, 20, 2)
end)
