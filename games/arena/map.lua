-- The arena's floor. `#` is a wall, and `~` a pit that stops heroes but not their fire. Heroes
-- spawn on `S`, and GIFTS has the pickups.

local map = {}

local ROWS = {
  "#################################",
  "#..............###..............#",
  "#.S.......S....###....S.......S.#",
  "#...............................#",
  "#....###........>........###....#",
  "#....#.....................#....#",
  "#....#....##.........##....#....#",
  "#.........#...........#.........#",
  "#...............................#",
  "###.....~~.............~~.....###",
  "#...+...~~......*......~~...+...#",
  "###.....~~.............~~.....###",
  "#...............................#",
  "#.........#...........#.........#",
  "#....#....##.........##....#....#",
  "#....#.....................#....#",
  "#....###........>........###....#",
  "#...............................#",
  "#.S.......S....###....S.......S.#",
  "#..............###..............#",
  "#################################",
}

local GIFTS = { ["+"] = "health", [">"] = "haste", ["*"] = "power" }

map.CENTRE = { x = #ROWS[1] / 2, y = #ROWS / 2 }

function map.build()
  tellus.tiles.create(ROWS, { legend = { ["~"] = { solid = true } } })
  for tile, gift in pairs(GIFTS) do
    for _, place in ipairs(tellus.tiles.find(tile)) do
      tellus.spawn("pickup", { gift = gift, x = place.x, y = place.y })
    end
  end
end

---Read from the grid, which in a kept world may be older than this file.
---@return string[]
function map.rows()
  local layout, rows = tellus.tiles.layout(), {}
  for row = 1, layout.rows do
    local tiles = {}
    for column = 1, layout.columns do
      tiles[column] = tellus.tiles.get { x = column - 0.5, y = row - 0.5 }
    end
    rows[row] = table.concat(tiles)
  end
  return rows
end

return map
