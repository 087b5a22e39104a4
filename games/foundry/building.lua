-- Building, removing, rotating and setting up. A structure is built from the item of its name, and
-- goes back to being one. All here follows from what the player's client is told.

tellus.shared()

local catalogue = require "catalogue"
local charter = require "charter"
local counts = require "counts"
local reach = require "reach"
local words = require "words"

local building = {}

local CLOCKWISE = { north = "east", east = "south", south = "west", west = "north" }
local ANTICLOCKWISE = { north = "west", west = "south", south = "east", east = "north" }
local TURNS = { belt = true, tunnel = true, splitter = true, arm = true, drill = true }

-- What a player may choose, by handler. A drill's `item` is not here: it would mine anything.
local CHOICES = {
  assembler = { "recipe" },
  arm = { "item" },
  splitter = { "item", "input", "output" },
}

local OPTIONAL_COLUMNS = { "direction", "exit", "recipe", "item", "input", "output" }

---@param type string
---@param recipe string|false|nil
---@return string? reason
local function why_not_make(type, recipe)
  if not recipe then return nil end
  if not charter.has_unlocked(recipe) then return words.locked(recipe) end
  if catalogue.recipes[recipe].category ~= "crafting" then
    return "The " .. words.name(type) .. " cannot make " .. words.name(recipe) .. "."
  end
end

---- Building

---@param columns table<string, any[]>
local function check_lengths(columns)
  local length = #columns.type
  local equal = #columns.x == length and #columns.y == length
  for _, name in ipairs(OPTIONAL_COLUMNS) do
    equal = equal and (#columns[name] == length or #columns[name] == 0)
  end
  if not equal then tellus.refuse("The lists of a build must be equally long.") end
  if length == 0 then tellus.refuse("There is nothing to build.") end
end

---One placement of a command, with only those parts that its type has a use for.
---@param columns table<string, any[]>
---@param row integer
---@return tellus.Placement
local function placement_in(columns, row)
  local placement = { type = columns.type[row], x = columns.x[row], y = columns.y[row] }
  local handler = catalogue.structures[placement.type].handler
  placement.direction = TURNS[handler] and columns.direction[row] or "north"
  if handler == "tunnel" then placement.exit = columns.exit[row] end
  for _, choice in ipairs(CHOICES[handler] or {}) do
    if columns[choice][row] ~= "none" then placement[choice] = columns[choice][row] end
  end
  return placement
end

---@param placement tellus.Placement
---@return Area
local function footprint(placement)
  local type = catalogue.structures[placement.type]
  local width, height = type.width or type.handler == "splitter" and 2 or 1, type.height or 1
  if placement.direction == "east" or placement.direction == "west" then
    width, height = height, width
  end
  return { x = placement.x, y = placement.y, width = width, height = height }
end

---A client does not know what the structure holds, and guesses that it is empty.
---@param hero tellus.Entity
---@param structure tellus.Structure
---@return tellus.Counts gained
local function pick_up(hero, structure)
  local type = structure.type
  local gained = structure:remove()
  if tellus.predicting() then gained = {} end
  counts.add(gained, type, 1)
  counts.add_all(hero.inventory, gained)
  return gained
end

---Carries out one placement, or else changes nothing.
---@param hero tellus.Entity
---@param placement tellus.Placement
---@return string? reason why not
local function place(hero, placement)
  local type, x, y = placement.type, placement.x, placement.y
  if not reach.covers(hero, footprint(placement)) then return reach.TOO_FAR end

  local old = tellus.items.at { x = x, y = y }
  if old and old.type == type and old.x == x and old.y == y then
    if old.direction == placement.direction then return "That is already built." end
    if old.handler == "belt" then return select(2, old:rotate(placement.direction)) end
  end

  if not hero.inventory[type] then return "You have no " .. words.name(type) .. "." end
  local objection = why_not_make(type, placement.recipe)
  if objection then return objection end
  if old and old.handler == "belt" and catalogue.structures[type].handler == "belt" then
    pick_up(hero, old) -- which frees the one tile that the new belt needs
  end
  local structure, reason = tellus.items.build(placement)
  if not structure then return words.sentence(assert(reason)) end
  counts.add(hero.inventory, type, -1)
end

---Builds those placements that it can, in order. Refuses if that is none.
---@param hero tellus.Entity
---@param columns table<string, any[]>
---@return { built: integer, skipped: { index: integer, reason: string }[] }
function building.build(hero, columns)
  check_lengths(columns)
  local skipped = {}
  for row = 1, #columns.type do
    local reason = place(hero, placement_in(columns, row))
    if reason then skipped[#skipped + 1] = { index = row - 1, reason = reason } end
  end
  if #skipped == #columns.type then tellus.refuse(skipped[1].reason) end
  return { built = #columns.type - #skipped, skipped = skipped }
end

---- Changing what is built

---@param hero tellus.Entity
---@param tile tellus.Point
---@return tellus.Counts gained
function building.remove(hero, tile)
  local structure = reach.touch(hero, tile)
  if structure.type == "hub" then tellus.refuse("The hub cannot be removed.") end
  return pick_up(hero, structure)
end

---@param hero tellus.Entity
---@param args { x: integer, y: integer, back: boolean }
function building.rotate(hero, args)
  local structure = reach.touch(hero, args)
  if not TURNS[structure.handler] then
    tellus.refuse("The " .. words.name(structure.type) .. " is the same from every side.")
  end
  local turn = args.back and ANTICLOCKWISE or CLOCKWISE
  local turned, reason = structure:rotate(turn[structure.direction])
  if not turned then tellus.refuse(words.sentence(assert(reason))) end
end

---@param hero tellus.Entity
---@param args table a tile and a whole setup
---@return tellus.Counts gained what fell out
function building.configure(hero, args)
  local structure = reach.touch(hero, args)
  local choices = CHOICES[structure.handler]
    or tellus.refuse("The " .. words.name(structure.type) .. " has nothing to choose.")
  local setup = {}
  for _, choice in ipairs(choices) do
    setup[choice] = args[choice] ~= "none" and args[choice]
  end
  local objection = why_not_make(structure.type, setup.recipe)
  if objection then tellus.refuse(objection) end
  local gained = assert(structure:configure(setup))
  counts.add_all(hero.inventory, gained)
  return gained
end

return building
