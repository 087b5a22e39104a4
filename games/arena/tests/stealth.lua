---Ann, and Bob three metres east of her, who has just hidden.
local function hide(t)
  tellus.data.crowd = 0
  local ann, bob = t.join("Ann"), t.join("Bob")
  ann.avatar.x, ann.avatar.y = 13, 10.5
  bob.avatar.x, bob.avatar.y = 16, 10.5
  t.wait(2)
  t.events(ann)
  assert(t.send(bob, "cast", { skill = "stealth" }))
  return ann, bob
end

tellus.test("stealth names no place, and lasts four seconds", function(t)
  local ann, bob = hide(t)
  local state = { fighter = bob.avatar.fighter, buff = "stealth", seconds = 4 }
  t.equal(t.events(ann), { { name = "buff_state", args = state } })
  t.equal({ state.fighter.x, state.fighter.y }, { 0, 0 })
  t.step(119)
  t.equal(bob.avatar:showing(), "never")
  t.step()
  t.equal(bob.avatar:showing(), nil)
end)

tellus.test("attacking ends it", function(t)
  local ann, bob = hide(t)
  assert(t.send(bob, "cast", { skill = "shot", aim = 180 }))
  t.equal({ bob.avatar:showing() == nil, ann.avatar.health }, { true, 80 })
  t.equal(t.events(ann)[2].args, { fighter = bob.avatar.fighter, buff = "stealth", seconds = 0 })
end)

tellus.test("no attack finds a hidden hero, even by rewinding to before it hid", function(t)
  local ann, bob = hide(t)
  for _, skill in ipairs { "shot", "nova", "bolt" } do
    assert(t.send(ann, "cast", { skill = skill }, { ago = 0.4 }))
  end
  t.wait(0.5)
  assert(tellus.all("bolt")[1].x > 20)
  t.equal(bob.avatar.health, 100)
end)

tellus.test("nor does rewinding find where it was while hidden", function(t)
  local ann, bob = hide(t)
  t.wait(4.1)
  assert(t.send(ann, "cast", { skill = "nova" }, { ago = 0.3 }))
  t.equal(bob.avatar.health, 100)
  assert(t.send(ann, "cast", { skill = "shot" }, { ago = 0.1 }))
  t.equal(bob.avatar.health, 80)
end)

tellus.test("a hidden hero picks nothing up", function(t)
  local _, bob = hide(t)
  local power = tellus.nearest(bob.avatar, 1, { kind = "pickup" })[1]
  assert(t.send(bob, "move", { dx = 1 }))
  t.equal(power.ready, 0)
  t.wait(4)
  assert(t.send(bob, "move", { dx = 1 }))
  assert(power.ready > 0)
end)

tellus.test("newcomers do not keep away from a hidden hero", function(t)
  local _, bob = hide(t)
  local first = t.join("Cy")
  local x, y = first.avatar.x, first.avatar.y
  t.leave(first)
  bob.avatar.x, bob.avatar.y = x, y
  t.equal(t.join("Di").avatar:distance(bob.avatar), 0)
end)

tellus.test("robots do not hunt a hidden hero", function(t)
  local ann, bob = hide(t)
  tellus.data.crowd = 2
  t.leave(ann)
  local robot = tellus.all("hero")[2]
  bob.avatar.x, bob.avatar.y = 2, 18
  t.wait(3.9)
  assert(robot:distance { x = 16.5, y = 10.5 } < 2)
  t.wait(2)
  assert(robot:distance(bob.avatar) < 11)
end)
