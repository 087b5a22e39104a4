local function pass_gate(t, player)
  local gate, hero = tellus.all("gate")[1], player.avatar
  hero.x, hero.y = gate.x, gate.y + 1
  assert(t.send(player, "pass", { gate = gate }))
  return t.follow(player)
end

tellus.test("each party has a dungeon of its own, for four", function(t)
  local names = {}
  for number, party in ipairs { 7, 7, 7, 7, 7, 8 } do
    local player = t.join("Hero " .. number)
    player.avatar.party = party
    names[number] = pass_gate(t, player)
  end
  t.equal(names, { "dungeon-7", "dungeon-7", "dungeon-7", "dungeon-7", "main", "dungeon-8" })
end)

tellus.test("every gem can be reached, and carried home", function(t)
  local ann = t.join("Ann")
  ann.avatar.bag = { wood = 2 }
  local dungeon = pass_gate(t, ann)
  for _, gem in ipairs(tellus.all("gem")) do
    assert(t.send(ann, "gather", { gem = gem }))
    t.wait(12)
  end
  t.equal(pass_gate(t, ann), "main")
  t.equal({ ann.avatar.plane, ann.avatar.gems, ann.avatar.bag }, { "main", 5, { wood = 2 } })

  t.wait(35)
  assert(not t.visit(dungeon), "the empty dungeon is still open")
  t.equal(pass_gate(t, ann), dungeon)
  t.equal(#tellus.all("gem"), 5)
end)

tellus.test("of two who go for one gem, one gets it", function(t)
  local ann = t.join("Ann")
  pass_gate(t, ann)
  local party = ann.avatar.party
  local bob = t.join("Bob")
  bob.avatar.party = party
  pass_gate(t, bob)
  local gem = tellus.all("gem")[1]
  assert(t.send(ann, "gather", { gem = gem }))
  assert(t.send(bob, "gather", { gem = gem }))
  t.wait(5)
  t.equal(ann.avatar.gems + bob.avatar.gems, 1)
end)
