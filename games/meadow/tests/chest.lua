local function open_chest(t, ...)
  local chest = tellus.all("chest")[1]
  for _, player in ipairs { ... } do
    assert(t.send(player, "open", { chest = chest }))
  end
  t.wait(2)
  return chest
end

local function move(t, player, command, item, most)
  return t.send(player, command, { chest = tellus.all("chest")[1], item = item, most = most })
end

tellus.test("a hero walks to the chest, which stays open until it is closed", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  local chest = tellus.all("chest")[1]
  ann.avatar.x, ann.avatar.bag = -5, { wood = 2 }
  assert(t.send(ann, "open", { chest = chest }))
  t.equal(chest.step.open, false)
  t.equal({ move(t, ann, "put", "wood", 1) }, { false, "The chest is out of reach." })
  t.wait(3)
  assert(move(t, ann, "put", "wood", 1))
  t.equal(chest.step.action, "rattle")
  t.leave(ann)
  t.wait(30)
  t.equal({ chest.step.open, chest.store }, { true, { wood = 1 } })
  assert(t.send(bob, "close", { chest = chest }))
  t.wait(2)
  t.equal({ move(t, bob, "take", "wood", 1) }, { false, "The chest is closed." })
end)

tellus.test("only what fits is moved, and what is full or empty refuses", function(t)
  local ann = t.join("Ann")
  local chest = open_chest(t, ann)
  t.equal({ move(t, ann, "put", "apple", 1) }, { false, "Your bag has no apples." })
  t.equal({ move(t, ann, "take", "wood", 1) }, { false, "The chest has no wood." })
  ann.avatar.bag, chest.store = { wood = 5 }, { wood = 498 }
  t.equal({ move(t, ann, "put", "wood", 5) }, { true, 2 })
  t.equal({ move(t, ann, "put", "wood", 1) }, { false, "The chest has no room for more wood." })
  t.equal({ ann.avatar.bag.wood, chest.store.wood }, { 3, 500 })
  t.equal({ move(t, ann, "take", "wood", 99) }, { true, 96 })
  t.equal({ move(t, ann, "take", "wood", 1) }, { false, "Your bag has no room for more wood." })
  t.equal({ ann.avatar.bag.wood, chest.store.wood }, { 99, 404 })
end)

tellus.test("nothing is lost or doubled, whoever puts and takes", function(t)
  local players = { t.join("Ann"), t.join("Bob"), t.join("Cy") }
  local chest = open_chest(t, table.unpack(players))
  chest.store = { wood = 450, apple = 7 }
  players[1].avatar.bag = { wood = 99 }
  local moves = 0
  for _ = 1, 400 do
    local command, item = ({ "put", "take" })[math.random(2)], ({ "wood", "apple" })[math.random(2)]
    if move(t, players[math.random(3)], command, item, math.random(99)) then moves = moves + 1 end
    local total = chest.store[item] or 0
    for _, player in ipairs(players) do
      total = total + (player.avatar.bag[item] or 0)
    end
    t.equal(total, item == "wood" and 549 or 7)
  end
  assert(moves > 100)
end)

tellus.test("a hero whose bag fills stops chopping, and is told why", function(t)
  local ann = t.join("Ann")
  local tree = tellus.spawn("tree", { x = ann.avatar.x + 1, y = ann.avatar.y })
  local full = "Your bag has no room for more wood."
  ann.avatar.bag = { wood = 98 }
  assert(t.send(ann, "chop", { tree = tree }))
  t.wait(2)
  t.equal({ ann.avatar.bag.wood, tree.chops_left, ann.avatar.progress }, { 99, 2, 1 })
  t.equal(t.events(ann), { { name = "hint", args = { text = full } } })
  t.equal({ t.send(ann, "chop", { tree = tree }) }, { false, full })
end)
