local IRON, COPPER, GEAR = "iron-plate", "copper-plate", "iron-gear-wheel"

local function join_with(t, inventory)
  local player = t.join("Ann")
  player.avatar.inventory = inventory
  return player, player.avatar
end

local function craft(t, player, recipe, count)
  return t.send(player, "craft", { recipe = recipe, count = count })
end

tellus.test("an order uses the parts at hand, makes the rest, and keeps what is over", function(t)
  local ann, hero = join_with(t, { [IRON] = 11, [COPPER] = 6, [GEAR] = 1 })
  assert(craft(t, ann, "inserter", 3))
  t.equal(hero.inventory, { [IRON] = 1, [COPPER] = 1 })
  t.equal({ hero.crafting, hero.crafting_counts }, { { "inserter" }, { 3 } })

  -- 3 inserters, 3 circuits, 2 gear wheels and 5 pairs of cables, at 2 ticks each.
  t.equal(hero.crafting_due - hero.crafting_began, 26)
  t.step(25)
  t.equal(hero.inventory.inserter, nil)
  t.step()
  t.equal(hero.inventory, { inserter = 3, ["copper-cable"] = 1, [IRON] = 1, [COPPER] = 1 })
  t.equal(hero.crafting, {})
end)

tellus.test("an order that cannot be made says why, and costs nothing", function(t)
  local ann, hero = join_with(t, { [IRON] = 5, ["iron-ore"] = 50 })
  table.insert(tellus.data.charter.unlocked, "automation-science-pack")
  for recipe, reason in pairs {
    inserter = "You need 3 more copper plate and 3 more iron plate.",
    splitter = "The recipe for splitter is not unlocked.",
    [IRON] = "Only a machine can make iron plate.",
    ["automation-science-pack"] = "Only a machine can make red science.",
  } do
    t.equal({ craft(t, ann, recipe, 2) }, { false, reason })
  end
  t.equal({ hero.inventory, hero.crafting }, { { [IRON] = 5, ["iron-ore"] = 50 }, {} })
end)

tellus.test("orders are done in turn, and one that is cancelled is paid back", function(t)
  local ann, hero = join_with(t, { [IRON] = 100 })
  assert(craft(t, ann, GEAR, 30))
  assert(craft(t, ann, "iron-chest", 1))
  assert(craft(t, ann, "transport-belt", 5))
  assert(craft(t, ann, GEAR, 1))
  t.equal({ t.send(ann, "cancel", { order = 2 }) }, { true, { [IRON] = 8 } })
  t.equal({ t.send(ann, "cancel", { order = 1 }) }, { true, { [IRON] = 60 } })
  t.equal({ t.send(ann, "cancel", { order = 3 }) }, { false, "There is no such order." })
  t.equal(hero.crafting, { "transport-belt", GEAR })
  t.wait(10)
  t.equal(hero.inventory, { [IRON] = 83, ["transport-belt"] = 10, [GEAR] = 1 })
end)

tellus.test("a hero has at most 16 orders", function(t)
  local ann = join_with(t, { [IRON] = 1000 })
  for _ = 1, 16 do assert(craft(t, ann, GEAR, 20)) end
  t.equal({ craft(t, ann, GEAR) }, { false, "You cannot have more than 16 orders at once." })
end)

tellus.test("the catalogue has each recipe once, and none before its ingredients", function(t)
  local _, described = assert(t.send(t.join("Ann"), "catalogue", {}))
  local goal_of = { ["iron-ore"] = 0, ["copper-ore"] = 0, stone = 0 }
  for _, recipe in ipairs(described.recipes) do
    t.equal(goal_of[recipe.name], nil)
    goal_of[recipe.name] = recipe.goal
  end
  for _, recipe in ipairs(described.recipes) do
    for ingredient in pairs(recipe.ingredients) do
      assert(goal_of[ingredient] <= recipe.goal, recipe.name .. " needs " .. ingredient)
    end
  end
  t.equal({ goal_of["logistic-science-pack"], described.goals, described.reach }, { 9, 10, 16 })
end)
