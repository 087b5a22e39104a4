-- Arena: top-down combat, against other players and the game's own robots.
--
-- This file joins the others. Those that call tellus.shared() run on each client too, ahead of the
-- server; the rest, which judge hits and keep the score, never leave it.

require "protocol" -- first, since it has the game's settings
require "casting"
require "movement"

local bolts = require "bolts"
local buffs = require "buffs"
local fighters = require "fighters"
local map = require "map"
local pickups = require "pickups"
local robots = require "robots"
local skills = require "skills"

tellus.on("start", function()
  map.build()
  tellus.data.crowd = robots.CROWD
end)

---@param player tellus.Player
local function admit(player)
  -- A player's id is another in each scene.
  player.data.alias = player.data.alias or "Guest " .. player.id
  local name = player.name ~= "guest" and player.name or player.data.alias
  player:look_from(map.CENTRE)
  player.data.fighter = fighters.enrol(name, player)
  robots.muster()
end

---@param player tellus.Player
local function dismiss(player)
  fighters.dismiss(player.data.fighter)
  player.data.fighter = nil
  robots.muster()
end

tellus.on("join", admit)
tellus.on("leave", dismiss)

-- A player takes nothing into a match, or out of one.
tellus.on("arrive", admit)
tellus.on("depart", function(player)
  for _, bolt in ipairs(tellus.all("bolt")) do
    if bolt.owner == player then bolt:remove() end
  end
  dismiss(player)
end)

tellus.on("tick", function()
  robots.play()
  bolts.fly()
end)

-- What a page needs in order to draw, so that it keeps no copy of any number.
tellus.command("describe", {}, function()
  return {
    skills = skills.BY_NAME,
    buffs = buffs.BY_NAME,
    kills_to_win = fighters.kills_to_win(),
    pickup_seconds = pickups.SECONDS,
  }
end)
