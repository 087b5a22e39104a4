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

tellus.on("join", function(player)
  local name = player.name ~= "guest" and player.name or "Guest " .. player.id
  player:look_from(map.CENTRE)
  player.data.fighter = fighters.enrol(name, player)
  robots.muster()
end)

tellus.on("leave", function(player)
  fighters.dismiss(player.data.fighter)
  player.data.fighter = nil
  robots.muster()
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
    kills_to_win = fighters.KILLS_TO_WIN,
    pickup_seconds = pickups.SECONDS,
  }
end)
