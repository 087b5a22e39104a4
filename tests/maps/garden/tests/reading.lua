local map = require("garden").map

local function fails(t, words, call, ...)
  local ok, message = pcall(call, ...)
  t.equal({ ok, tostring(message):find(words, 1, true) and words or message }, { false, words })
end

local function ids_of(objects)
  local ids = {}
  for n, object in ipairs(objects) do ids[n] = object.id end
  return ids
end

tellus.test("a map is plain tables, in a fixed order", function(t)
  t.equal({ map.columns, map.rows, map.tile_width, map.orientation }, { 8, 6, 16, "orthogonal" })
  local names = {}
  for name in pairs(map.properties) do names[#names + 1] = name end
  t.equal(table.concat(names, " "), "answer boss music password poem rain sky walled")
  t.equal(math.type(map.properties.answer), "integer")
  assert(map:layer("Pots") == map.layers[5] and map:layer("Decor/Pots") == map.layers[5])
end)

tellus.test("a tile has its flips, and what its tileset says", function(t)
  local tile = map:tile("Ground", 5, 0)
  t.equal({ tile.gid, tile.id, tile.class, tile.properties }, { 1, 0, "", {} })
  t.equal({ tile.flip_x, tile.flip_y, tile.flip_diagonal }, { true, false, true })
  t.equal(map:tile(map.layers[1], 2, 2).animation[1], { id = 1, milliseconds = 100 })
  local gnome = map:tile(map:object(1).gid)
  t.equal({ gnome.tileset.name, gnome.properties.hat, gnome.objects[1].y }, { "plants", "red", 4 })
  for _, cell in ipairs { { 7, 5 }, { -1, 0 }, { 8, 0 }, { math.huge, -math.huge } } do
    t.equal(map:tile("Ground", cell[1], cell[2]), nil)
  end
end)

tellus.test("tiles are visited row by row", function(t)
  local count, water = 0, {}
  for column, row, tile in map:tiles("Ground") do
    t.equal(row * 8 + column, count)
    count = count + 1
    if tile.class == "water" then water[#water + 1] = map:place(column, row) end
  end
  t.equal(count, 47)
  t.equal(water, { { x = 1, y = 5, plane = "main" }, { x = 3, y = 5, plane = "main" } })
  t.equal({ map:cell { x = -4.1, y = 5 } }, { -1, 2 })
end)

tellus.test("objects are found by layer, class, name and id", function(t)
  t.equal(ids_of(map:objects()), { 1, 12, 2, 3, 4, 5, 6, 7, 8, 9 })
  t.equal(ids_of(map:objects { layer = "Decor" }), { 1, 12 })
  t.equal(ids_of(map:objects { layer = "Secrets", class = "gnome" }), { 2, 3 })
  t.equal(ids_of(map:objects { name = "Gnome" }), { 3 })
  assert(map:object(map.properties.boss) == map:object("Boss"))
  t.equal(map:object("nobody"), nil)
end)

tellus.test("an object spawns at its centre, with its properties as fields", function(t)
  local boss = map:spawn(map:object("Boss"))
  t.equal({ boss.kind, boss.x, boss.y, boss.health, boss.hat }, { "gnome", 9, 11, 9, "red" })
  t.equal(map:spawn(map:object(3), { hat = "green" }).hat, "green")
  fails(t, "maps/garden.tmx: object 5: there is no kind 'pond'", map.spawn, map, map:object(5))
  fails(t, "an object of a map's layer (got nil)", map.spawn, map, map:object("nobody"))
end)

tellus.test("layers, classes and solid things make the grid", function(t)
  local rows = {}
  for row = 0, 5 do
    rows[row + 1] = ""
    for column = 0, 7 do
      rows[row + 1] = rows[row + 1] .. tellus.tiles.get(map:place(column, row))
    end
  end
  t.equal(rows, { "WWWWWWWW", "....##.|", "..~~...|", ".oo.bb.|", "oooob...", ".oo....." })
  t.equal(tellus.tiles.sight(map:place(3, 1), map:place(6, 1)), false)
  t.equal(#tellus.tiles.path(map:place(3, 1), map:place(6, 1), { four_way = true }), 5)
end)

tellus.test("a mistake is named", function(t)
  fails(t, "maps/garden.tmx has no layer 'Wals' (did you mean 'Walls'?)", map.layer, map, "Wals")
  fails(t, "has no layer 'Wals'", map.grid, map, { layers = { Wals = "#" } })
  fails(t, "one character", map.grid, map, { classes = { water = "wet" } })
  fails(t, "is no tile layer", map.tile, map, "Secrets", 0, 0)
  fails(t, "with a colon", map.objects)
  fails(t, "belongs at the top level", tellus.maps.load, "maps/garden.tmx")
end)
