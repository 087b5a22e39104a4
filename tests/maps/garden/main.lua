-- A game that does with a map all that a game can.

tellus.game { name = "garden", tick_rate = 40 }

local garden = require "garden"

tellus.kind("visitor", {})
tellus.kind("gnome", { health = tellus.int(0, 9), hat = tellus.enum { "green", "red" } })

tellus.on("start", function() garden.lay_out(garden.map) end)

tellus.on("join", function(player)
  player.avatar = garden.map:spawn(garden.map:object("gate"), { owner = player }, "visitor")
end)

tellus.command("go", { plane = tellus.string(16) }, function(player, args)
  player.avatar.plane = args.plane
end)
