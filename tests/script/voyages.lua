-- The game of test_script_voyages.c. Coins are only handed on, so their number never changes.
tellus.game { tick_rate = 4 }
tellus.kind("hero", { coins = tellus.int(0, 1000), pet = tellus.entity("pet") })
tellus.kind("pet", { beats = tellus.int(0, 1000000) })
tellus.kind("litter", {})

local names = { "main", "a", "b", "c", "d" }

local function name_it()
  tellus.data.me = tellus.spawn("litter", {}).id
  tellus.data.heard, tellus.data.sent = {}, 0
end

tellus.on("start", function()
  name_it()
  tellus.data.chest = 0
end)
tellus.scene_type("inn", { public = true, capacity = 2, close_after = 3, start = name_it })
tellus.scene_type("cave", { capacity = 3, start = name_it })

tellus.timer("beat", function(pet)
  pet.beats = pet.beats + 1
end)

tellus.on("join", function(player)
  if player.data.pulse then return end
  local pet = tellus.spawn("pet", { owner = player })
  player.avatar = tellus.spawn("hero", { owner = player, coins = 100, pet = pet })
  player.data.pulse = pet:every(1, "beat")
end)

tellus.on("depart", function()
  tellus.spawn("litter", {}):remove()
  if math.random(5) == 1 then error("on purpose") end
end)

tellus.on("arrive", function(player)
  assert(player.avatar.pet.owner == player, "FAULT: the pet is lost")
  if math.random(5) == 1 then error("on purpose") end
end)

tellus.on("stay", function() end)

-- A coin that is in a scene, and not in a purse, goes on to main's chest.
local function pocket()
  if tellus.scene().name == "main" then
    tellus.data.chest = tellus.data.chest + 1
  else
    tellus.send("main", "coin", {})
  end
end

tellus.message("coin", function(data)
  if data.number then
    assert(data.number > (tellus.data.heard[data.writer] or 0), "FAULT: a message is out of order")
    tellus.data.heard[data.writer] = data.number
  end
  pocket()
end)

tellus.on("bounce", function(_, _, name)
  if name == "coin" then pocket() end
end)

local where = { scene = tellus.int(1, #names), fail = tellus.bool() }

local function act(name, deed)
  tellus.command(name, where, function(player, args)
    deed(player, names[args.scene], args.scene % 2 == 0 and "inn" or "cave")
    if args.fail then tellus.refuse("undone") end
  end)
end

act("go", function(player, scene, type)
  if scene ~= tellus.scene().name then
    player:move_to(scene, { type = scene ~= "main" and math.random(3) > 1 and type or nil })
  end
end)

act("pay", function(player, scene)
  if player.avatar.coins == 0 then return end
  player.avatar.coins = player.avatar.coins - 1
  tellus.data.sent = tellus.data.sent + 1
  tellus.send(scene, "coin", { writer = tellus.data.me, number = tellus.data.sent })
end)

act("open", function(_, scene, type)
  tellus.open_scene(scene, type)
end)

act("close", function(_, scene)
  if scene ~= "main" then tellus.close_scene(scene) end
end)
