-- Robots make up the numbers. They walk and cast by the same rules as players, and are beatable:
-- they take a moment to react, aim a little wide, and hold their fire between casts.

local casting = require "casting"
local clock = require "clock"
local fighters = require "fighters"
local hits = require "hits"
local map = require "map"
local movement = require "movement"
local pickups = require "pickups"
local rays = require "rays"
local skills = require "skills"

local robots = {}

---The fighters that there should be. A world keeps its own figure, in `tellus.data.crowd`.
robots.CROWD = 5

local NAMES = { "Anvil", "Brass", "Cog", "Dynamo", "Ember", "Flint", "Gasket", "Hex" }
local TICKS_BETWEEN_THOUGHTS = 6
local REACTION_SECONDS = 0.5
local WOBBLE = 1.3 -- metres by which an aim may be wide
local DUELLING_RANGE = 10
local TOO_CLOSE = 3
local WOUNDED = 40
local DETOUR = 3 -- metres, for a pickup
local FAR = 40

---Adds or dismisses robots to make up the crowd. An arena with no players has none.
function robots.muster()
  local present, players = {}, 0
  for _, fighter in ipairs(tellus.all("fighter")) do
    if fighter.robot then present[#present + 1] = fighter else players = players + 1 end
  end
  local wanted = players > 0 and math.max(tellus.data.crowd - players, 0) or 0
  for number = #present + 1, wanted do
    fighters.enrol(NAMES[(number - 1) % #NAMES + 1])
  end
  for number = wanted + 1, #present do
    fighters.dismiss(present[number])
  end
end

---@param hero tellus.Entity
---@return tellus.Entity?
local function nearest_enemy(hero)
  local nearest
  for _, enemy in ipairs(hits.targets(hero.fighter, hero, FAR)) do
    if not nearest or hero:distance(enemy) < hero:distance(nearest) then nearest = enemy end
  end
  return nearest
end

---@param hero tellus.Entity
---@return tellus.Entity?
local function wanted_pickup(hero)
  for _, pickup in ipairs(tellus.nearest(hero, FAR, { kind = "pickup", limit = 8 })) do
    local needed = pickup.gift == "health" and hero.health <= WOUNDED
    local handy = hero:distance(pickup) <= DETOUR
    if (needed or handy) and pickups.is_of_use(hero, pickup) then return pickup end
  end
end

---@param hero tellus.Entity
---@param goal tellus.Place
---@return number? heading
local function way_to(hero, goal)
  local path = tellus.tiles.path(hero, goal, { radius = movement.BODY.radius, smooth = true })
  return path and path[1] and rays.aim(hero, path[1])
end

---Round the enemy, turning about now and then, and edging in or out.
---@param hero tellus.Entity
---@param enemy tellus.Entity
---@return number heading
local function way_round(hero, enemy)
  local mind = hero.data
  if math.random(6) == 1 then mind.clockwise = not mind.clockwise end
  local swerve = hero:distance(enemy) < TOO_CLOSE and 130 or 70
  return rays.aim(hero, enemy) + (mind.clockwise and swerve or -swerve)
end

---@param hero tellus.Entity
---@param distance number To the enemy.
---@return Skill
local function choose_skill(hero, distance)
  local function may(skill, odds)
    return casting.is_ready(hero, skill) and math.random(odds) == 1
  end
  if hero.health <= WOUNDED and may("stealth", 3) then return "stealth" end
  if distance < skills.BY_NAME.nova.radius and may("nova", 2) then return "nova" end
  return may("bolt", 3) and "bolt" or "shot"
end

---@param hero tellus.Entity
---@param enemy tellus.Entity
local function attack(hero, enemy)
  local distance = hero:distance(enemy)
  local skill = choose_skill(hero, distance)
  if not casting.is_ready(hero, skill) then return end
  local wide = math.deg(math.atan((2 * math.random() - 1) * WOBBLE, distance))
  casting.cast(hero, skill, rays.aim(hero, enemy) + wide)
  hero.data.fire_at = clock.after(skill == "stealth" and 3 or 0.8 + 0.6 * math.random())
end

---@param hero tellus.Entity
local function think(hero)
  local mind, enemy, pickup = hero.data, nearest_enemy(hero), wanted_pickup(hero)
  local duelling = enemy and hero:distance(enemy) <= DUELLING_RANGE
    and tellus.tiles.sight(hero, enemy)
  if duelling and not pickup then
    mind.heading = way_round(hero, enemy)
  else
    mind.heading = way_to(hero, pickup or enemy or map.CENTRE)
  end
  hero.facing = duelling and rays.aim(hero, enemy) or mind.heading or hero.facing

  if not duelling then
    mind.fire_at = math.max(mind.fire_at or 0, clock.after(REACTION_SECONDS))
  elseif clock.has_come(mind.fire_at) then
    attack(hero, enemy)
  end
end

function robots.play()
  for _, hero in ipairs(tellus.all("hero")) do
    if hero:exists() and hero.fighter.robot then -- another may just have killed it
      if (tellus.tick() + hero.fighter.id) % TICKS_BETWEEN_THOUGHTS == 0 then think(hero) end
      local heading = hero.data.heading
      if heading then
        movement.walk(hero, math.cos(math.rad(heading)), math.sin(math.rad(heading)))
      end
    end
  end
end

return robots
