local heroes = require "heroes"

local STONE = { x = 8, y = -9 }

tellus.test("a held direction is one step, at the same speed along a diagonal", function(t)
  local ann = t.join("Ann")
  local hero, start = ann.avatar, { x = ann.avatar.x, y = ann.avatar.y }
  assert(t.send(ann, "move", { dx = 1, dy = -1 }))
  local step = hero.step
  t.wait(1.95)
  t.equal(hero.step, step)
  assert(t.send(ann, "move", { dx = 0, dy = 0 }))
  t.wait(1)
  t.near(hero:distance(start), 18, 0.5)
  t.near(hero.x - start.x, start.y - hero.y, 0.02)
end)

tellus.test("a hero stops at the edge, and can walk along it", function(t)
  local ann = t.join("Ann")
  for _ = 1, 3 do
    assert(t.send(ann, "move", { dx = -1, dy = 1 }))
    t.wait(30)
  end
  t.equal({ ann.avatar.x, ann.avatar.y, ann.avatar.step.action }, { -159.5, 159.5, "stand" })
end)

tellus.test("mining gives two ore a second, until the hero stops or walks", function(t)
  local ann = t.join("Ann")
  for round, ending in ipairs { "stop", "move" } do
    assert(t.send(ann, "mine", STONE))
    t.wait(2.2)
    assert(t.send(ann, ending, ending == "move" and { dy = 1 } or {}))
    t.wait(2)
    t.equal(ann.avatar.inventory.stone, 4 * round)
  end
  assert(t.send(ann, "stop", {}))
  t.equal(ann.avatar.step.action, "walk")
end)

tellus.test("mining ends after a stack, and is no faster for asking again", function(t)
  local ann = t.join("Ann")
  assert(t.send(ann, "mine", STONE))
  t.wait(60)
  t.equal(ann.avatar.inventory.stone, 50)
  for _ = 1, 101 do assert(t.send(ann, "mine", STONE)) end
  t.equal(ann.avatar.inventory.stone, 60)
end)

tellus.test("mining needs ore within reach", function(t)
  local ann = t.join("Ann")
  t.equal({ t.send(ann, "mine", { x = 0, y = 5 }) }, { false, "There is no ore there." })
  t.equal({ t.send(ann, "mine", { x = 20, y = 5 }) }, { false, "That is out of reach." })
end)

tellus.test("a hero comes back as it left, with its orders paid back and no second kit", function(t)
  local ann = t.join("guest")
  t.equal(ann.avatar.inventory, heroes.KIT)
  ann.avatar.inventory, ann.avatar.x = { ["iron-plate"] = 90 }, 30
  assert(t.send(ann, "craft", { recipe = "iron-gear-wheel", count = 20 }))
  assert(t.send(ann, "craft", { recipe = "iron-chest", count = 2 }))
  t.leave(ann)
  t.equal(tellus.all("hero"), {})
  t.wait(10)
  t.rejoin(ann)
  t.wait(10)
  local hero = ann.avatar
  t.equal({ hero.name, hero.x, hero.inventory }, { "Builder 1", 30, { ["iron-plate"] = 90 } })
end)
