-- Mining by hand. It lasts as long as the hero's step does, so walking need know nothing of it.

local counts = require "counts"
local land = require "land"
local reach = require "reach"

local mining = {}

local SWING_SECONDS = 0.5 -- for one ore
local MOST_SWINGS = 50 -- for one command

---@param hero tellus.Entity
---@return boolean
local function is_mining(hero)
  return hero.step.action == "mine"
end

tellus.timer("swing", function(hero, _, timer)
  if is_mining(hero) then counts.add(hero.inventory, hero.data.mining, 1) end
  if not is_mining(hero) or hero.progress == 1 then
    hero.data.mining = nil
    tellus.cancel(timer)
  end
end)

---Turning to another tile neither loses the swing that is under way nor adds one.
---@param hero tellus.Entity
---@param tile tellus.Point
function mining.mine(hero, tile)
  local area = { x = tile.x, y = tile.y, width = 1, height = 1 }
  if not reach.covers(hero, area) then tellus.refuse(reach.TOO_FAR) end
  local ore = land.ore_at(tile) or tellus.refuse("There is no ore there.")
  if not hero.data.mining then hero:every(SWING_SECONDS, "swing") end
  hero.data.mining = ore
  local facing = math.deg(math.atan(tile.y + 0.5 - hero.y, tile.x + 0.5 - hero.x))
  hero:animate {
    action = "mine",
    facing = math.floor(facing) % 360,
    duration = MOST_SWINGS * SWING_SECONDS,
  }
end

---@param hero tellus.Entity
function mining.stop(hero)
  if is_mining(hero) then hero:animate { action = "stand" } end
end

return mining
