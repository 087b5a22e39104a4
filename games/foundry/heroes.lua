-- A hero goes with its player, whose data keeps what it will come back to.

local crafting = require "crafting"

local heroes = {}

local COLORS = 8

---Enough for the first three goals, with little or no crafting.
---@type tellus.Counts
heroes.KIT = {
  ["transport-belt"] = 100,
  inserter = 20,
  ["electric-mining-drill"] = 4,
  ["burner-mining-drill"] = 2,
  ["stone-furnace"] = 4,
  ["iron-chest"] = 4,
  coal = 100,
  ["iron-plate"] = 100,
  ["copper-plate"] = 50,
}

---Newcomers stand in a row, south of the hub.
---@param player tellus.Player
---@return table
local function newcomer(player)
  local place = (player.id + 1) % 5 - 2
  return { name = "Builder " .. player.id, inventory = heroes.KIT, x = place, y = 4 }
end

---@param player tellus.Player
function heroes.join(player)
  local last = player.data.hero or newcomer(player)
  player.avatar = tellus.spawn("hero", {
    owner = player,
    name = player.name ~= "guest" and player.name or last.name,
    color = player.id % COLORS,
    inventory = last.inventory,
    x = last.x,
    y = last.y,
    facing = 90,
    data = { orders = {} },
  })
  player.avatar:show("always")
  player.data.hero = nil
end

---@param player tellus.Player
function heroes.leave(player)
  local hero = player.avatar
  crafting.cancel_all(hero)
  player.data.hero = { name = hero.name, inventory = hero.inventory, x = hero.x, y = hero.y }
  hero:remove()
end

return heroes
