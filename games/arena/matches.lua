-- Matches: scenes that players create and join by name, each a small arena of its own. One ends
-- when it is won, and its players go back to the open arena, which is the main scene.

local map = require "map"

local matches = {}

matches.KILLS_TO_WIN = 5

local CAPACITY = 4
local CLOSING_SECONDS = 4 -- in which to look at the score
local EMPTY_SECONDS = 10

tellus.scene_type("match", {
  public = true,
  capacity = CAPACITY,
  close_after = EMPTY_SECONDS,
  start = function()
    map.build()
    tellus.data.crowd = CAPACITY -- robots keep the empty seats warm
  end,
})

---@return boolean
function matches.is_here()
  return tellus.scene().type == "match"
end

---@return boolean
function matches.is_over()
  return tellus.data.over == true
end

tellus.timer("close_match", function()
  tellus.close_scene()
end)

function matches.finish()
  tellus.data.over = true
  tellus.after(CLOSING_SECONDS, "close_match")
end

return matches
