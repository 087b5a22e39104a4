-- A bolt flies by the step that casting.lua gave it, and bursts at its end or on meeting a hero.

local hits = require "hits"

local bolts = {}

local RADIUS = 0.2

-- Pages draw the past, and a guessed bolt must meet the real one even if that burst at once.
local LINGER_SECONDS = 0.6

tellus.timer("fade", function(bolt) bolt:remove() end)

---@param bolt tellus.Entity
local function burst(bolt)
  if bolt.progress < 1 then bolt:animate { action = "burst" } end
  if bolt.fighter then hits.blast(bolt.fighter, bolt, "bolt", bolt.damage) end
  bolt.damage = 0
  bolt:after(LINGER_SECONDS, "fade")
end

function bolts.fly()
  for _, bolt in ipairs(tellus.all("bolt")) do
    if bolt.damage > 0 and (bolt.progress == 1 or hits.targets(bolt.fighter, bolt, RADIUS)[1]) then
      burst(bolt)
    end
  end
end

return bolts
