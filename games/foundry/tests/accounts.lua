-- Whatever players do, the ore that all things are worth changes only by what is mined and burnt.

local catalogue = require "catalogue"

local RAW = { "iron-ore", "copper-ore", "stone", "coal" }
local TYPES = {
  "transport-belt", "transport-belt", "fast-transport-belt", "underground-belt", "splitter",
  "inserter", "inserter", "burner-mining-drill", "electric-mining-drill", "stone-furnace",
  "assembling-machine-1", "iron-chest",
}
local ITEMS = { "coal", "iron-ore", "iron-plate", "copper-plate", "iron-gear-wheel", "inserter" }
local RECIPES = { "iron-gear-wheel", "copper-cable", "inserter", "transport-belt" }

local function any(list)
  return list[math.random(#list)]
end

local function add_worth(worth, items, times)
  for item, count in pairs(items) do
    local recipe = catalogue.recipes[item]
    if recipe then
      add_worth(worth, recipe.ingredients, times * count / recipe.products[item])
    elseif item ~= "hub" then
      worth[item] = worth[item] + times * count
    end
  end
end

local function balance()
  local worth = {}
  for _, ore in ipairs(RAW) do worth[ore] = 0 end
  for item in pairs(catalogue.items) do
    local spent = tellus.items.used(item) - tellus.items.made(item)
    if spent ~= 0 then add_worth(worth, { [item] = spent }, 1) end
  end
  for _, structure in ipairs(tellus.items.all()) do
    add_worth(worth, { [structure.type] = 1 }, 1)
    add_worth(worth, structure:contents(), 1)
  end
  for _, hero in ipairs(tellus.all("hero")) do
    add_worth(worth, hero.inventory, 1)
    for _, order in ipairs(hero.data.orders) do add_worth(worth, order.paid, 1) end
  end
  return worth
end

local function random_command()
  local x, y = math.random(-10, -4), math.random(3, 8) -- partly on iron, and away from the hub
  local way = any { "north", "east", "south", "west" }
  local build = { "build", { type = { any(TYPES) }, x = { x }, y = { y }, direction = { way } } }
  return table.unpack(any {
    build, build, build,
    { "remove", { x = x, y = y } },
    { "rotate", { x = x, y = y } },
    { "configure", { x = x, y = y, recipe = any(RECIPES) } },
    { "put", { x = x, y = y, item = any(ITEMS), count = math.random(20) } },
    { "take", { x = x, y = y, item = any { "none", any(ITEMS) }, count = math.random(5) } },
    { "craft", { recipe = any(RECIPES), count = math.random(15) } },
    { "cancel", { order = math.random(2) } },
  })
end

tellus.test("random commands of two players neither lose nor double anything", function(t)
  local players = { t.join("Ann"), t.join("Bob") }
  for _, player in ipairs(players) do
    for _, list in ipairs { TYPES, ITEMS } do
      for _, item in ipairs(list) do player.avatar.inventory[item] = 2000 end
    end
  end
  local expected, obeyed = balance(), {}
  for round = 1, 3000 do
    local player, command, args = any(players), random_command()
    if t.send(player, command, args) then obeyed[command] = (obeyed[command] or 0) + 1 end
    if round % 50 == 0 then
      t.equal(balance(), expected)
      t.leave(player)
      t.rejoin(player)
    end
  end
  for command in ("build remove rotate configure put take craft cancel"):gmatch("%a+") do
    assert(obeyed[command] >= 5, command)
  end
end)
