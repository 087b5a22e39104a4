-- A game for the tests beside it, which try the outside from within the sandbox.
tellus.game { name = "post" }
tellus.kind("parcel", { marks = tellus.list(tellus.int(0, 9), 4) })
tellus.host("shop", "https://Shop.example:443/")
tellus.host("near", "http://[::1]:8080")

tellus.command("redeem", { code = tellus.string(32) }, function(player, args)
  local request = { url = "https://shop.example/redeem", json = { code = args.code } }
  tellus.request(request, "redeemed", { player = player.id })
end)

tellus.reply("redeemed", function(reply, data)
  local player = tellus.player(data.player)
  if player then
    player.data.outcome = reply.ok and tellus.json.decode(reply.body) or reply.error or reply.status
  end
end)

tellus.backend("whois", function(args)
  local player = tellus.player_of(args.account)
  return player and { name = player.name } or tellus.refuse("away")
end)
