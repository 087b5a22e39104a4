-- Cases for the API as a handler sees it. test_script_rules.c runs each as a command.

local checks = require "checks"
local equal, fails, get, set = checks.equal, checks.fails, checks.get, checks.set

tellus.game { view_radius = 40 }

tellus.kind("hero", {
  alive = tellus.bool { default = true },
  hp = tellus.int(0, 100, { default = 50 }),
  mass = tellus.fixed(0, 10, { step = 0.5 }),
  aim = tellus.angle { steps = 4 },
  mood = tellus.enum { "calm", "cross" },
  name = tellus.string(8),
  home = tellus.entity("tree"),
  log = tellus.list(tellus.int(0, 99), 5),
  friends = tellus.list(tellus.entity(), 3),
  bag = tellus.map(tellus.enum { "wood", "stone", "gold" }, tellus.int(0, 99), 2),
  notes = tellus.map(tellus.string(8), tellus.bool(), 4),
  slots = tellus.map(tellus.int(-9, 9), tellus.entity(), 4),
})
tellus.kind("tree", {})
tellus.event("hit", { amount = tellus.int(0, 9) })

local function case(name, body)
  tellus.command(name, {}, function(player)
    for _, entity in ipairs(tellus.all()) do
      entity:remove()
    end
    body(tellus.spawn("hero"), player)
    print("passed")
  end)
end

