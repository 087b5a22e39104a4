local items = tellus.items

local function build(type, x, y, direction, setup)
  local placement = setup or {}
  placement.type, placement.x, placement.y, placement.direction = type, x, y, direction
  return assert(items.build(placement))
end

local function fails(words, body, ...)
  local worked, message = pcall(body, ...)
  assert(not worked and message:find(words, 1, true), tostring(message))
end

tellus.test("ore is mined, smelted and stored", function(t)
  local drill = build("drill", 0, 20)
  build("belt", 0, 19)
  build("arm", 0, 18)
  local furnace = build("furnace", 0, 16)
  build("arm", 0, 15)
  local chest = build("chest", 0, 14)
  t.equal(drill.item, "ore")
  t.wait(3)
  t.equal(furnace.activity, "unfuelled")
  t.equal(furnace:insert("coal", 2), 2)
  t.wait(0.55)
  t.equal(furnace.activity, "working")
  t.near(furnace.progress, 0.5, 0.06)
  t.wait(10)
  t.equal(chest:contents(), { plate = 10 })
  t.equal({ items.made("plate"), items.used("ore"), items.used("coal") }, { 10, 10, 1 })
end)

tellus.test("a structure tells what it is, and is found again", function(t)
  local splitter = build("splitter", -3, 4, "east", { output = "left", item = "gear" })
  t.equal({ splitter.type, splitter.handler, splitter.plane }, { "splitter", "splitter", "main" })
  t.equal({ splitter.x, splitter.y, splitter.width, splitter.height }, { -3, 4, 1, 2 })
  t.equal({ splitter.direction, splitter.output, splitter.item }, { "east", "left", "gear" })
  t.equal({ splitter.input, splitter.recipe, splitter.exit }, {})
  t.equal({ splitter.entity.x, splitter.entity.y, splitter.entity.type }, { -2.5, 5, "splitter" })
  t.equal(tostring(splitter), "splitter at -3, 4")
  assert(items.at { x = -2.1, y = 5.9 } == splitter and items.find(splitter.entity) == splitter)
  assert(items.at { x = -2, y = 5 } == nil and items.at { x = 1e300, y = 0 } == nil)
  assert(items.at { x = -3, y = 4, plane = "cellar" } == nil)
  local exit = build("tunnel", -3, 4, nil, { exit = true, plane = "cellar" })
  t.equal({ exit.exit, exit.plane, #items.all(), #items.all("tunnel") }, { true, "cellar", 2, 1 })
end)

tellus.test("what cannot be done is refused with a reason", function(t)
  local splitter, assembler = build("splitter", 0, 0), build("assembler", 0, 1)
  t.equal({ items.build { type = "belt", x = 1, y = 0 } }, { nil, "the tile 1, 0 is occupied" })
  t.equal({ items.build { type = "drill", x = 2, y = 20 } }, { nil, "there is no ore here" })
  t.equal(select(2, items.build { type = "belt", x = 2 ^ 40, y = 0 }),
    "that is beyond the edge of the world")
  t.equal({ splitter:rotate("east") }, { nil, "the tile 0, 1 is occupied" })
  t.equal({ assembler:configure { recipe = "plate" } }, { nil, "assembler cannot make plate" })
  t.equal({ #items.all(), splitter:rotate("south"), splitter.direction }, { 2, true, "south" })
end)

tellus.test("edits hand over all that falls out", function(t)
  local assembler = build("assembler", 0, 0, nil, { recipe = "gear" })
  t.equal({ assembler:insert("plate", 5), assembler:insert("ore", 5) }, { 5, 0 })
  t.equal(assembler:configure { item = "ore" }, {})
  t.equal(assembler:configure { recipe = false }, { plate = 5 })
  local chest = build("chest", 5, 0)
  t.equal({ chest:insert("ore", math.maxinteger), chest:extract("ore", 3) }, { 20, 3 })
  t.equal(chest:remove(), { ore = 17 })
  assert(not chest:exists())
  fails("has been removed", chest.contents, chest)
end)

tellus.test("a refused command leaves the factory as it was", function(t)
  local ann = t.join("Ann")
  build("source", 0, 0, "east", { item = "ore" })
  local belt = build("belt", 1, 0, "east")
  t.wait(2)
  local before = belt:contents()
  t.equal({ t.send(ann, "wreck") }, { false, "Thought better of it." })
  t.equal({ belt:contents(), #items.all(), before.ore >= 8 }, { before, 2, true })
end)

tellus.test("mistakes are named", function()
  local chest = build("chest", 0, 0)
  fails("no type of structure 'blet' (did you mean 'belt'?)", build, "blet", 1, 1)
  fails("x must be a whole number", build, "belt", 0.5, 1)
  fails("direction must be north, east, south or west", build, "belt", 1, 1, "up")
  fails("has no option 'recepe'", chest.configure, chest, { recepe = "gear" })
  fails("there is no item 'cole'", chest.insert, chest, "cole", 1)
  fails("0 or more", chest.insert, chest, "coal", -1)
  fails("did you mean 'direction'", function() return chest.directon end)
  fails("cannot be assigned", function() chest.x = 4 end)
  fails("for handlers written in Lua", chest.produce, chest, "ore", 1)
  fails("there is no tellus.items.biuld", function() return items.biuld end)
  fails("top level", items.declare, {})
end)

tellus.test("the factory's entities are its own to change", function(t)
  local entity = build("chest", 0, 0).entity
  fails("only the factory moves or removes a chest", function() entity.x = 3 end)
  fails("only the factory moves or removes", entity.remove, entity)
  fails("only the factory moves or removes", entity.animate, entity, {})
  fails("only the factory writes chest.type", function() entity.type = "belt" end)
  fails("only the factory writes chest.contents", function() entity.contents.ore = 1 end)
  fails("only the factory spawns a belt", tellus.spawn, "belt", {})
  entity.data.label = "mine"
  local gate = build("gate", 1, 0).entity
  gate.passed = 7
  fails("only the factory writes gate.type", function() gate.type = "belt" end)
  t.equal({ entity.data.label, gate.passed }, { "mine", 7 })
end)

-- ---- Handlers in Lua

tellus.test("a handler chooses what it takes, and hears where from", function(t)
  local gate = build("gate", 0, 0, "east")
  build("belt", -1, 0, "east")
  build("source", -2, 0, "east", { item = "plate", right_item = "coal" })
  tellus.data.shut = true
  t.wait(2)
  t.equal(gate:contents(), {})
  tellus.data.shut = nil
  t.step()
  t.equal({ gate:contents(), gate.entity.last }, { { plate = 1 }, "plate belt -0.2 0.5" })
end)

tellus.test("arms fetch what it accepts, and take what it offers", function(t)
  local from, gate, to = build("chest", 0, 4), build("gate", 0, 2), build("chest", 0, 0)
  build("arm", 0, 3)
  build("arm", 0, 1)
  from:insert("ore", 4)
  from:insert("coal", 4)
  gate:insert("gear", 1)
  t.wait(3)
  t.equal({ from:contents(), gate:contents(), to:contents() },
    { { coal = 4 }, { gear = 1 }, { ore = 4 } })
  t.equal({ gate:extract("gear", 5), gate.entity.passed }, { 1, 0 })
end)

tellus.test("a question changes nothing", function(t)
  local gate = build("gate", 0, 0)
  t.equal({ gate:insert("ore", 2), gate:insert("coal", 1), tellus.data.calls }, { 2, 0 })
end)

tellus.test("one handler in Lua serves another", function(t)
  local from, to = build("chest", 0, 2), build("gate", 0, 0)
  build("crane", 0, 1)
  from:insert("plate", 9)
  from:insert("coal", 9)
  t.wait(3.9)
  t.equal({ from:contents(), to:contents() }, { { plate = 5, coal = 9 }, { plate = 4 } })
end)

tellus.test("a handler's failure is the failure of the rule that moved the items", function(t)
  local ann, gate = t.join("Ann"), build("gate", 0, 0)
  for order, words in pairs { fail = "the gate jammed", remove = "while items are moving",
    insert = "while one is changing hands" } do
    tellus.data.accept = order
    fails(words, gate.insert, gate, "ore", 5)
    t.equal({ gate:contents(), gate.entity.passed }, { {}, 0 })
  end
  tellus.data.accept = "refuse"
  t.equal({ t.send(ann, "feed") }, { false, "The gate is shut." })
  tellus.data.accept = nil
  t.equal({ t.send(ann, "feed") }, { true, 5 })
end)
