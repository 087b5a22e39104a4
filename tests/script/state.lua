-- Cases for data and timers as a handler sees them. test_script_state.c runs each as a command.

local checks = require "checks"
local equal, fails, set = checks.equal, checks.fails, checks.set

tellus.kind("hero", {
  log = tellus.list(tellus.int(0, 99), 5),
  bag = tellus.map(tellus.string(8), tellus.int(0, 9), 4),
  mood = tellus.enum { "calm", "cross" },
})
tellus.kind("disk", { data = tellus.int(0, 9), after = tellus.bool() })
tellus.timer("ring", function() end)

local function case(name, body)
  tellus.command(name, {}, function(player)
    body(tellus.spawn("hero"), player)
    print("passed")
  end)
end

tellus.on("start", function()
  tellus.data.deck = { { n = 2 }, { n = 1 } }
  table.sort(tellus.data.deck, function(a, b) return a.n < b.n end)
  equal(table.remove(tellus.data.deck).n, 2)
  tellus.data.deck = nil
end)

case("a_view_can_be_a_key", function(hero)
  hero.data.list = { {}, {} }
  local seen = { [hero.data.list[1]] = true }
  equal(seen[hero.data.list[1]], true)
  equal(seen[hero.data.list[2]], nil)
end)

case("an_insert_that_is_refused_moves_nothing", function(hero)
  hero.data.list, hero.log = { 1, 2, 3 }, { 1, 2, 3 }
  fails("NaN", table.insert, hero.data.list, 1, 0 / 0)
  fails("outside", table.insert, hero.log, 1, 100)
  equal(table.concat(hero.data.list) .. table.concat(hero.log), "123123")
end)

case("a_line_may_begin_with_a_bracket_after_a_power", function(hero)
  local size = #"abc" + 2 ^ 2
  (hero.data).size = size
  equal(hero.data.size, 7.0)
end)

case("values_come_back_as_they_went_in", function(hero, player)
  for _, data in ipairs { hero.data, player.data, tellus.data } do
    for _, value in ipairs { 1, 1.0, math.maxinteger, math.huge, "a\0\255", true, false, hero } do
      data.key = value
      equal(data.key, value)
    end
    data.key = nil
    equal(data.key, nil)
  end
end)

case("views_are_live_and_assignment_copies", function(hero)
  local source = { wolf = 1 }
  hero.data.quests = source
  local quests = hero.data.quests
  quests.wolf = 2
  equal(source.wolf, 1)
  quests.wolf = 1
  hero.data.quests = hero.data.quests or {}
  hero.data.old = quests
  hero.data.quests.wolf = 3
  equal(quests.wolf, 3)
  equal(hero.data.old.wolf, 1)
  equal(quests, hero.data.quests)
  equal(quests == hero.data.old, false)
  equal(tostring(quests), "hero.data.quests")
  hero.data.quests = { inner = quests, all = hero.data }
  equal(hero.data.quests.inner.wolf + hero.data.quests.all.quests.wolf, 6)
end)

case("all_data_is_set_at_once", function(hero, player)
  hero.data.old, player.data.old = 1, 1
  hero.data, player.data = { new = 2 }, nil
  equal(hero.data.old or player.data.old, nil)
  equal(tellus.spawn("hero", { data = hero.data }).data.new, 2)
  fails("hero.data: expected a table", set, hero, "data", 5)
  fails("hero.data.f: a function", tellus.spawn, "hero", { data = { f = print } })
  equal(tellus.spawn("hero").id, hero.id + 2)
end)

