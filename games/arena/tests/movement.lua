local buffs = require "buffs"

local function alone_at(t, x, y)
  tellus.data.crowd = 0
  local ann = t.join("Ann")
  ann.avatar.x, ann.avatar.y = x, y
  return ann, ann.avatar
end

local function walk(t, player, ticks, dx, dy)
  for _ = 1, ticks do
    assert(t.send(player, "move", { dx = dx, dy = dy }))
  end
end

tellus.test("a hero walks six metres a second, and no faster on a diagonal", function(t)
  local ann, hero = alone_at(t, 2, 8.5)
  walk(t, ann, 30, 1, 0)
  t.near(hero.x, 8, 0.001)
  hero.x, hero.y = 12.5, 8
  walk(t, ann, 15, 1, 1)
  t.near(hero:distance { x = 12.5, y = 8 }, 2.98, 0.02)
end)

tellus.test("a move cannot be made longer", function(t)
  local ann, hero = alone_at(t, 2, 8.5)
  t.equal(pcall(t.send, ann, "move", { dx = 2 }), false)
  t.equal(hero.x, 2)
end)

tellus.test("a hero slides along a wall, and stops at a pit", function(t)
  local ann, hero = alone_at(t, 3, 1.5)
  walk(t, ann, 10, 1, -1)
  t.near(hero.y, 1.4, 0.011)
  t.near(hero.x, 4.4, 0.02)
  hero.x, hero.y = 6.5, 10.5
  walk(t, ann, 20, 1, 0)
  t.near(hero.x, 7.6, 0.011)
end)

tellus.test("haste is picked up by a move, and lasts exactly its ticks", function(t)
  local ann, hero = alone_at(t, 15.5, 4.5)
  walk(t, ann, 1, 1, 0)
  local state = { fighter = hero.fighter, buff = "haste", seconds = 6 }
  t.equal(t.events(ann)[2], { name = "buff_state", args = state })
  t.step(178)
  walk(t, ann, 1, 1, 0)
  t.near(hero.x, 16, 0.001)
  walk(t, ann, 1, 1, 0)
  t.near(hero.x, 16.2, 0.001)
end)

tellus.test("a pickup is left by one with no use for it, and comes back", function(t)
  local ann, hero = alone_at(t, 4.5, 10.5)
  walk(t, ann, 1, 1, 0)
  hero.health = 10
  walk(t, ann, 2, -1, 0)
  t.equal(hero.health, 60)
  t.wait(12)
  walk(t, ann, 1, 1, 0)
  t.equal(hero.health, 100)
end)

tellus.test("buffs to speed multiply", function(t)
  local ann, hero = alone_at(t, 2, 8.5)
  buffs.give(hero, "haste")
  buffs.give(hero, "chill")
  walk(t, ann, 10, 1, 0)
  t.near(hero.x, 3.8, 0.001)
end)

tellus.test("the grid is made from the map", function(t)
  local layout, middle = tellus.tiles.layout(), ""
  for column = 1, layout.columns do
    middle = middle .. tellus.tiles.get { x = column - 0.5, y = 10.5 }
  end
  t.equal({ layout.columns, layout.rows }, { 33, 21 })
  t.equal(middle, "#...+...~~......*......~~...+...#")
end)
