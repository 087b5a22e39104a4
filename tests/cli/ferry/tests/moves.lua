---@return string
local function last_note()
  return tellus.data.log[#tellus.data.log]
end

tellus.test("a player takes its data, entities and timers along, and brings them back", function(t)
  local ann = t.join("Ann")
  local hero, pet = ann.avatar, tellus.spawn("pet", { owner = ann, x = 3, plane = "deck" })
  local house, stray = tellus.spawn("house", { owner = ann }), tellus.spawn("pet", {})
  hero.mood, hero.bag, hero.secret = "cross", { rope = 2.25 }, "tea"
  hero.friends = { pet, stray }
  pet.data.tricks = { "sit", { times = 2 } }
  ann.data.pulse, ann.view_radius = pet:every(1, "beat"), 7
  local id, pet_id = hero.id, pet.id

  assert(ann:move_to("isle", { type = "isle", data = { depth = 3 } }))
  t.equal(t.follow(ann), "isle")
  t.equal(tellus.scene(), { name = "isle", type = "isle", players = 1, capacity = 2 })
  t.equal(tellus.data.given, { depth = 3 })
  t.equal(tellus.data.log, { "arrive Ann main" })
  t.equal(t.events(ann)[1].args.scene, "isle")
  t.equal({ ann.avatar.id, hero.gold, hero.mood, hero.secret }, { id, 11, "cross", "tea" })
  t.equal({ pet.id, pet.x, pet.plane, ann.view_radius }, { pet_id, 3, "deck", 7 })
  t.equal(hero.bag, { rope = 2.25 })
  t.equal(hero.friends, { pet, false })
  t.equal(pet.data.tricks, { "sit", { times = 2 } })
  t.equal(pet.owner, ann)
  t.equal(#tellus.all("house"), 0)
  t.wait(2)
  t.equal(pet.beats, 2)
  local born = tellus.spawn("pet", { owner = ann })
  t.equal(born.id >> 48, 1)

  t.visit("main")
  t.equal(last_note(), "depart Ann isle")
  t.equal(tellus.all("pet"), { stray })
  t.equal(tellus.scene().players, 0)

  t.follow(ann)
  ann:move_to("main")
  t.equal(t.follow(ann), "main")
  t.equal(hero.friends, { pet, stray })
  t.equal({ house.owner, born.owner }, { ann, ann })
  t.equal(tellus.cancel(ann.data.pulse), true)
  t.equal(tellus.spawn("pet", {}).id, stray.id + 1)
end)

tellus.test("a list of entities says what goes", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  local kept, taken = tellus.spawn("pet", { owner = ann }), tellus.spawn("pet", {})
  local _, why = pcall(ann.move_to, ann, "isle", { entities = { bob.avatar } })
  assert(why:find("this hero is another player's"), why)
  _, why = pcall(ann.move_to, ann, "isle", { entities = { tellus.spawn("house", {}) } })
  assert(why:find("a house never leaves its scene"), why)
  ann:move_to("isle", { type = "isle", entities = { taken, taken } })
  t.follow(ann)
  t.equal(tellus.all("pet"), { taken })
  t.equal(taken.owner, nil)
  t.visit("main")
  t.equal(tellus.all("pet"), { kept })
end)

tellus.test("a step under way ends where the entity is", function(t)
  local ann = t.join("Ann")
  ann.avatar:animate { xyz = { 100, 0, 0 }, duration = 10 }
  t.wait(1)
  ann:move_to("isle", { type = "isle" })
  t.follow(ann)
  local x = ann.avatar.x
  t.near(x, 11.5, 0.6)
  t.wait(1)
  t.equal(ann.avatar.x, x)
end)

tellus.test("a move that cannot be made leaves the player as it was", function(t)
  local players = { t.join("Ann"), t.join("Bob"), t.join("Cy") }
  local cy = players[3]
  for _, player in ipairs(players) do
    player:move_to("isle", { type = "isle" })
  end
  t.equal(cy:move_to("other"), false)
  t.equal(t.follow(cy), "main")
  t.equal(last_note(), "stay Cy isle the scene is full")
  cy:move_to("nowhere")
  t.follow(cy)
  t.equal(last_note(), "stay Cy nowhere there is no such scene")
  cy:move_to("isle", { type = "fair" })
  t.follow(cy)
  t.equal(last_note(), "stay Cy isle the scene is of another type")
  t.equal(cy.avatar.gold, 10)
end)

tellus.test("baggage that is too large stays, and so does its player", function(t)
  local ann = t.join("Ann")
  for i = 1, 13 do
    ann.data[i] = ("x"):rep(65536)
  end
  ann:move_to("isle", { type = "isle" })
  t.equal(t.follow(ann), "main")
  t.equal(#tellus.data.log, 2) -- what depart noted is undone
  assert(last_note():find("^stay Ann isle .* more than the 800 KiB"), last_note())
  ann.data[13] = nil
  ann:move_to("isle")
  t.equal(t.follow(ann), "isle")
  t.equal({ #ann.data, tellus.scene().players }, { 12, 1 })
end)

tellus.test("one who leaves or is kicked meanwhile does not go, and its seat is freed", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  ann:move_to("isle", { type = "isle" })
  bob:move_to("isle", { type = "isle" })
  t.leave(ann)
  bob:kick()
  t.wait(1)
  t.equal({ t.follow(ann), t.follow(bob) }, { "main", "main" })
  t.visit("isle")
  t.equal(tellus.scene().players, 0)
end)

tellus.test("closing sends everyone to main, present or not", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  ann:move_to("isle", { type = "isle" })
  bob:move_to("isle", { type = "isle" })
  t.follow(bob)
  local dice = tellus.data.dice
  t.leave(bob)
  t.visit("main")
  tellus.data.log = {}
  tellus.close_scene("isle")
  t.wait(1)
  t.equal(t.visit("isle"), false)
  table.sort(tellus.data.log)
  t.equal(tellus.data.log, { "arrive Ann isle", "arrive Bob isle", "leave Bob" })
  t.equal(tellus.scene().players, 1)
  t.equal(t.rejoin(bob).avatar.gold, 12)

  tellus.open_scene("isle", "isle")
  t.step(2)
  assert(t.visit("isle"))
  assert(tellus.data.dice ~= dice)
end)

tellus.test("those who are absent from a full scene go to main", function(t)
  local ann, bob, cy = t.join("Ann"), t.join("Bob"), t.join("Cy")
  ann:move_to("isle", { type = "isle" })
  t.follow(ann)
  t.leave(ann)
  t.equal(t.rejoin(ann), ann)
  t.equal(tellus.scene().name, "isle")
  t.leave(ann)
  t.visit("main")
  bob:move_to("isle")
  cy:move_to("isle")
  t.equal({ t.follow(bob), t.follow(cy), t.follow(ann) }, { "isle", "isle", "main" })
end)

tellus.test("a wish leaves and joins, and only for what is public", function(t)
  local ann = t.join("Ann")
  tellus.open_scene("isle", "isle")
  t.equal({ t.wish(ann, "isle") }, { false, "the scene is not public" })
  t.equal({ t.wish(ann, "mine", "isle") }, { false, 'there is no public type of scene "isle"' })
  assert(t.wish(ann, "fair", "fair"))
  t.equal(tellus.data.log, { "join Ann" })
  ann:move_to("isle")
  t.follow(ann)
  t.equal({ t.wish(ann, "main") }, { false, "only the game can move a player out of this scene" })
  t.visit("main")
  t.equal(last_note(), "leave Ann")
  t.wait(1.5)
  assert(t.visit("fair"))
  t.wait(1)
  t.equal(tellus.scene().name, "main")
  t.equal(t.visit("fair"), false)
end)

tellus.test("a ban follows its account, and travels with it", function(t)
  local ann = t.join("Ann")
  local id = ann.id
  ann:move_to("isle", { type = "isle" })
  t.follow(ann)
  t.visit("main")
  tellus.ban(id, "rude", 5)
  t.wait(1)
  t.equal(t.kicked(ann), "banned: rude")
  tellus.close_scene()
  t.wait(1)
  t.equal({ t.rejoin(ann) }, { nil, "banned: rude" })
  t.equal(tellus.scene().name, "main")
  t.wait(4)
  assert(t.rejoin(ann))
end)

tellus.test("messages come in order, or bounce", function(t)
  tellus.send("isle", "word", { text = "early" })
  tellus.open_scene("isle", "isle")
  tellus.send("isle", "word", { text = "one" })
  tellus.send("isle", "word", { text = "two" })
  tellus.close_scene("nowhere")
  t.wait(1)
  t.equal(tellus.data.log, { "bounce isle there is no such scene word early" })
  t.visit("isle")
  t.equal(tellus.data.log, { "word main one", "word main two" })
  tellus.send("main", "word", { text = "last" })
  tellus.close_scene()
  t.wait(3)
  t.equal({ tellus.scene().name, last_note() }, { "main", "word isle last" })
end)

tellus.test("mistakes are named", function(t)
  local ann = t.join("Ann")
  local page = ("x"):rep(65536)
  local cases = {
    { "at most 262144 bytes", tellus.send, "isle", "word", { page, page, page, page } },
    { "a scene's name is 1 to 48", tellus.send, "Isle", "word" },
    { "declared no 'wort' (did you mean 'word'?)", tellus.send, "isle", "wort" },
    { "message.data.f: a function cannot be stored", tellus.send, "isle", "word", { f = print } },
    { "declared no 'isel' (did you mean 'isle'?)", tellus.open_scene, "a", "isel" },
    { "the main scene is never closed", tellus.close_scene },
    { 'in the scene "main" already', ann.move_to, ann, "main" },
    { "needs a type", ann.move_to, ann, "isle", { data = {} } },
    { "belongs at the top level", tellus.scene_type, "late" },
  }
  for _, case in ipairs(cases) do
    local ok, why = pcall(table.unpack(case, 2))
    assert(not ok and why:find(case[1], 1, true), why or case[1])
  end
end)