case("data_and_fields_swap_as_tables_do", function(a, player)
  local b = tellus.spawn("hero", { log = { 3 }, bag = { gem = 2 }, data = { t = { n = 2 } } })
  a.log, a.bag, a.data = { 1, 2 }, { ore = 1 }, { t = { n = 1 } }
  a.data, b.data = b.data, a.data
  equal(a.data.t.n .. b.data.t.n, "21")
  a.data.t, b.data.t = b.data.t, a.data.t
  equal(a.data.t.n .. b.data.t.n, "12")
  a.data, b.data, player.data = b.data, player.data, a.data
  equal(("%s %s %s"):format(a.data.t.n, b.data.t, player.data.t.n), "2 nil 1")
  a.log, b.log, a.bag, b.bag = b.log, a.log, b.bag, a.bag
  equal(table.concat(a.log) .. " " .. table.concat(b.log), "3 12")
  equal(("%s %s %s %s"):format(a.bag.gem, a.bag.ore, b.bag.gem, b.bag.ore), "2 nil nil 1")
  a.log, a.data.log = a.data.log or {}, a.log
  equal(#a.log .. a.data.log[1], "03")
end)

case("a_view_keeps_what_was_there_before_an_assignment", function(hero)
  hero.log, hero.bag, hero.data = { 1, 2 }, { ore = 1, gem = 2 }, { n = 1 }
  local log, bag, data = hero.log, hero.bag, hero.data
  hero.log, hero.bag, hero.data = hero.log, hero.bag, hero.data
  fails("outside", set, hero, "log", { 100 })
  log[3], bag.ore, data.n = 3, 4, 5
  equal(hero.log[3] .. hero.bag.ore .. hero.data.n, "345")
  hero.log, hero.bag, hero.data = {}, {}, nil
  equal(table.concat(log) .. bag.ore .. next(bag) .. data.n, "1234gem5")
  fails("hero.log was assigned after this view", set, log, 1, 9)
  fails("would be lost", table.remove, log)
  fails("would be lost", table.sort, log)
  fails("would be lost", set, bag, "ore", 9)
  fails("hero.data: this table was replaced", set, data, "n", 9)
  equal(next(hero.log) or next(hero.bag) or next(hero.data), nil)
end)

case("next_takes_views", function(hero)
  hero.log, hero.bag, hero.data = { 7, 8 }, { ore = 1, gem = 2 }, { 5, b = 6 }
  local words = {}
  for _, view in ipairs { hero.log, hero.bag, hero.data } do
    for key, value in next, view do
      words[#words + 1] = key .. "=" .. value
      if view ~= hero.log then view[key] = nil end
    end
  end
  equal(table.concat(words, " "), "1=7 2=8 gem=2 ore=1 1=5 b=6")
  equal(next(hero.bag) or next(hero.data), nil)
  fails("table expected", next, hero)
end)

case("the_table_library_works_on_views", function(hero)
  hero.data.list = { { n = 3 }, { n = 1 } }
  local list = hero.data.list
  table.insert(list, { n = 4 })
  table.insert(list, 1, { n = 9 })
  table.insert(list, 3, { n = 2 })
  equal(table.remove(list, 1).n, 9)
  table.sort(list, function(a, b) return a.n < b.n end)
  equal(#list, 4)
  for position, item in ipairs(list) do
    equal(item.n, position)
  end
  hero.data.words = { "a", "b" }
  equal(table.concat(hero.data.words, "-"), "a-b")
end)

case("pairs_has_one_order_and_allows_removal", function(hero)
  hero.data = { [true] = 0, b = 0, a = 0, [0.5] = 0, [10] = 0, [2.0] = 0 }
  local keys = {}
  for key in pairs(hero.data) do
    keys[#keys + 1] = tostring(key)
    hero.data[key] = nil
  end
  equal(table.concat(keys, " "), "2 10 0.5 a b true")
  equal(hero.data.a, nil)
end)

case("data_passes_to_and_from_fields_and_places", function(hero)
  hero.data = { list = { 4, 5 }, home = { x = 3, y = 4 } }
  hero.log = hero.data.list
  hero.data.again = { hero.log }
  equal(hero.data.again[1][2], 5)
  equal(hero:distance(hero.data.home), 5.0)
  equal(tellus.spawn("hero", hero.data.home).y, 4.0)
end)

case("what_is_gone_says_so", function(hero)
  local friend = tellus.spawn("hero", { data = { n = 1 } })
  local data = friend.data
  hero.data = { friends = { friend, hero }, box = {} }
  friend:remove()
  equal(hero.data.friends[1], false)
  equal(hero.data.friends[2], hero)
  fails("has been removed", function() return friend.data end)
  fails("would be lost", set, data, "n", 2)
  fails("hero.data.x: the entity has been removed", set, hero.data, "x", friend)
  local box = hero.data.box
  hero.data.box = {}
  fails("hero.data.box: this table was replaced", set, box, "n", 1)
end)

case("what_cannot_be_stored_is_named", function(hero, player)
  local data, loop, deep = hero.data, { next = {} }, {}
  loop.next.back = loop
  fails("hero.data.a.next.back: a table that contains itself", set, data, "a", loop)
  fails("hero.data.a.b[2]: a function", set, data, "a", { b = { 1, print }, c = print })
  fails("hero.data.a: a key cannot be NaN", function()
    data.a = {}
    data.a[0 / 0] = 1
  end)
  fails("player.data.a: NaN", set, player.data, "a", 0 / 0)
  fails("world.data.a: a player cannot", set, tellus.data, "a", player)
  fails("metatable", set, data, "a", setmetatable({}, {}))
  fails("use its id", set, data, hero, 1)
  fails("a key is a number", set, data, "a", { [{}] = 1 })
  fails("at most 65536 bytes", set, data, "a", ("x"):rep(65537))
  for _ = 2, 32 do
    deep = { deep }
  end
  data.a = deep
  fails("nest at most 32 deep", set, data, "a", { deep })
  fails("nest at most 32 deep", set, data, "a", { { { deep } } })
  fails("nest at most 32 deep", set, data, "b", data)
end)

case("a_table_that_doubles_at_each_level_is_refused", function(hero)
  local wide = {}
  for _ = 1, 30 do
    wide = { wide, wide }
  end
  fails("hero.data.a: one write has at most 262144 values", set, hero.data, "a", wide)
end)

case("a_declared_field_takes_the_name", function()
  local disk = tellus.spawn("disk", { data = 7, after = true })
  equal(disk.data, 7)
  equal(disk.after, true)
  equal(tellus.cancel(disk:every(1, "ring")), true)
end)

case("rules_of_showing_are_set_read_and_unset", function(hero, player)
  hero:show("never")
  hero:show("always", player)
  equal(hero:showing() .. " " .. hero:showing(player), "never always")
  hero:show(nil, player)
  equal(hero:showing(player), nil)
  fails("the rule", hero.show, hero, "hidden")
  fails("the viewer", hero.show, hero, "always", nil)
  equal(hero:showing(), "never")
end)

case("the_worlds_data_cannot_be_replaced", function()
  fails("data", set, tellus, "data", {})
end)

case("a_misspelt_name_gets_a_suggestion", function(hero, player)
  fails("hero has no field 'dta' (did you mean 'data'?)", set, hero, "dta", 1)
  fails("'avatr' (did you mean 'avatar'?)", function() return player.avatr end)
  fails("no field 'lgo' (did you mean 'log'?)", tellus.spawn, "hero", { zz = 1, lgo = {}, yy = 1 })
  fails("'clam' (did you mean 'calm'?)", set, hero, "mood", "clam")
end)

case("timers_check_their_arguments_at_once", function(hero)
  fails("no timer 'rang' (did you mean 'ring'?)", tellus.after, 1, "rang")
  fails("not -1", tellus.every, -1, "ring")
  fails("got NaN", hero.after, hero, 0 / 0, "ring")
  fails("waits from 0 to", tellus.after, math.huge, "ring")
  fails("timer.data.f: a function", tellus.after, 1, "ring", { f = print })
  fails("timer.data: expected a table", tellus.after, 1, "ring", 5)
  fails("the self of entity:after", hero.after, 1, "ring")
  fails("top level", tellus.timer, "late", print)
  fails("an id from after or every", tellus.cancel, "ring")
  local timer = hero:after(1, "ring")
  hero:remove()
  equal(tellus.cancel(timer) or tellus.cancel(nil), false)
end)
