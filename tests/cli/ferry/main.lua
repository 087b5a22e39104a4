-- A game with a little of all that scenes do, for ferry.test.mjs and its own tests.
tellus.kind("hero", {
  gold = tellus.int(0, 1000),
  mood = tellus.enum { "calm", "cross" },
  bag = tellus.map(tellus.string(8), tellus.fixed(0, 10), 4),
  friends = tellus.list(tellus.entity(), 4),
  secret = tellus.string(16, { visible = "server" }),
})
tellus.kind("pet", { beats = tellus.int(0, 100000) })
tellus.kind("house", {})
tellus.stationary("house")
tellus.event("hello", { scene = tellus.string(48) })

---@param ... string
local function note(...)
  tellus.data.log = tellus.data.log or {}
  tellus.data.log[#tellus.data.log + 1] = table.concat({ ... }, " ")
end

tellus.scene_type("isle", {
  capacity = 2,
  start = function(data)
    tellus.data.given = data
    tellus.data.dice = math.random(1 << 40)
  end,
})
tellus.scene_type("fair", { public = true, capacity = 2, close_after = 2 })

tellus.on("join", function(player)
  note("join", player.name)
  player.avatar = player.avatar or tellus.spawn("hero", { owner = player, gold = 10 })
end)

tellus.on("leave", function(player)
  note("leave", player.name)
end)

tellus.on("depart", function(player, to)
  note("depart", player.name, to)
end)

tellus.on("arrive", function(player, from)
  note("arrive", player.name, from)
  player.avatar.gold = math.min(player.avatar.gold + 1, 1000)
  tellus.emit("hello", { scene = tellus.scene().name }, { to = player })
end)

tellus.on("stay", function(player, scene, why)
  note("stay", player.name, scene, why)
end)

tellus.on("bounce", function(scene, why, name, data)
  note("bounce", scene, why, name or "-", data.text or "-")
end)

tellus.message("word", function(data, from)
  note("word", from, data.text)
end)

tellus.timer("beat", function(pet)
  pet.beats = pet.beats + 1
end)

tellus.command("sail", {}, function(player)
  if tellus.scene().name ~= "main" then
    tellus.send("main", "word", { text = "ahoy" })
    player:move_to("main")
  else
    player:move_to("isle-" .. player.id % 2, { type = "isle" })
  end
end)