local function listed(list, ...)
  equal(#list, select("#", ...))
  for position, item in ipairs { ... } do
    equal(list[position], item)
  end
end

local function written(map)
  local parts = {}
  for key, item in pairs(map) do
    parts[#parts + 1] = ("%s=%s"):format(key, item)
  end
  return table.concat(parts, " ")
end

case("fields_start_at_their_defaults", function(hero)
  listed({ hero.alive, hero.hp, hero.mass, hero.aim }, true, 50, 0.0, 0.0)
  listed({ hero.mood, hero.name, #hero.log, #hero.bag }, "calm", "", 0, 0)
  listed({ hero.x, hero.y, hero.z, hero.facing, hero.plane }, 0.0, 0.0, 0.0, 0.0, "main")
  equal(hero.home, nil)
  equal(hero.owner, nil)
  equal(hero.kind, "hero")
end)

case("fields_are_stored_at_their_precision", function(hero)
  hero.alive, hero.hp, hero.mass, hero.aim = false, 7.0, 1.3, -100
  hero.mood, hero.name = "cross", "Åsa"
  hero.x, hero.y, hero.z, hero.facing, hero.plane = 1.504, -2, 3, 450, "cave"
  listed({ hero.alive, hero.hp, hero.mass, hero.aim }, false, 7, 1.5, 270.0)
  listed({ hero.mood, hero.name }, "cross", "Åsa")
  listed({ hero.x, hero.y, hero.z, hero.facing, hero.plane }, 1.5, -2.0, 3.0, 90.0, "cave")
end)

case("bad_writes_are_named_and_change_nothing", function(hero)
  fails("hero has no field 'hitpoints'", set, hero, "hitpoints", 1)
  fails("hero has no field 'hitpoints'", get, hero, "hitpoints")
  fails("hero.hp: 101 is outside 0 to 100", set, hero, "hp", 101)
  fails("hero.hp: NaN", set, hero, "hp", 0 / 0)
  fails("hero.hp must be a number (got string)", set, hero, "hp", "5")
  fails("hero.hp must be a number (got nil)", set, hero, "hp", nil)
  fails("hero.name must be a string (got number)", set, hero, "name", 5)
  fails("hero.name: 9 bytes", set, hero, "name", "123456789")
  fails("hero.name: the string is not UTF-8", set, hero, "name", "\255")
  fails('hero.mood: "sad"', set, hero, "mood", "sad")
  fails('hero.home: expected kind "tree"', set, hero, "home", hero)
  fails("hero.home must be an entity (got number)", set, hero, "home", hero.id)
  fails("x must be a number (got NaN)", set, hero, "x", 0 / 0)
  fails("outside the world's extent", set, hero, "y", 1e9)
  fails("owner must be a player (got entity)", set, hero, "owner", hero)
  fails("hero.id cannot be changed", set, hero, "id", 4)
  fails("hero.remove cannot be changed", set, hero, "remove", 4)
  fails("the self of entity:remove()", hero.remove)
  listed({ hero.hp, hero.name, hero.y }, 50, "", 0.0)
end)

case("spawn_takes_fields_and_a_pose", function(first, player)
  local hero = tellus.spawn("hero", {
    x = 1, y = 2, z = 3, facing = 180, plane = "cave", owner = player,
    alive = false, log = { 3, 4 }, bag = { gold = 2 }, friends = { first },
  })
  listed({ hero.x, hero.y, hero.z, hero.facing, hero.plane }, 1.0, 2.0, 3.0, 180.0, "cave")
  listed({ hero.owner, hero.alive, hero.hp, hero.bag.gold }, player, false, 50, 2)
  listed(hero.log, 3, 4)
  listed(hero.friends, first)
  hero.owner = nil
  equal(hero.owner, nil)
end)

case("a_failed_spawn_leaves_nothing", function(hero)
  fails("there is no kind 'heor'", tellus.spawn, "heor")
  fails("hero has no field 'hpp'", tellus.spawn, "hero", { hpp = 1 })
  fails("hero.hp: 500 is outside", tellus.spawn, "hero", { hp = 500 })
  fails("hero.name must be a string", tellus.spawn, "hero", { name = {} })
  fails("outside the world's extent", tellus.spawn, "hero", { x = math.huge })
  listed(tellus.all(), hero)
end)

case("an_entity_is_one_object", function(hero)
  local other = tellus.spawn("hero", { friends = { hero } })
  equal(({ [hero] = "found" })[other.friends[1]], "found")
  assert(hero ~= other and hero.id ~= other.id)
  equal(tostring(hero), "hero " .. hero.id)
end)

case("a_list_with_a_removed_entity_can_be_written_back", function(hero)
  local tree, other = tellus.spawn("tree"), tellus.spawn("hero")
  hero.friends, hero.slots = { tree, hero }, { tree, hero }
  local before = { table.unpack(hero.friends) }
  tree:remove()
  other.friends, other.slots = hero.friends, hero.slots
  listed(other.friends, false, hero)
  listed({ #other.slots, other.slots[2] }, 1, hero)
  table.sort(hero.friends, function(a, b) return a and not b end)
  listed(hero.friends, hero, false)
  hero.friends = before
  listed(hero.friends, false, hero)
  equal(tellus.spawn("hero", { friends = before }).friends[1], false)
  fails("this tree has been removed", table.insert, hero.friends, tree)
end)

case("a_removed_entity_reads_as_nothing", function(hero)
  local tree = tellus.spawn("tree")
  hero.home, hero.friends, hero.slots = tree, { tree, hero }, { tree }
  equal(hero.home, tree)
  tree:remove()
  listed({ tree:exists(), hero:exists(), tree.kind }, false, true, "tree")
  equal(hero.home, nil)
  listed(hero.friends, false, hero)
  equal(hero.slots[1], false)
  hero.slots = hero.slots
  equal(#hero.slots, 0)
  fails("this tree has been removed", get, tree, "x")
  fails("this tree has been removed", set, hero, "home", tree)
  fails("this tree has been removed", tree.remove, tree)
  local log, bag = hero.log, hero.bag
  hero:remove()
  fails("this hero has been removed", table.insert, log, 1)
  fails("this hero has been removed", set, bag, "wood", 1)
end)

case("lists_are_edited_in_place", function(hero)
  table.insert(hero.log, 30)
  table.insert(hero.log, 1, 10)
  hero.log[#hero.log + 1] = 20
  hero.log[1] = 40
  listed(hero.log, 40, 30, 20)
  equal(written(hero.log), "1=40 2=30 3=20")
  table.sort(hero.log)
  equal(table.concat(hero.log, ","), "20,30,40")
  table.sort(hero.log, function(a, b) return a > b end)
  listed({ table.unpack(hero.log) }, 40, 30, 20)
  equal(table.remove(hero.log, 1), 40)
  equal(table.remove(hero.log), 20)
  hero.log[1] = nil
  equal(table.remove(hero.log), nil)
  listed(hero.log)
end)

case("a_bad_edit_of_a_list_changes_nothing", function(hero)
  hero.log = { 1, 2, 3 }
  fails("hero.log: 100 is outside", table.insert, hero.log, 1, 100)
  fails("an item of hero.log must be a number (got nil)", table.insert, hero.log, nil)
  fails("has 3 items, so position 5 is out of range", set, hero.log, 5, 1)
  fails("position 0 is out of range", table.remove, hero.log, 0)
  fails("hero.log cannot have a gap", set, hero.log, 2, nil)
  fails("'first' is no position", get, hero.log, "first")
  fails("keys must be 1, 2, 3", set, hero, "log", { 1, [3] = 2 })
  fails("hero.log holds at most 5 items", set, hero, "log", { 1, 2, 3, 4, 5, 6 })
  fails("hero.log must be a table", set, hero, "log", 1)
  listed(hero.log, 1, 2, 3)
  hero.log = { 1, 2, 3, 4, 5 }
  fails("more than its limit of 5", table.insert, hero.log, 1, 9)
  listed(hero.log, 1, 2, 3, 4, 5)
end)

case("a_list_field_behaves_as_a_table_does", function(hero)
  local model = {}
  for _ = 1, 500 do
    local item = math.random(0, 99)
    if #model == 5 or (#model > 0 and math.random(2) == 1) then
      local position = math.random(#model + 1)
      equal(table.remove(hero.log, position), (table.remove(model, position)))
    else
      local position = math.random(#model + 1)
      table.insert(model, position, item)
      table.insert(hero.log, position, item)
    end
    listed(hero.log, table.unpack(model))
  end
end)

case("maps_are_edited_in_place", function(hero)
  hero.bag.gold = 3
  hero.bag.wood = (hero.bag.wood or 0) + 1
  equal(written(hero.bag), "wood=1 gold=3")
  fails("more than its limit of 2", set, hero.bag, "stone", 1)
  fails("hero.bag has no key 'wod'", get, hero.bag, "wod")
  fails("a key of hero.slots must be a number (got string)", set, hero.slots, "1", hero)
  fails("hero.bag is a map, not a list", table.insert, hero.bag, 1)
  hero.bag.wood = nil
  equal(written(hero.bag), "gold=3")
  hero.notes = { b = false, a = true, c = true }
  equal(written(hero.notes), "a=true b=false c=true")
  hero.slots[-2] = hero
  equal(written(hero.slots), "-2=" .. tostring(hero))
end)

case("a_map_may_change_during_a_loop", function(hero)
  hero.notes = { a = true, b = true, c = true }
  local seen = ""
  for key in pairs(hero.notes) do
    seen = seen .. key
    hero.notes[key], hero.notes.b = nil, nil
  end
  equal(seen, "ac")
  equal(#hero.notes, 0)
end)

case("assigning_a_collection_copies_it", function(hero)
  hero.log = { 1, 2 }
  local twin = tellus.spawn("hero", { log = hero.log })
  hero.log[1] = 9
  hero.log = hero.log
  listed(twin.log, 1, 2)
  listed(hero.log, 9, 2)
end)

case("queries", function(hero)
  local far = tellus.spawn("tree", { x = 3, y = 4 })
  local near = tellus.spawn("tree", { x = -1 })
  local other = tellus.spawn("hero", { y = 2 })
  local below = tellus.spawn("tree", { plane = "cave" })
  listed({ hero:distance(far), hero:distance { x = 0, y = 2 } }, 5.0, 2.0)
  equal(hero:distance(below), math.huge)
  listed(tellus.all("tree"), far, near, below)
  listed(tellus.nearby(hero, 5), far, near, other)
  listed(tellus.nearby({ x = 0, y = 0 }, 4.9, { kind = "hero" }), hero, other)
  listed(tellus.nearby({ x = 0, y = 0, plane = "cave" }, 9), below)
  listed(tellus.nearest(hero, math.huge), near)
  listed(tellus.nearest(hero, 9, { kind = "tree", limit = 5 }), near, far)
  listed(tellus.nearest(hero, 0.5))
  listed(tellus.in_box(far, { x = 0, y = 1 }), far, other)
  fails("tellus.nearby has no option 'knd'", tellus.nearby, hero, 1, { knd = "tree" })
  fails("a place needs both x and y", tellus.nearby, { x = 1 }, 1)
  fails("a radius is 0 or more", tellus.nearby, hero, -1)
  fails("on one plane", tellus.in_box, hero, below)
  fails("kind must be a string (got nil)", tellus.all, nil)
end)

case("players", function(hero, player)
  listed({ player.name, player.id, player.view_radius }, "Ann", 1, 40.0)
  equal(player.avatar, nil)
  player.avatar, player.view_radius = hero, 12
  listed({ player.avatar, player.view_radius }, hero, 12.0)
  player.avatar = nil
  equal(player.avatar, nil)
  fails("a radius is 0 or more", set, player, "view_radius", -1)
  fails("a player has no field 'avtar'", get, player, "avtar")
  fails("'name' cannot be set", set, player, "name", "Bob")
  fails("avatar must be an entity (got player)", set, player, "avatar", player)
end)

-- That events arrive is tested with a real client, in tests/web.
case("a_bad_event_is_named", function(_, player)
  fails("there is no event 'hti'", tellus.emit, "hti", {}, { to = player })
  fails("hit has no field 'amont'", tellus.emit, "hit", { amont = 1 }, { to = player })
  fails("hit.amount: 10 is outside", tellus.emit, "hit", { amount = 10 }, { to = "all" })
  fails("needs one audience", tellus.emit, "hit", {})
  fails("needs one audience", tellus.emit, "hit", {}, { to = nil })
  fails("must be a player (got string)", tellus.emit, "hit", {}, { to = "everyone" })
end)

case("random_numbers_fill_their_range", function()
  local seen = {}
  for _ = 1, 200 do
    local fraction = math.random()
    assert(fraction >= 0 and fraction < 1)
    seen[math.random(-1, 1)], seen[10 * math.random(2)] = true, true
  end
  local drawn = {}
  for number in pairs(seen) do
    table.insert(drawn, number)
  end
  table.sort(drawn)
  listed(drawn, -1, 0, 1, 10, 20)
  equal(math.type(math.random(math.mininteger, math.maxinteger)), "integer")
  fails("interval is empty", math.random, 0)
end)

case("nothing_reaches_outside_the_world", function(hero, player)
  local absent = "io os package debug dofile load loadfile collectgarbage coroutine warn"
  for name in absent:gmatch("%a+") do
    equal(_G[name], nil)
  end
  equal(string.dump, nil)
  equal(math.randomseed, nil)
  fails("__gc and __mode", setmetatable, {}, { __gc = print })
  fails("__gc and __mode", setmetatable, {}, { __mode = "k" })
  equal(setmetatable({}, { __index = { found = 1 } }).found, 1)
  for _, object in ipairs { hero, player, hero.log, hero.bag } do
    equal(type(getmetatable(object)), "string")
  end
end)
