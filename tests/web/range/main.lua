-- A game whose commands are predicted, for predict.test.mjs. This file stays on the server.

tellus.game { name = "range", tick_rate = 50, view_radius = 40 }

tellus.kind("archer", {
  name = tellus.string(64),
  gold = tellus.int(0, 9999, { default = 10 }),
  arrow = tellus.entity("arrow"),
  digest = tellus.string(32),
})
tellus.kind("arrow", { marked = tellus.bool() })
tellus.event("twang", { arrow = tellus.entity("arrow") })

require "rules"

tellus.command("wait", {}, function() end)

tellus.on("join", function(player)
  player.avatar = tellus.spawn("archer", { name = player.name, owner = player })
end)
