-- The cast request. A client guesses all that it can know: the cooldown, the tracer, the bolt's
-- flight and its own stealth. Who is hit is for the server alone.
tellus.shared()

local buffs = require "buffs"
local clock = require "clock"
local hits = require "hits" -- which is not shared
local rays = require "rays"
local skills = require "skills"
local stealth = require "stealth"

local casting = {}

---Each begins an attack, and gives how far it reaches.
---@type table<Skill, fun(hero: tellus.Entity, aim: number, damage: integer): number>
local attacks = {}

-- It goes through every hero up to the wall, so its tracer does not depend on whom it hits.
function attacks.shot(hero, aim, damage)
  local reach = rays.reach(hero, aim, skills.BY_NAME.shot.range)
  if not tellus.predicting() then hits.shot(hero, aim, reach, damage) end
  return reach
end

-- Its whole flight is one step, which costs no more bytes and cannot be guessed wrong.
function attacks.bolt(hero, aim, damage)
  local skill = skills.BY_NAME.bolt
  local reach = rays.reach(hero, aim, skill.range)
  local bolt = tellus.spawn("bolt", {
    owner = hero.owner,
    fighter = hero.fighter,
    damage = damage,
    x = hero.x,
    y = hero.y,
    facing = aim,
  })
  bolt:animate { xyz = rays.point(hero, aim, reach), duration = reach / skill.speed }
  return reach
end

function attacks.nova(hero, _, damage)
  if not tellus.predicting() then hits.nova(hero, damage) end
  return skills.BY_NAME.nova.radius
end

---@param hero tellus.Entity
---@param name Skill
---@return boolean
function casting.is_ready(hero, name)
  return clock.has_come(hero.ready[name])
end

---Casts a skill that is ready.
---@param hero tellus.Entity
---@param name Skill
---@param aim number
function casting.cast(hero, name, aim)
  local skill = skills.BY_NAME[name]
  hero.ready[name] = clock.after(skill.cooldown)
  if name == "stealth" then return stealth.begin(hero) end

  stealth.drop(hero)
  hero.facing = aim
  local reach = attacks[name](hero, aim, skill.damage * buffs.factor(hero, "damage"))
  tellus.emit("cast_result", {
    fighter = hero.fighter,
    skill = name,
    x = hero.x,
    y = hero.y,
    aim = aim,
    reach = reach,
  }, { to = "all" })
end

-- It names no origin, target or amount, so there is none to forge.
local request = {
  skill = tellus.enum(skills.NAMES),
  aim = tellus.angle { steps = skills.AIM_STEPS },
}

tellus.command("cast", request, function(player, args)
  local hero = player.avatar
  if not hero then return tellus.refuse("You are dead.") end
  if not casting.is_ready(hero, args.skill) then return tellus.refuse("Not ready yet.") end
  casting.cast(hero, args.skill, args.aim)
end, { predict = true, rewind = true, number = 0x0401 })

return casting
