local function join_with(t, inventory)
  local player = t.join("Ann")
  player.avatar.inventory = inventory
  return player, player.avatar
end

local function move(t, player, command, item, count)
  return { t.send(player, command, { x = 3, y = 5, item = item, count = count }) }
end

tellus.test("of two players who take the last item, one gets it", function(t)
  local ann, bob = join_with(t, {}), join_with(t, {})
  tellus.items.build { type = "iron-chest", x = 3, y = 5 }:insert("stone", 1)
  t.equal(move(t, ann, "take", "stone"), { true, { stone = 1 } })
  t.equal(move(t, bob, "take", "stone"), { false, "The chest has no stone." })
  t.equal(move(t, bob, "take"), { false, "The chest has nothing to take." })
  t.equal({ ann.avatar.inventory, bob.avatar.inventory }, { { stone = 1 }, {} })
end)

tellus.test("putting moves as many as are asked for, held and have room", function(t)
  local ann, hero = join_with(t, { coal = 70, stone = 1, inserter = 1 })
  tellus.items.build { type = "stone-furnace", x = 3, y = 5 }
  t.equal(move(t, ann, "put", "coal", 5), { true, 5 })
  t.equal(move(t, ann, "put", "coal"), { true, 45 })
  t.equal(move(t, ann, "put", "stone", 9), { true, 1 })
  t.equal(move(t, ann, "put", "stone"), { false, "You have no stone." })
  t.equal(move(t, ann, "put", "inserter"), { false, "The furnace has no place for arm." })
  t.equal(hero.inventory, { coal = 20, inserter = 1 })
end)

tellus.test("taking with no item leaves a machine its fuel and ingredients", function(t)
  local ann = join_with(t, { coal = 5, ["iron-ore"] = 5 })
  tellus.items.build { type = "stone-furnace", x = 3, y = 5 }
  move(t, ann, "put", "coal")
  move(t, ann, "put", "iron-ore")
  t.wait(8)
  local _, seen = assert(t.send(ann, "inspect", { x = 4, y = 6 }))
  t.equal({ seen.x, seen.activity, seen.recipe }, { 3, "working", "iron-plate" })
  t.equal(seen.contents, { coal = 4, ["iron-ore"] = 3, ["iron-plate"] = 2 })
  t.near(seen.progress, 0.5, 0.05)
  t.equal(move(t, ann, "take"), { true, { ["iron-plate"] = 2 } })
  t.equal(move(t, ann, "take", "coal", 3), { true, { coal = 3 } })
end)
