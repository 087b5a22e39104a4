-- A game for counting: traders carry items between camps, and leave some for each other. Nothing
-- is ever removed, so each item that was made must be in exactly one place for ever.
tellus.game { name = "caravan", tick_rate = 20 }

tellus.kind("trader", { name = tellus.string(32) })
tellus.kind("item", { label = tellus.string(48) })

tellus.scene_type("camp", {})
tellus.scene_type("tent", { close_after = 0.5 })

tellus.on("join", function(player)
  player.avatar = player.avatar or tellus.spawn("trader", { name = player.name, owner = player })
end)

tellus.command("make", { label = tellus.string(48) }, function(player, args)
  tellus.spawn("item", { label = args.label, owner = player })
end)

-- Takes an item that was left, and leaves one. A tent would take those with it when it closes.
tellus.command("trade", {}, function(player)
  if tellus.scene().type == "tent" then return tellus.refuse("not in a tent") end
  local left, own
  for _, item in ipairs(tellus.all("item")) do
    if not item.owner then left = left or item end
    if item.owner == player then own = item end
  end
  if left then left.owner = player end
  if own then own.owner = nil end
end)

tellus.command("travel", { to = tellus.string(48) }, function(player, args)
  if args.to == tellus.scene().name then return tellus.refuse("already there") end
  local type = args.to:match("^(%l+)%-[%l%d-]+$")
  if args.to ~= "main" and type ~= "camp" and type ~= "tent" then
    return tellus.refuse("there is no such place")
  end
  player:move_to(args.to, { type = type })
  player.data.is_moving = true
end)

for _, moment in ipairs { "arrive", "stay" } do
  tellus.on(moment, function(player) player.data.is_moving = nil end)
end

tellus.command("rest", {}, function(player)
  if player.data.is_moving then return tellus.refuse("on the way") end
end)

tellus.command("ping", {}, function() end)
