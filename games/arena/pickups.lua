-- Pickups are taken as part of a move, so a client starts its haste on the very tick that the
-- server will. One that is taken stays where it is, and says when it will be ready again.
tellus.shared()

local buffs = require "buffs"
local clock = require "clock"

local pickups = {}

pickups.SECONDS = 12

local REACH = 0.9
local HEALING = 50
local FULL_HEALTH = 100

---@param hero tellus.Entity
---@param pickup tellus.Entity
---@return boolean
function pickups.is_of_use(hero, pickup)
  return clock.has_come(pickup.ready) and (pickup.gift ~= "health" or hero.health < FULL_HEALTH)
end

---@param hero tellus.Entity
function pickups.collect(hero)
  if buffs.has(hero, "stealth") then return end
  for _, pickup in ipairs(tellus.nearby(hero, REACH, { kind = "pickup" })) do
    if pickups.is_of_use(hero, pickup) then
      pickup.ready = clock.after(pickups.SECONDS)
      if pickup.gift == "health" then
        hero.health = math.min(hero.health + HEALING, FULL_HEALTH)
      else
        buffs.give(hero, pickup.gift)
      end
    end
  end
end

return pickups
