-- Looking into structures, and putting and taking by hand.

local catalogue = require "catalogue"
local counts = require "counts"
local protocol = require "protocol"
local reach = require "reach"
local words = require "words"

local tending = {}

local INSPECTED = {
  "type", "x", "y", "direction", "activity", "progress",
  "recipe", "item", "input", "output", "exit",
}

---@param args { count: integer }
---@return integer
local function most_of(args)
  return args.count > 0 and args.count or protocol.MOST_MOVED
end

---@param structure tellus.Structure
---@return tellus.Counts
local function contents_of(structure)
  return structure.type == "hub" and structure.entity.store or structure:contents()
end

---@param structure tellus.Structure
---@param item string
---@param most integer
---@return integer taken
local function extract(structure, item, most)
  if structure.type ~= "hub" then return structure:extract(item, most) end
  local count = math.min(most, counts.of(structure.entity.store, item))
  counts.add(structure.entity.store, item, -count)
  return count
end

---The items to take when none is named. A machine keeps its fuel and its ingredients.
---@param structure tellus.Structure
---@return tellus.Counts
local function yield_of(structure)
  if structure.handler == "drill" then return { [structure.item] = 1 } end
  local contents = contents_of(structure)
  if structure.handler ~= "furnace" and structure.handler ~= "assembler" then return contents end
  local recipe, products = catalogue.recipes[structure.recipe], {}
  for item, count in pairs(contents) do
    local is_input = catalogue.items[item].fuel or recipe and recipe.ingredients[item]
    if not is_input then products[item] = count end
  end
  return products
end

---@param hero tellus.Entity
---@param args { x: integer, y: integer, item: string, count: integer }
---@return integer put
function tending.put(hero, args)
  local structure, name = reach.touch(hero, args), words.name(args.item)
  local held = counts.of(hero.inventory, args.item)
  if held == 0 then tellus.refuse("You have no " .. name .. ".") end
  local put = structure:insert(args.item, math.min(held, most_of(args)))
  if put == 0 then
    tellus.refuse("The " .. words.name(structure.type) .. " has no place for " .. name .. ".")
  end
  counts.add(hero.inventory, args.item, -put)
  return put
end

---@param hero tellus.Entity
---@param args { x: integer, y: integer, item: string, count: integer }
---@return tellus.Counts gained
function tending.take(hero, args)
  local structure, named = reach.touch(hero, args), args.item ~= "none"
  local gained = {}
  for item in pairs(named and { [args.item] = 1 } or yield_of(structure)) do
    counts.add(gained, item, extract(structure, item, most_of(args)))
  end
  if not next(gained) then
    local lack = named and "no " .. words.name(args.item) or "nothing to take"
    tellus.refuse("The " .. words.name(structure.type) .. " has " .. lack .. ".")
  end
  counts.add_all(hero.inventory, gained)
  return gained
end

---@param tile tellus.Point
---@return table
function tending.inspect(tile)
  local structure = reach.look(tile)
  local inspection = { contents = contents_of(structure) }
  for _, property in ipairs(INSPECTED) do
    inspection[property] = structure[property]
  end
  return inspection
end

return tending
