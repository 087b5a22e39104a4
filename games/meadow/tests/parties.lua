local function team_up(t, player, other)
  player.avatar.x, player.avatar.y = other.avatar.x + 1, other.avatar.y
  return t.send(player, "team_up", { hero = other.avatar })
end

tellus.test("heroes who team up are of one party, until one goes alone", function(t)
  local ann, bob, cy, di = t.join("Ann"), t.join("Bob"), t.join("Cy"), t.join("Di")
  assert(team_up(t, bob, ann))
  assert(team_up(t, di, cy))
  local party = ann.avatar.party
  assert(party ~= 0 and party ~= cy.avatar.party)
  t.equal({ bob.avatar.party, di.avatar.party }, { party, cy.avatar.party })
  t.equal({ team_up(t, ann, bob) }, { false, "You are in one party already." })
  t.leave(bob)
  t.equal(t.rejoin(bob).avatar.party, party)
  assert(t.send(ann, "go_alone"))
  t.equal(ann.avatar.party, 0)
end)

tellus.test("nobody teams up from afar, or alone", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  bob.avatar.x = 20
  t.equal({ t.send(ann, "team_up", { hero = bob.avatar }) }, { false, "They are too far away." })
  t.equal({ t.send(ann, "team_up", { hero = ann.avatar }) }, { false, "It takes two to team up." })
end)

tellus.test("one whose dungeon has closed comes back before the cave, with its gems", function(t)
  local ann = t.join("Ann")
  ann.avatar.plane, ann.avatar.x, ann.avatar.gems = "dungeon", 20, 3
  t.leave(ann)
  local hero = t.rejoin(ann).avatar
  t.wait(1)
  t.equal({ hero.plane, hero.gems }, { "main", 3 })
  assert(hero:distance(tellus.all("gate")[1]) < 1.3)
end)
