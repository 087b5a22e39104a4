-- A game for the tests of clients that change scene. A guest's count goes with it, so a command
-- that ran twice, or was not answered truthfully, is noticed.
tellus.game { name = "inn", tick_rate = 20 }

tellus.kind("guest", { count = tellus.int(0, 1000000) })
tellus.kind("sign", { scene = tellus.string(48) })
tellus.event("note", { text = tellus.string(64), about = tellus.entity("guest") })

local function put_up_sign()
  tellus.spawn("sign", { scene = tellus.scene().name })
end

tellus.on("start", put_up_sign)
tellus.scene_type("room", { public = true, capacity = 2, close_after = 600, start = put_up_sign })
tellus.scene_type("attic", { start = put_up_sign })

tellus.on("join", function(player)
  player.avatar = tellus.spawn("guest", { owner = player, count = player.data.count })
end)

tellus.on("leave", function(player)
  player.data.count = player.avatar.count
  player.avatar:remove()
end)

for _, moment in ipairs { "depart", "arrive" } do
  tellus.on(moment, function(player)
    local text = moment .. " " .. tellus.scene().name
    tellus.emit("note", { text = text, about = player.avatar }, { to = player })
  end)
end

tellus.command("count", {}, function(player)
  player.avatar.count = player.avatar.count + 1
  return player.avatar.count
end)

tellus.command("go", { scene = tellus.string(48) }, function(player, args)
  player:move_to(args.scene, { type = args.scene ~= "main" and "attic" or nil })
  return "going"
end)

tellus.command("close", {}, function()
  tellus.close_scene()
  return "closing"
end)
