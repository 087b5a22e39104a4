local buffs = require "buffs"

---Players at these places, once their shields are gone.
local function stand(t, ...)
  tellus.data.crowd = 0
  local players = {}
  for number, place in ipairs { ... } do
    local player = t.join("Player " .. number)
    player.avatar.x, player.avatar.y = table.unpack(place)
    players[number] = player
  end
  t.wait(2)
  for _, player in ipairs(players) do
    t.events(player)
  end
  return table.unpack(players)
end

local function cast(t, player, skill, aim, ago)
  return t.send(player, "cast", { skill = skill, aim = aim }, { ago = ago })
end

tellus.test("a shot hits all in its line, and everyone is told", function(t)
  local ann, bob, cy, aside, behind = stand(
    t, { 5, 8.5 }, { 8, 8.5 }, { 12, 8.9 }, { 12, 7.9 }, { 4, 8.5 })
  assert(cast(t, ann, "shot", 0))
  local shooter = ann.avatar.fighter
  local function damage(victim)
    local args = { attacker = shooter, victim = victim.avatar.fighter, skill = "shot" }
    args.amount, args.fatal = 20, false
    return { name = "damage", args = args }
  end
  local result = { fighter = shooter, skill = "shot", x = 5, y = 8.5, aim = 0, reach = 16 }
  t.equal(t.events(aside), { damage(bob), damage(cy), { name = "cast_result", args = result } })
  t.equal({ ann.avatar.health, bob.avatar.health, behind.avatar.health }, { 100, 80, 100 })
end)

tellus.test("a shot crosses a pit, but no wall, and has a range", function(t)
  local ann, over, far, walled = stand(t, { 7.5, 10.5 }, { 12, 10.5 }, { 26, 10.5 }, { 7.5, 17.5 })
  assert(cast(t, ann, "shot", 0))
  t.wait(0.4)
  assert(cast(t, ann, "shot", 90))
  t.near(t.events(ann)[3].args.reach, 5.5, 0.04)
  t.equal({ over.avatar.health, far.avatar.health, walled.avatar.health }, { 80, 100, 100 })
end)

tellus.test("a shot is judged as its sender saw, up to 0.7 seconds ago", function(t)
  local ann, bob = stand(t, { 12, 8.5 }, { 18, 8.5 })
  local function shoot_after_dodge(ticks, ago)
    bob.avatar.y, bob.avatar.health = 8.5, 100
    t.wait(1)
    for _ = 1, ticks do
      assert(t.send(bob, "move", { dy = 1 }))
    end
    assert(cast(t, ann, "shot", 0, ago))
    return bob.avatar.health < 100
  end
  t.equal(shoot_after_dodge(6, 0), false)
  t.equal(shoot_after_dodge(6, 0.2), true)
  t.equal(shoot_after_dodge(20, 0.7), true)
  t.equal(shoot_after_dodge(25, 0.9), false)
end)

tellus.test("a cast on cooldown is refused, and does nothing", function(t)
  local ann, bob = stand(t, { 5, 8.5 }, { 8, 8.5 })
  assert(cast(t, ann, "shot", 0))
  t.events(bob)
  for _ = 1, 11 do
    t.equal({ cast(t, ann, "shot", 0, 0.5) }, { false, "Not ready yet." })
  end
  t.equal({ bob.avatar.health, t.events(bob) }, { 80, {} })
  assert(cast(t, ann, "shot", 0))
  assert(cast(t, ann, "nova"))
end)

tellus.test("a bolt takes time, bursts on a hero, and splashes once", function(t)
  local ann, bob, near, far = stand(t, { 5, 8.5 }, { 14, 8.5 }, { 14, 10 }, { 18, 8.5 })
  assert(cast(t, ann, "bolt", 0))
  t.equal(tellus.all("bolt")[1].owner, ann)
  t.wait(0.4)
  t.equal(bob.avatar.health, 100)
  t.wait(1)
  t.equal({ bob.avatar.health, near.avatar.health, far.avatar.health }, { 55, 55, 100 })
  t.equal(tellus.all("bolt"), {})
end)

tellus.test("a bolt bursts on a wall, which shelters those behind it", function(t)
  local ann, before, behind = stand(t, { 2, 5.5 }, { 4.5, 6.8 }, { 6.5, 5.5 })
  assert(cast(t, ann, "bolt", 0))
  t.wait(1)
  t.equal({ ann.avatar.health, before.avatar.health, behind.avatar.health }, { 100, 55, 100 })
end)

tellus.test("the bolt of a player who has left hurts nobody", function(t)
  local ann, bob = stand(t, { 5, 8.5 }, { 14, 8.5 })
  assert(cast(t, ann, "bolt", 0))
  t.leave(ann)
  t.wait(2)
  t.equal({ bob.avatar.health, tellus.all("bolt") }, { 100, {} })
end)

tellus.test("a nova hurts and chills those near and in sight, and power doubles it", function(t)
  local ann, near, far, walled = stand(t, { 4, 5.5 }, { 2, 8 }, { 4, 10.5 }, { 6.5, 5.5 })
  buffs.give(ann.avatar, "power")
  assert(cast(t, ann, "nova"))
  t.equal({ near.avatar.health, far.avatar.health, walled.avatar.health }, { 30, 100, 100 })
  t.equal({ buffs.has(near.avatar, "chill"), buffs.has(far.avatar, "chill") }, { true, false })
end)

tellus.test("the dead are scored, can do nothing, and come back shielded", function(t)
  local ann, bob = stand(t, { 5, 8.5 }, { 8, 8.5 })
  local victim = bob.avatar.fighter
  bob.avatar.health = 20
  assert(cast(t, ann, "shot", 0))
  t.equal(t.events(bob)[1].args.fatal, true)
  t.equal({ ann.avatar.fighter.kills, victim.deaths, bob.avatar == nil }, { 1, 1, true })
  t.equal({ cast(t, bob, "nova") }, { false, "You are dead." })
  t.send(bob, "move", { dx = 1 })

  t.wait(2)
  assert(bob.avatar:distance(ann.avatar) > 20)
  bob.avatar.x, bob.avatar.y = 8, 8.5
  assert(cast(t, ann, "shot", 0))
  t.equal({ bob.avatar.health, bob.avatar.fighter }, { 100, victim })
end)

tellus.test("fifteen kills win the round", function(t)
  local ann, bob = stand(t, { 5, 8.5 }, { 8, 8.5 })
  local winner = ann.avatar.fighter
  winner.kills, bob.avatar.health = 14, 1
  assert(cast(t, ann, "shot", 0))
  t.equal(t.events(bob)[2], { name = "round_won", args = { fighter = winner } })
  t.equal(winner.kills, 0)
end)
