-- The arena's floor, which Tiled edits. A wall stops everything, and a pit stops heroes but not
-- their fire. In the grid, `S` is where heroes spawn.

local map = {}

local GRID = {
  classes = { wall = "#", pit = "~", spawn = "S", health = "+", haste = ">", power = "*" },
  legend = { ["~"] = { solid = true } },
}

---Also runs when the map has been edited under a world that exists.
---@param level tellus.Map
local function build(level)
  level:grid(GRID)
  for _, pickup in ipairs(tellus.all("pickup")) do
    pickup:remove()
  end
  for _, object in ipairs(level:objects { layer = "Pickups" }) do
    level:spawn(object, { gift = object.class }, "pickup")
  end
end

local level = tellus.maps.load("maps/arena.tmj", {
  show = { "Floor", "Shadows", "Walls", "Spawns" },
  changed = build,
})

map.CENTRE = { x = level.columns / 2, y = level.rows / 2 }

function map.build()
  build(level)
end

return map
