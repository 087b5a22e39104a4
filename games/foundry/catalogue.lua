-- Foundry's items, recipes and structures, for tellus.items.declare. `tellus rate` uses them too.
-- The names are those that blueprints use, and the figures are Factorio 1.1's published ones.

tellus.shared()

local MEGAJOULE, KILOWATT = 1000000, 1000

local items = {
  ["iron-ore"] = { stack = 50, tile = "i" },
  ["copper-ore"] = { stack = 50, tile = "c" },
  coal = { stack = 50, tile = "k", fuel = 4 * MEGAJOULE },
  stone = { stack = 50, tile = "s" },
  wood = { fuel = 2 * MEGAJOULE },
  ["copper-cable"] = { stack = 200 },
  ["electronic-circuit"] = { stack = 200 },
  ["automation-science-pack"] = { stack = 200 },
  ["logistic-science-pack"] = { stack = 200 },
}

local recipes = {}

---Declares an item, and the recipe of the same name that makes it.
---@param name string
---@param seconds number
---@param ingredients table<string, integer>
---@param count? integer how many it makes
---@param category? string
local function recipe(name, seconds, ingredients, count, category)
  items[name] = items[name] or {}
  recipes[name] = {
    seconds = seconds,
    ingredients = ingredients,
    products = { [name] = count or 1 },
    category = category or "crafting",
  }
end

local IRON, COPPER, STEEL, BRICK = "iron-plate", "copper-plate", "steel-plate", "stone-brick"
local GEAR, CABLE, CIRCUIT = "iron-gear-wheel", "copper-cable", "electronic-circuit"
local BELT = "transport-belt"

recipe(IRON, 3.2, { ["iron-ore"] = 1 }, 1, "smelting")
recipe(COPPER, 3.2, { ["copper-ore"] = 1 }, 1, "smelting")
recipe(BRICK, 3.2, { stone = 2 }, 1, "smelting")
recipe(STEEL, 16, { [IRON] = 5 }, 1, "smelting")

recipe(GEAR, 0.5, { [IRON] = 2 })
recipe(CABLE, 0.5, { [COPPER] = 1 }, 2)
recipe(CIRCUIT, 0.5, { [IRON] = 1, [CABLE] = 3 })
recipe("automation-science-pack", 5, { [COPPER] = 1, [GEAR] = 1 })
recipe("logistic-science-pack", 6, { inserter = 1, [BELT] = 1 })
recipe("small-electric-pole", 0.5, { wood = 1, [CABLE] = 2 }, 2)
recipe("lab", 2, { [CIRCUIT] = 10, [GEAR] = 10, [BELT] = 4 })

recipe(BELT, 0.5, { [IRON] = 1, [GEAR] = 1 }, 2)
recipe("underground-belt", 1, { [IRON] = 10, [BELT] = 5 }, 2)
recipe("splitter", 1, { [CIRCUIT] = 5, [IRON] = 5, [BELT] = 4 })
recipe("fast-transport-belt", 0.5, { [GEAR] = 5, [BELT] = 1 })
recipe("fast-underground-belt", 2, { [GEAR] = 40, ["underground-belt"] = 2 }, 2)
recipe("fast-splitter", 2, { [CIRCUIT] = 10, [GEAR] = 10, splitter = 1 })
recipe("burner-inserter", 0.5, { [IRON] = 1, [GEAR] = 1 })
recipe("inserter", 0.5, { [CIRCUIT] = 1, [GEAR] = 1, [IRON] = 1 })
recipe("long-handed-inserter", 0.5, { [GEAR] = 1, [IRON] = 1, inserter = 1 })
recipe("fast-inserter", 0.5, { [CIRCUIT] = 2, [IRON] = 2, inserter = 1 })
recipe("burner-mining-drill", 2, { [GEAR] = 3, ["stone-furnace"] = 1, [IRON] = 3 })
recipe("electric-mining-drill", 2, { [CIRCUIT] = 3, [GEAR] = 5, [IRON] = 10 })
recipe("stone-furnace", 0.5, { stone = 5 })
recipe("steel-furnace", 3, { [STEEL] = 6, [BRICK] = 10 })
recipe("assembling-machine-1", 0.5, { [CIRCUIT] = 3, [GEAR] = 5, [IRON] = 9 })
recipe("assembling-machine-2", 0.5,
  { [STEEL] = 2, [CIRCUIT] = 3, [GEAR] = 5, ["assembling-machine-1"] = 1 })
recipe("wooden-chest", 0.5, { wood = 2 })
recipe("iron-chest", 0.5, { [IRON] = 8 })
recipe("steel-chest", 0.5, { [STEEL] = 8 })

-- These figures are foundry's own, since it has no oil.
recipe("express-transport-belt", 0.5, { [GEAR] = 10, ["fast-transport-belt"] = 1 })
recipe("express-underground-belt", 2, { [GEAR] = 80, ["fast-underground-belt"] = 2 }, 2)
recipe("express-splitter", 2, { [CIRCUIT] = 20, [GEAR] = 10, ["fast-splitter"] = 1 })
recipe("electric-furnace", 5, { [STEEL] = 10, [CIRCUIT] = 10, [BRICK] = 10 })
recipe("assembling-machine-3", 0.5, { [CIRCUIT] = 20, ["assembling-machine-2"] = 2 })

---@param handler string
---@param size integer in tiles, each way
---@param speed number
---@param kilowatts? integer of fuel
---@param port? { x: number, y: number }
---@return table
local function machine(handler, size, speed, kilowatts, port)
  return {
    handler = handler,
    width = size,
    height = size,
    speed = speed,
    power = kilowatts and kilowatts * KILOWATT,
    ports = port and { port },
  }
end

local structures = {
  ["burner-inserter"] = { handler = "arm", cycle = 100 },
  inserter = { handler = "arm", cycle = 72 },
  ["long-handed-inserter"] = { handler = "arm", cycle = 50, reach = 2 },
  ["fast-inserter"] = { handler = "arm", cycle = 26 },
  ["burner-mining-drill"] = machine("drill", 2, 0.25, 150, { x = -0.5, y = -1.3 }),
  ["electric-mining-drill"] = machine("drill", 3, 0.5, nil, { x = 0, y = -1.85 }),
  ["stone-furnace"] = machine("furnace", 2, 1, 90),
  ["steel-furnace"] = machine("furnace", 2, 2, 90),
  ["electric-furnace"] = machine("furnace", 3, 2),
  ["assembling-machine-1"] = machine("assembler", 3, 0.5),
  ["assembling-machine-2"] = machine("assembler", 3, 0.75),
  ["assembling-machine-3"] = machine("assembler", 3, 1.25),
  ["wooden-chest"] = { handler = "chest", stacks = 16 },
  ["iron-chest"] = { handler = "chest", stacks = 32 },
  ["steel-chest"] = { handler = "chest", stacks = 48 },
  source = { handler = "source" },
  sink = { handler = "sink" },
}

for tier, prefix in ipairs { "", "fast-", "express-" } do
  local speed = 8 * tier
  structures[prefix .. "transport-belt"] = { handler = "belt", speed = speed }
  structures[prefix .. "underground-belt"] =
    { handler = "tunnel", speed = speed, reach = 3 + 2 * tier }
  structures[prefix .. "splitter"] = { handler = "splitter", speed = speed }
end

return { items = items, recipes = recipes, structures = structures }
