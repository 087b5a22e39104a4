tellus.shared()

local sums = require "sums"

local PREDICT = { predict = true }
local WAGE = 1

tellus.command("run", { dx = tellus.int(-1, 1) }, function(player, args)
  player.avatar.x = player.avatar.x + args.dx / 4
end, { predict = true, input = true })

tellus.command("earn", {}, function(player)
  player.avatar.gold = player.avatar.gold + WAGE
end, PREDICT)

tellus.command("shoot", {}, function(player)
  local archer = player.avatar
  archer.arrow = tellus.spawn("arrow", { x = archer.x, owner = player })
  archer.arrow:animate { action = "fly", xyz = { 20, 0 }, duration = 5 }
  archer:animate { action = "shoot", duration = 0.1 }
  tellus.emit("twang", { arrow = archer.arrow }, { near = archer })
end, PREDICT)

tellus.command("mark", { arrow = tellus.entity("arrow") }, function(_, args)
  args.arrow.marked = true
end, PREDICT)

tellus.command("gather", { arrow = tellus.entity("arrow") }, function(_, args)
  args.arrow:remove()
end, PREDICT)

-- A client gets as far as `data`, and so never hears the refusal.
tellus.command("buy", {}, function(player)
  player.avatar.gold = player.avatar.gold - 4
  player.avatar:animate { action = "cheer", duration = 1 }
  tellus.spawn("arrow", { owner = player })
  if not tellus.data.stock then return tellus.refuse("sold out") end
end, PREDICT)

tellus.command("leap", {}, function(player)
  player.avatar.x = tellus.predicting() and 3 or 1
end, PREDICT)

tellus.command("fumble", {}, function(player)
  player.avatar.gold = 0
  error("butterfingers")
end, PREDICT)

local sum = { topic = tellus.string(16), seed = tellus.int(0, 99) }
tellus.command("sum", sum, function(player, args)
  player.avatar.digest = sums(args.topic, args.seed)
  return player.avatar.digest
end, PREDICT)
