-- Timed buffs. One runs out with no word from anyone, since the hero's field says when.
tellus.shared()

local clock = require "clock"

local buffs = {}

---@alias Buff "haste"|"power"|"chill"|"stealth"|"shield"

buffs.NAMES = { "haste", "power", "chill", "stealth", "shield" }

---`speed` and `damage` are factors.
buffs.BY_NAME = {
  haste = { seconds = 6, speed = 1.5 },
  power = { seconds = 8, damage = 2 },
  chill = { seconds = 1.5, speed = 0.6 },
  stealth = { seconds = 4, speed = 1.25 },
  shield = { seconds = 2 },
}

---@param hero tellus.Entity
---@param name Buff
---@return boolean
function buffs.has(hero, name)
  return not clock.has_come(hero.buffs[name])
end

---@param hero tellus.Entity
---@param name Buff
---@param seconds? number Its usual time, if left out. 0 ends it.
function buffs.give(hero, name, seconds)
  seconds = seconds or buffs.BY_NAME[name].seconds
  hero.buffs[name] = clock.after(seconds)
  local state = { fighter = hero.fighter, buff = name, seconds = seconds }
  tellus.emit("buff_state", state, { to = "all" })
end

---What all of a hero's buffs multiply something by.
---@param hero tellus.Entity
---@param what "speed"|"damage"
---@return number
function buffs.factor(hero, what)
  local factor = 1
  for name, ends in pairs(hero.buffs) do
    if not clock.has_come(ends) then factor = factor * (buffs.BY_NAME[name][what] or 1) end
  end
  return factor
end

return buffs
