-- The commands that are predicted.
tellus.shared()

tellus.command("pace", { dx = tellus.int(-1, 1) }, function(player, args)
  player.avatar.x = player.avatar.x + args.dx / 4
end, { predict = true, input = true })

tellus.command("stamp", { y = tellus.int(0, 9) }, function(player, args)
  tellus.spawn("stamp", { y = args.y, owner = player })
end, { predict = true })
