-- A game for test_native.c. `add` refuses any number but the next, so a command that ran twice, out
-- of order or not at all is noticed.
tellus.game { name = "ledger", tick_rate = 60 }

tellus.kind("clerk", { name = tellus.string(64), total = tellus.int(0, 10000) })

tellus.kind("stamp", {})

tellus.scene_type("office", { public = true, capacity = 2 })

local PARCEL = {
  flag = tellus.bool(),
  color = tellus.enum { "red", "green" },
  who = tellus.entity("clerk"),
  words = tellus.list(tellus.string(8), 4),
  stock = tellus.map(tellus.enum { "wood", "apple" }, tellus.int(0, 9), 2),
}
tellus.event("parcel", PARCEL)

tellus.on("join", function(player)
  player.avatar = tellus.spawn("clerk", { name = player.name, owner = player })
end)

tellus.on("leave", function(player)
  player.avatar:remove()
end)

tellus.command("add", { number = tellus.int(1, 10000) }, function(player, args)
  if args.number ~= player.avatar.total + 1 then return tellus.refuse("out of turn") end
  player.avatar.total = args.number
  return args.number
end)

tellus.command("echo", PARCEL, function(player, args)
  tellus.emit("parcel", args, { to = player })
end)

tellus.command("hop", {}, function(player)
  player.avatar:animate { action = "hop", xyz = { 3, 4 }, duration = 0.1 }
end)

require("hurry")

tellus.command("swear", {}, function(player)
  player:kick("mind your language")
end)

tellus.command("cheat", {}, function(player)
  player:ban("no cheating")
end)
