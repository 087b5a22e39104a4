local BELT, FAST_BELT, DRILL = "transport-belt", "fast-transport-belt", "electric-mining-drill"
local ASSEMBLER, GEAR = "assembling-machine-1", "iron-gear-wheel"

local function join_with(t, inventory)
  local player = t.join("Ann")
  player.avatar.inventory, player.avatar.x, player.avatar.y = inventory, 0, 4
  return player, player.avatar
end

local function build(t, player, type, x, y, more)
  local columns = { type = { type }, x = { x }, y = { y } }
  for name, value in pairs(more or {}) do columns[name] = { value } end
  return t.send(player, "build", columns)
end

local function at(x, y)
  return tellus.items.at { x = x, y = y }
end

local function refused(t, reason, ...)
  t.equal({ ... }, { false, reason })
end

tellus.test("a build that is refused says why, and costs nothing", function(t)
  local inventory = { [BELT] = 1, [DRILL] = 1, [ASSEMBLER] = 1 }
  local ann, hero = join_with(t, inventory)
  local before = #tellus.items.all()
  refused(t, "That is out of reach.", build(t, ann, BELT, 17, 4))
  refused(t, "The tile 1, 1 is occupied.", build(t, ann, BELT, 1, 1))
  refused(t, "You have no chest.", build(t, ann, "iron-chest", 3, 5))
  refused(t, "There is no ore here.", build(t, ann, DRILL, 3, 5, { item = "coal" }))
  local locked = "The recipe for splitter is not unlocked."
  refused(t, locked, build(t, ann, ASSEMBLER, 3, 5, { recipe = "splitter" }))
  refused(t, "There is nothing to build.", t.send(ann, "build", {}))
  local uneven = "The lists of a build must be equally long."
  refused(t, uneven, t.send(ann, "build", { type = { BELT }, x = { 3 } }))
  refused(t, uneven, t.send(ann, "build", { exit = { true } }))
  t.equal({ hero.inventory, #tellus.items.all() }, { inventory, before })
end)

tellus.test("reach is to the nearest point of a structure", function(t)
  local ann = join_with(t, { [DRILL] = 1, splitter = 1 })
  refused(t, "That is out of reach.", build(t, ann, DRILL, -20, 3))
  assert(build(t, ann, DRILL, -19, 3))
  refused(t, "That is out of reach.", build(t, ann, "splitter", 0, -14, { direction = "north" }))
  assert(build(t, ann, "splitter", 0, -14, { direction = "east" }))
  assert(t.send(ann, "remove", { x = -19, y = 3 }))
  ann.avatar.y = 30
  for _, command in ipairs { "remove", "rotate", "configure", "take" } do
    refused(t, "That is out of reach.", t.send(ann, command, { x = 0, y = -14 }))
    refused(t, "Nothing is built there.", t.send(ann, command, { x = 0, y = 30 }))
  end
end)

tellus.test("a batch builds what it can, and says why not the rest", function(t)
  local ann, hero = join_with(t, { [BELT] = 2, ["underground-belt"] = 1 })
  local _, result = assert(t.send(ann, "build", {
    type = { BELT, BELT, BELT, BELT, BELT, "underground-belt" },
    x = { 0, 0, 40, 1, 2, 3 },
    y = { 5, 5, 5, 5, 5, 5 },
    exit = { true, true, true, true, true, true },
  }))
  t.equal(result, { built = 3, skipped = {
    { index = 1, reason = "That is already built." },
    { index = 2, reason = "That is out of reach." },
    { index = 4, reason = "You have no belt." },
  } })
  t.equal({ hero.inventory, at(1, 5).type, at(3, 5).exit }, { {}, BELT, true })
end)

tellus.test("the largest batch can be answered, even if nearly all of it fails", function(t)
  local ann = join_with(t, { [BELT] = 1 })
  local columns = { type = { BELT }, x = { 0 }, y = { 5 } }
  for row = 2, 256 do
    columns.type[row], columns.x[row], columns.y[row] = "express-underground-belt", 1, 5
  end
  t.equal(#select(2, assert(t.send(ann, "build", columns))).skipped, 255)
end)

tellus.test("a belt on a belt turns it for nothing, or takes its place", function(t)
  local ann, hero = join_with(t, { [BELT] = 1, [FAST_BELT] = 1, coal = 1 })
  assert(build(t, ann, BELT, 3, 5, { direction = "east" }))
  assert(t.send(ann, "put", { x = 3, y = 5, item = "coal" }))
  assert(build(t, ann, BELT, 3, 5, { direction = "south" }))
  t.equal({ at(3, 5).direction, at(3, 5):contents() }, { "south", { coal = 1 } })
  assert(build(t, ann, FAST_BELT, 3, 5, { direction = "west" }))
  t.equal({ at(3, 5).type, at(3, 5).direction }, { FAST_BELT, "west" })
  t.equal(hero.inventory, { [BELT] = 1, coal = 1 })
end)

tellus.test("removing gives back a structure and all that it held, to one player", function(t)
  local ann, hero = join_with(t, { ["stone-furnace"] = 1, ["iron-ore"] = 7 })
  assert(build(t, ann, "stone-furnace", 3, 5))
  assert(t.send(ann, "put", { x = 3, y = 5, item = "iron-ore" }))
  local all = { ["stone-furnace"] = 1, ["iron-ore"] = 7 }
  t.equal({ t.send(ann, "remove", { x = 4, y = 6 }) }, { true, all })
  t.equal(hero.inventory, all)
  refused(t, "Nothing is built there.", t.send(t.join("Bob"), "remove", { x = 4, y = 6 }))
  refused(t, "The hub cannot be removed.", t.send(ann, "remove", { x = 0, y = 0 }))
end)

tellus.test("what has a direction rotates either way, if there is room", function(t)
  local ann = join_with(t, { splitter = 1, ["iron-chest"] = 1 })
  assert(build(t, ann, "splitter", 3, 5))
  assert(t.send(ann, "rotate", { x = 4, y = 5 }))
  t.equal(at(3, 6).direction, "east")
  assert(t.send(ann, "rotate", { x = 3, y = 6, back = true }))
  t.equal(at(4, 5).direction, "north")
  assert(build(t, ann, "iron-chest", 3, 6))
  refused(t, "The tile 3, 6 is occupied.", t.send(ann, "rotate", { x = 3, y = 5 }))
  refused(t, "The hub is the same from every side.", t.send(ann, "rotate", { x = 0, y = 0 }))
end)

tellus.test("another recipe hands back what the machine held", function(t)
  local ann, hero = join_with(t, { [ASSEMBLER] = 1, ["iron-plate"] = 5 })
  local function choose(recipe)
    return t.send(ann, "configure", { x = 3, y = 5, recipe = recipe })
  end
  assert(build(t, ann, ASSEMBLER, 3, 5, { recipe = GEAR }))
  assert(t.send(ann, "put", { x = 3, y = 5, item = "iron-plate" }))
  t.wait(3)
  refused(t, "The recipe for splitter is not unlocked.", choose("splitter"))
  refused(t, "The assembler cannot make iron plate.", choose("iron-plate"))
  t.equal({ choose(GEAR) }, { true, {} })
  assert(choose("none"))
  t.equal({ hero.inventory, at(3, 5).recipe }, { { [GEAR] = 2, ["iron-plate"] = 1 } })
end)

tellus.test("splitters and arms have filters, but a drill mines what it stands on", function(t)
  local ann = join_with(t, { splitter = 1, inserter = 1, [DRILL] = 1 })
  assert(build(t, ann, "splitter", 3, 5, { input = "right" }))
  t.equal(at(3, 5).input, "right")
  assert(t.send(ann, "configure", { x = 3, y = 5, item = "coal", output = "left" }))
  t.equal({ at(3, 5).item, at(3, 5).output }, { "coal", "left" })
  assert(at(3, 5).input ~= "right")

  assert(build(t, ann, "inserter", 3, 7, { item = "stone" }))
  t.equal(at(3, 7).item, "stone")
  assert(t.send(ann, "configure", { x = 3, y = 7 }))
  t.equal(at(3, 7).item, nil)

  assert(build(t, ann, DRILL, -10, 4, { item = "splitter" }))
  t.equal(at(-10, 4).item, "iron-ore")
  local reason = "The big drill has nothing to choose."
  refused(t, reason, t.send(ann, "configure", { x = -10, y = 4, item = "splitter" }))
end)
