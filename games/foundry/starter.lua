-- The factory that is running when a world is new. It shows a belt with a lane each of ore and
-- coal, furnaces that are fed from it, a filter, and a belt into the hub.

local starter = {}

local SUPPLY, PLATES = -3, -8 -- the rows of its two belts

---@param type string
---@param x integer
---@param y integer
---@param direction? string
---@return tellus.Structure
local function build(type, x, y, direction)
  return assert(tellus.items.build { type = type, x = x, y = y, direction = direction })
end

---@param x integer
local function build_smelter(x)
  build("inserter", x, SUPPLY - 1, "north")
  local furnace = build("stone-furnace", x, SUPPLY - 3)
  build("inserter", x, PLATES + 1, "north")
  furnace:insert("coal", 2) -- to be at work before the belt brings any
  furnace:insert("iron-ore", 4)
end

function starter.build()
  build("electric-mining-drill", -15, SUPPLY - 3, "south") -- on coal
  build("electric-mining-drill", -15, SUPPLY + 1, "north") -- on iron
  for x = -14, -4 do
    build("transport-belt", x, SUPPLY, "east")
  end
  build_smelter(-8)
  build_smelter(-5)

  -- The coal that the furnaces let pass is kept for the players.
  assert(build("inserter", -4, SUPPLY + 1, "south"):configure { item = "coal" })
  build("iron-chest", -4, SUPPLY + 2)

  for x = -8, -2 do
    build("transport-belt", x, PLATES, "east")
  end
  for y = PLATES, -3 do
    build("transport-belt", -1, y, "south")
  end
end

return starter
