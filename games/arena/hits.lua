-- Who is hit, and what that does. In a cast, heroes stand where its sender was drawing them; for
-- a robot or a bolt they stand where they are.

local buffs = require "buffs"
local fighters = require "fighters"
local rays = require "rays"
local skills = require "skills"
local stealth = require "stealth"

local hits = {}

local HERO_RADIUS = 0.55 -- a little more than is drawn

---The heroes whose bodies are within a radius, and whom a fighter could hurt.
---@param attacker tellus.Entity
---@param place tellus.Place
---@param radius number
---@return tellus.Entity[]
function hits.targets(attacker, place, radius)
  local targets = {}
  local near = tellus.nearby(place, radius + HERO_RADIUS, { kind = "hero", seen = true })
  for _, hero in ipairs(near) do
    if hero.fighter ~= attacker and stealth.in_sight(hero) and not buffs.has(hero, "shield") then
      targets[#targets + 1] = hero
    end
  end
  return targets
end

---@param attacker tellus.Entity
---@param hero tellus.Entity Removed, if this kills it.
---@param skill Skill
---@param amount integer
local function hurt(attacker, hero, skill, amount)
  hero.health = math.max(hero.health - amount, 0)
  tellus.emit("damage", {
    attacker = attacker,
    victim = hero.fighter,
    skill = skill,
    amount = amount,
    fatal = hero.health == 0,
  }, { to = "all" })
  if hero.health == 0 then fighters.kill(hero, attacker) end
end

---@param shooter tellus.Entity
---@param aim number
---@param reach number As far as the line of sight goes.
---@param damage integer
function hits.shot(shooter, aim, reach, damage)
  for _, hero in ipairs(hits.targets(shooter.fighter, shooter, reach)) do
    local along, aside = rays.measure(shooter, aim, tellus.seen(hero))
    if along >= 0 and aside <= HERO_RADIUS then hurt(shooter.fighter, hero, "shot", damage) end
  end
end

---Hurts those within a skill's radius whom no wall shelters.
---@param attacker tellus.Entity
---@param centre tellus.Place
---@param skill Skill
---@param damage integer
---@return tellus.Entity[] survivors
function hits.blast(attacker, centre, skill, damage)
  local survivors = {}
  for _, hero in ipairs(hits.targets(attacker, centre, skills.BY_NAME[skill].radius)) do
    if tellus.tiles.sight(centre, tellus.seen(hero)) then
      hurt(attacker, hero, skill, damage)
      if hero:exists() then survivors[#survivors + 1] = hero end
    end
  end
  return survivors
end

---@param caster tellus.Entity
---@param damage integer
function hits.nova(caster, damage)
  for _, hero in ipairs(hits.blast(caster.fighter, caster, "nova", damage)) do
    buffs.give(hero, "chill")
  end
end

return hits
