-- Fighters, players and robots alike: their lives, and the score.

local buffs = require "buffs"
local matches = require "matches"
local stealth = require "stealth"

local fighters = {}

fighters.KILLS_TO_WIN = 15
fighters.RESPAWN_SECONDS = 2

local COLORS = 8
local MOST_DEATHS = 999
local FAR = 40

---The spawning place that is farthest from any hero who is not hidden.
---@return tellus.Point
local function safest_place()
  local best, most_room = nil, -1
  for _, place in ipairs(tellus.tiles.find("S")) do
    local room = FAR
    for _, hero in ipairs(tellus.all("hero")) do
      if stealth.in_sight(hero) then room = math.min(room, hero:distance(place)) end
    end
    if room > most_room then best, most_room = place, room end
  end
  return best
end

---@param fighter tellus.Entity
local function spawn_hero(fighter)
  local place, player = safest_place(), fighter.owner
  local hero = tellus.spawn("hero", { fighter = fighter, owner = player, x = place.x, y = place.y })
  fighter.data.hero = hero
  if player then player.avatar = hero end
  buffs.give(hero, "shield")
end

tellus.timer("respawn", spawn_hero)

---@return integer
local function rarest_color()
  local uses, rarest = {}, 0
  for _, fighter in ipairs(tellus.all("fighter")) do
    uses[fighter.color] = (uses[fighter.color] or 0) + 1
  end
  for color = 1, COLORS - 1 do
    if (uses[color] or 0) < (uses[rarest] or 0) then rarest = color end
  end
  return rarest
end

---@param name string
---@param player? tellus.Player None for a robot.
---@return tellus.Entity
function fighters.enrol(name, player)
  local fighter = tellus.spawn("fighter", {
    name = name,
    color = rarest_color(),
    robot = not player,
    owner = player,
  })
  spawn_hero(fighter)
  return fighter
end

---@param fighter tellus.Entity
function fighters.dismiss(fighter)
  if fighter.data.hero then fighter.data.hero:remove() end
  fighter:remove()
end

---@return integer
function fighters.kills_to_win()
  return matches.is_here() and matches.KILLS_TO_WIN or fighters.KILLS_TO_WIN
end

---@param winner tellus.Entity
local function end_round(winner)
  tellus.emit("round_won", { fighter = winner }, { to = "all" })
  if matches.is_here() then return matches.finish() end
  for _, fighter in ipairs(tellus.all("fighter")) do
    fighter.kills, fighter.deaths = 0, 0
  end
end

---@param hero tellus.Entity
---@param killer tellus.Entity A fighter.
function fighters.kill(hero, killer)
  local victim = hero.fighter
  hero:remove()
  victim:after(fighters.RESPAWN_SECONDS, "respawn")
  if matches.is_over() then return end
  victim.deaths = math.min(victim.deaths + 1, MOST_DEATHS)
  killer.kills = killer.kills + 1
  if killer.kills >= fighters.kills_to_win() then end_round(killer) end
end

return fighters
