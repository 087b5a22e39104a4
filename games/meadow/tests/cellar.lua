local NO_WAY = { false, "There is no way there." }

local function door_that_leads(way)
  for _, door in ipairs(tellus.all("door")) do
    if door.leads == way then return door end
  end
end

local function join_below(t, name)
  local player = t.join(name)
  assert(t.send(player, "enter", { door = door_that_leads("down") }))
  t.wait(2)
  t.equal(player.avatar.plane, "cellar")
  return player
end

local function walk_on_floor(t, hero, ticks)
  for _ = 1, ticks do
    t.step()
    assert(tellus.tiles.get(hero):find("[.>]"), "the hero is in a wall")
  end
end

tellus.test("a hero walks round the cellar's walls, and back up with its bag", function(t)
  local ann = join_below(t, "Ann")
  local hero = ann.avatar
  hero.bag = { apple = 2 }
  assert(t.send(ann, "walk", { x = 8.5, y = 1.5 }))
  walk_on_floor(t, hero, 60)
  t.equal({ hero.x, hero.y, hero.progress }, { 8.5, 1.5, 1 })
  t.equal({ t.send(ann, "walk", { x = 7.5, y = 1.5 }) }, NO_WAY)
  t.equal({ t.send(ann, "walk", { x = -20, y = 3 }) }, NO_WAY)
  assert(t.send(ann, "enter", { door = door_that_leads("up") }))
  t.wait(3)
  assert(hero:distance(door_that_leads("down")) < 1.3)
  t.equal(hero.bag, { apple = 2 })
end)

tellus.test("a wall stops a hero who is steered at it", function(t)
  local ann = join_below(t, "Ann")
  assert(t.send(ann, "steer", { dx = 1, dy = 0 }))
  t.wait(2)
  t.near(ann.avatar.x, 7 - 0.35, 0.02)
  t.equal(ann.avatar.progress, 1)
end)

tellus.test("a hero who is steered aslant at a wall slides along it", function(t)
  local ann = join_below(t, "Ann")
  ann.avatar.x, ann.avatar.y = 3.5, 5.5
  assert(t.send(ann, "steer", { dx = 1, dy = 1 }))
  walk_on_floor(t, ann.avatar, 40)
  t.near(ann.avatar:distance { x = 7 - 0.35, y = 7 - 0.35, plane = "cellar" }, 0, 0.03)
end)

tellus.test("no mix of walking and steering leads into a wall", function(t)
  local ann = join_below(t, "Ann")
  local floor = tellus.tiles.find(".", "cellar")
  for _ = 1, 60 do
    local tile = floor[math.random(#floor)]
    local x, y = tile.x + 0.9 * (math.random() - 0.5), tile.y + 0.9 * (math.random() - 0.5)
    assert(t.send(ann, "walk", { x = x, y = y }))
    walk_on_floor(t, ann.avatar, math.random(30))
    assert(t.send(ann, "steer", { dx = math.random(-1, 1), dy = math.random(-1, 1) }))
    walk_on_floor(t, ann.avatar, math.random(15))
  end
end)

tellus.test("nothing is heard or reached from another plane", function(t)
  local ann, bob, cy = join_below(t, "Ann"), join_below(t, "Bob"), t.join("Cy")
  assert(t.send(ann, "say", { text = "Below" }))
  t.equal({ #t.events(ann), #t.events(bob), #t.events(cy) }, { 1, 1, 0 })
  assert(t.send(cy, "say", { text = "Above" }))
  t.equal({ #t.events(ann), #t.events(bob), #t.events(cy) }, { 0, 0, 1 })
  t.equal({ t.send(ann, "open", { chest = tellus.all("chest")[1] }) }, NO_WAY)
  t.equal({ t.send(ann, "chop", { tree = tellus.all("tree")[1] }) }, NO_WAY)
  t.equal({ t.send(cy, "enter", { door = door_that_leads("up") }) }, NO_WAY)
end)
