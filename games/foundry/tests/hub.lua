local goals = require "goals"

local function at_hub(t, player, command, item, count)
  return { t.send(player, command, { x = 0, y = 0, item = item, count = count }) }
end

-- A full belt into the hub's east side.
local function pour(item, y)
  tellus.items.build { type = "transport-belt", x = 2, y = y, direction = "west" }
  tellus.items.build { type = "source", x = 3, y = y, direction = "west", item = item }
end

tellus.test("a goal is shared, and its reward and any surplus go to the store", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  local charter, hub = tellus.all("charter")[1], tellus.all("hub")[1]
  ann.avatar.inventory, bob.avatar.inventory = { stone = 4 }, { stone = 9 }
  t.equal(at_hub(t, ann, "put", "stone"), { true, 4 })
  t.equal({ charter.goal, charter.delivered }, { 1, { stone = 4 } })
  t.equal(at_hub(t, bob, "put", "stone"), { true, 9 })
  t.equal({ charter.goal, charter.delivered, charter.needs }, { 2, {}, goals.CHAIN[2].needs })
  t.equal(charter.unlocked[#charter.unlocked], "underground-belt")
  t.equal(hub.store, { stone = 3, ["stone-furnace"] = 6 })
  t.equal(t.events(ann), { { name = "goal_met", args = {
    goal = 1,
    title = "Break ground",
    reward = { ["stone-furnace"] = 6 },
    unlocks = { "underground-belt" },
  } } })

  t.equal(at_hub(t, ann, "take", "stone", 2), { true, { stone = 2 } })
  t.equal(at_hub(t, bob, "take"), { true, { stone = 1, ["stone-furnace"] = 6 } })
  t.equal(at_hub(t, ann, "take", "stone"), { false, "The hub has no stone." })
end)

tellus.test("after the first goal, only what machines bring counts", function(t)
  local ann, charter = t.join("Ann"), tellus.all("charter")[1]
  ann.avatar.inventory.stone = 10
  at_hub(t, ann, "put", "stone")
  t.equal(at_hub(t, ann, "put", "coal"), { true, 100 })
  t.equal({ charter.delivered, tellus.all("hub")[1].store.coal }, { {}, 100 })
  pour("coal", 0)
  t.wait(5)
  t.equal(charter.goal, 3)
end)

tellus.test("a belt of what no goal needs never jams, and none of it is lost", function(t)
  pour("copper-ore", 0)
  t.wait(300)
  local function held_at(x) return tellus.items.at { x = x, y = 0 }:contents()["copper-ore"] end
  local stored = tellus.all("hub")[1].store["copper-ore"]
  t.near(stored, 15 * 300, 15)
  t.equal(stored + held_at(2) + held_at(3), tellus.items.made("copper-ore"))
end)

tellus.test("after the chain, each standing order is larger", function(t)
  local charter = tellus.all("charter")[1]
  charter.goal, charter.needs = #goals.CHAIN, goals.CHAIN[#goals.CHAIN].needs
  pour("automation-science-pack", 0)
  pour("logistic-science-pack", -2)
  t.wait(25)
  t.equal({ charter.title, charter.needs["logistic-science-pack"] }, { "Standing order 2", 400 })
end)
