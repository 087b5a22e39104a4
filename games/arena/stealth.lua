-- A hidden hero is sent to nobody else, and no rule acts on where it is: nothing hits it, it picks
-- nothing up, robots ignore it, and so does the choice of where to respawn. So nothing that others
-- are told can give it away.
tellus.shared()

local buffs = require "buffs"
local clock = require "clock"

local stealth = {}

tellus.timer("reappear", function(hero) hero:show(nil) end)

---Its cooldown is longer than it lasts, so the timer of one stealth never ends another.
---@param hero tellus.Entity
function stealth.begin(hero)
  buffs.give(hero, "stealth")
  hero:show("never")
  hero.hidden_until = hero.buffs.stealth
  hero:after((hero.buffs.stealth - tellus.tick()) / clock.RATE, "reappear")
end

---A late cast ends the buff as of when it was sent, but the hero was hidden until now.
---@param hero tellus.Entity
function stealth.drop(hero)
  if not buffs.has(hero, "stealth") then return end
  hero.hidden_until = math.min(hero.buffs.stealth, tellus.tick())
  buffs.give(hero, "stealth", 0)
  hero:show(nil)
end

---Whether a hero is in sight now, and was at the moment to which the command rewinds.
---@param hero tellus.Entity
---@return boolean
function stealth.in_sight(hero)
  return hero.hidden_until <= tellus.seen_tick()
end

return stealth
