local catalogue = require "catalogue"
local land = require "land"

local function each_tile(left, top, right, bottom, visit)
  for y = top, bottom do
    for x = left, right do visit { x = x, y = y } end
  end
end

tellus.test("clients are told of just the ore that drills find", function(t)
  local told = {}
  for _, field in ipairs(tellus.all("ore")) do
    t.equal(field:showing(), "always")
    local left, top = field.x - #field.rows[1] / 2, field.y - #field.rows / 2
    for down, row in ipairs(field.rows) do
      for across in row:gmatch("()[^.]") do
        t.equal(land.ore_at { x = left + across - 1, y = top + down - 1 }, field.ore)
        told[field.ore] = (told[field.ore] or 0) + 1
      end
    end
  end
  for name, item in pairs(catalogue.items) do
    t.equal(told[name], item.tile and #tellus.tiles.find(item.tile))
  end
end)

tellus.test("fields are richer further out", function()
  local tiles, fields = { 0, 0 }, { 0, 0 }
  for _, field in ipairs(tellus.all("ore")) do
    local ring = field:distance { x = 0, y = 0 } < 100 and 1 or 2
    tiles[ring] = tiles[ring] + #table.concat(field.rows):gsub("%.", "")
    fields[ring] = fields[ring] + 1
  end
  assert(fields[1] >= 8 and fields[2] >= 8)
  assert(tiles[2] / fields[2] > 1.5 * tiles[1] / fields[1])
end)

tellus.test("a newcomer has a bare yard to build in, with free iron beside it", function(t)
  each_tile(-12, 3, 6, 8, function(tile)
    t.equal(tellus.items.at(tile), nil)
    t.equal(land.ore_at(tile), tile.x <= -7 and "iron-ore" or nil)
  end)
end)

tellus.test("the starter factory fuels itself, and delivers half a plate a second", function(t)
  local store = tellus.all("hub")[1].store
  t.step()
  t.equal(tellus.items.all("stone-furnace")[1].activity, "working")
  t.wait(1800)
  local before = store["iron-plate"]
  t.wait(200)
  t.near(store["iron-plate"] - before, 100, 2)
  assert(tellus.items.all("iron-chest")[1]:contents().coal > 500)
end)
