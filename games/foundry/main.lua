-- Foundry: players build one factory together, and deliver what it makes to a hub.
--
-- This file joins the others. All that changes is in the world, and there is no tick handler:
-- belts and machines are tellus.items', a walk is one step, and the rest is timers.

tellus.shared()

local protocol = require "protocol" -- first, since it has the game's settings

local building = require "building"
local catalogue = require "catalogue"
local charter = require "charter"
local crafting = require "crafting"
local heroes = require "heroes"
local hub = require "hub"
local land = require "land"
local mining = require "mining"
local production = require "production"
local reach = require "reach"
local starter = require "starter"
local tending = require "tending"
local walking = require "walking"

local structures = { hub = hub.TYPE }
for name, type in pairs(catalogue.structures) do
  structures[name] = type
end
tellus.items.declare {
  items = catalogue.items,
  recipes = catalogue.recipes,
  structures = structures,
}

tellus.on("start", function()
  land.generate()
  charter.create()
  hub.build()
  starter.build()
  production.start()
end)

tellus.on("join", heroes.join)
tellus.on("leave", heroes.leave)

---What a page needs to know that never changes.
---@return table
local function describe_game()
  local fuels = {}
  for name, item in pairs(catalogue.items) do
    if item.fuel then fuels[#fuels + 1] = name end
  end
  return {
    recipes = crafting.describe_recipes(),
    fuels = fuels,
    goals = charter.GOALS,
    reach = reach.TILES,
    too_far = reach.TOO_FAR,
    walking_speed = walking.SPEED,
    crafting_speed = crafting.SPEED,
    edge = protocol.EDGE,
    most_placements = protocol.MOST_PLACEMENTS,
    most_crafts = protocol.MOST_CRAFTS,
  }
end

---@type table<string, fun(hero: tellus.Entity, args: table): any>
local handlers = {
  move = walking.move,
  mine = mining.mine,
  stop = mining.stop,
  craft = crafting.craft,
  cancel = crafting.cancel,
  build = building.build,
  remove = building.remove,
  rotate = building.rotate,
  configure = building.configure,
  put = tending.put,
  take = tending.take,
  inspect = function(_, tile) return tending.inspect(tile) end,
  catalogue = describe_game,
  production = function(_, args) return production.report(args.span) end,
}

-- Clients run these too, from the files that are shared.
local PREDICTED = { move = true, build = true, remove = true, rotate = true }

for name, arguments in pairs(protocol.commands) do
  local function handle(player, args)
    return handlers[name](player.avatar, args)
  end
  tellus.command(name, arguments, handle, { predict = PREDICTED[name] })
end
