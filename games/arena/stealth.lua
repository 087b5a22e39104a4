-- A hidden hero is sent to nobody else, and no rule acts on where it is: nothing hits it, it picks
-- nothing up, robots ignore it, and so does the choice of where to respawn. So nothing that others
-- are told can give it away.
tellus.shared()

local buffs = require "buffs"

local stealth = {}

tellus.timer("reappear", function(hero) hero:show(nil) end)

---Its cooldown is longer than it lasts, so the timer of one stealth never ends another.
---@param hero tellus.Entity
function stealth.begin(hero)
  buffs.give(hero, "stealth")
  hero:show("never")
  hero:after(buffs.BY_NAME.stealth.seconds, "reappear")
end

---@param hero tellus.Entity
function stealth.drop(hero)
  if not buffs.has(hero, "stealth") then return end
  buffs.give(hero, "stealth", 0)
  hero:show(nil)
end

---Whether a hero is in sight now, and was at the moment to which the command rewinds.
---@param hero tellus.Entity
---@return boolean
function stealth.in_sight(hero)
  return (hero.buffs.stealth or 0) <= tellus.seen_tick()
end

return stealth
