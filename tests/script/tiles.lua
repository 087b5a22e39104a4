-- Cases for tellus.tiles. test_script_tiles.c runs each as a command.

local checks = require "checks"
local equal, fails = checks.equal, checks.fails

local tiles = tellus.tiles
tellus.kind("hero", {})

local function case(name, body)
  tellus.command(name, {}, function()
    tiles.create({ ".#...", ".#.=.", "...=." }, { legend = { ["="] = { solid = true } } })
    body()
    print("passed")
  end)
end

local function at(x, y, plane)
  return { x = x, y = y, plane = plane }
end

local function spelt(places)
  local words = {}
  for i, place in ipairs(places) do
    words[i] = ("%g,%g"):format(place.x, place.y)
  end
  return table.concat(words, " ")
end

case("a_grid_is_made_read_and_removed", function()
  tiles.create("a.\r\n.a\r\n", { plane = "cave", x = -4, y = 10, size = 2 })
  local layout = tiles.layout("cave")
  equal(("%d %d %g %g %g"):format(layout.columns, layout.rows, layout.x, layout.y, layout.size),
    "2 2 -4 10 2")
  equal(spelt(tiles.find("a", "cave")), "-3,11 -1,13")
  equal(tiles.get(tiles.find("a", "cave")[2]), "a")
  equal(tiles.get(at(0, 10, "cave")), nil)
  tiles.set(at(-1, 10, "cave"), "#")
  equal(tiles.get(at(-2, 11.9, "cave")), "#")
  tiles.remove("cave")
  equal(tiles.layout("cave"), nil)
  equal(tiles.layout().columns, 5)
end)

case("bodies_slide", function()
  local hero = tellus.spawn("hero", at(0.5, 0.5))
  local x, y, blocked = tiles.slide(hero, 5, 1, { width = 0.5, height = 0.2 })
  equal(("%g %g %s"):format(x, y, blocked), "0.75 1.5 true")
  equal(tiles.slide(hero, 5, 0), 0.99)
  equal(select(3, tiles.slide(hero, 0, 2, { radius = 0.5 })), false)
end)

case("sight_follows_the_legend", function()
  equal(tiles.sight(at(0.5, 0.5), at(2.5, 0.5)), false)
  equal(tiles.sight(at(2.5, 1.5), at(4.5, 1.5)), true)
  fails('"cave" has no tile grid', tiles.sight, at(2.5, 1.5), at(4.5, 1.5, "cave"))
  tiles.create(".", { plane = "cave" })
  equal(tiles.sight(at(2.5, 1.5), at(4.5, 1.5, "cave")), false)
  tiles.remove("cave")
  tiles.create({ ".#." }, { legend = { ["#"] = {} } })
  equal(tiles.sight(at(0.5, 0.5), at(2.5, 0.5)), true)
end)

case("paths_go_round", function()
  local from, to = at(0.5, 0.5), at(4.5, 2.25)
  equal(#tiles.path(from, to), 10)
  equal(spelt(tiles.path(from, to, { smooth = true, radius = 0.5 })),
    "0.5,2.5 2.5,2.5 2.5,0.5 4.5,0.5 4.5,2.25")
  equal(select(2, tiles.path(from, to, { limit = 5 })), "too far")
  equal(select(2, tiles.path(from, to, { radius = 0.6 })), "unreachable")
  fails('"cave" has no tile grid', tiles.path, from, at(0, 0, "cave"))
  tiles.create(".", { plane = "cave" })
  equal(select(2, tiles.path(from, at(0, 0, "cave"))), "unreachable")
  tiles.remove("cave")
  tiles.create({ ".~.", "..." }, { legend = { ["~"] = { cost = 4 } } })
  equal(spelt(tiles.path(from, at(2.5, 0.5))), "1.5,1.5 2.5,0.5")
  equal(#tiles.path(from, at(2.5, 0.5), { four_way = true }), 4)
end)

case("mistakes_are_named", function()
  local here = at(0.5, 0.5)
  fails("line 2 has 1 tiles, but the first has 2", tiles.create, { "..", "." })
  fails("row 1 has a line break", tiles.create, { ".\n." })
  fails("a row must be a string", tiles.create, { ".", 1 })
  fails("the rows must be", tiles.create)
  fails("size must be above 0", tiles.create, ".", { size = 0 })
  fails("one character", tiles.create, ".", { legend = { wall = {} } })
  fails("no option 'soild'", tiles.create, ".", { legend = { x = { soild = true } } })
  fails("solid must be a boolean", tiles.create, ".", { legend = { x = { solid = 1 } } })
  fails("cost of 'x' must be 1 to 255", tiles.create, ".", { legend = { x = { cost = 256 } } })
  fails("one character", tiles.set, here, "")
  fails("off the tile grid", tiles.set, at(9, 9), "#")
  fails("dy must be a number", tiles.slide, here, 1)
  fails("either a radius", tiles.slide, here, 1, 1, { radius = 1, width = 1 })
  fails("no option 'smoth'", tiles.path, here, here, { smoth = true })
  fails('"void" has no tile grid', tiles.get, at(0, 0, "void"))
  fails('"void" has no tile grid', tiles.find, ".", "void")
  fails("did you mean 'sight'", function() return tiles.sigth end)
  equal(tiles.layout().columns, 5)
end)

case("a_misspelt_plane_gets_a_suggestion", function()
  local words = [[the plane "mian" has no tile grid (did you mean 'main'?)]]
  fails(words, tiles.get, at(0, 0, "mian"))
  fails(words, tiles.path, at(0, 0), at(0, 0, "mian"))
  fails(words, tiles.find, "#", "mian")
  fails(words, tiles.remove, "mian")
end)
