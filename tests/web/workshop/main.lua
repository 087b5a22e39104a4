-- A game with a field, an argument and an event of every type, for api.test.mjs.

tellus.game { name = "workshop", tick_rate = 50, view_radius = 10 }

local function every_type(others)
  local fields = {
    flag = tellus.bool(),
    count = tellus.int(-2147483648, 2147483647, { default = 7 }),
    weight = tellus.fixed(-10, 10, { step = 0.25 }),
    aim = tellus.angle { steps = 8 },
    mood = tellus.enum { "calm", "cross" },
    words = tellus.string(16000),
    target = tellus.entity(),
    numbers = tellus.list(tellus.int(0, 9), 9),
    targets = tellus.list(tellus.entity(), 3),
    by_name = tellus.map(tellus.string(12), tellus.bool(), 3),
    by_number = tellus.map(tellus.int(-9, 9), tellus.string(4), 3),
    by_mood = tellus.map(tellus.enum { "calm", "cross" }, tellus.fixed(0, 1), 2),
  }
  for name, field in pairs(others) do
    fields[name] = field
  end
  return fields
end

tellus.kind("pawn", every_type {
  name = tellus.string(64),
  purse = tellus.int(0, 99, { visible = "owner", default = 5 }),
  secret = tellus.int(0, 99, { visible = "server" }),
})
tellus.kind("pebble", {})
tellus.event("echo", every_type {})
tellus.event("note", { text = tellus.string(80) })

tellus.on("join", function(player)
  player.avatar = tellus.spawn("pawn", { name = player.name, owner = player })
  tellus.emit("note", { text = "welcome" }, { to = player })
end)

tellus.on("leave", function(player)
  if player.avatar then player.avatar:remove() end
end)

tellus.command("set", every_type {}, function(player, args)
  for name, value in pairs(args) do
    player.avatar[name] = value
  end
  tellus.emit("echo", args, { to = player })
end)

local move = { x = tellus.fixed(-99, 99), plane = tellus.enum { "main", "cellar" } }
tellus.command("move", move, function(player, args)
  local pawn = player.avatar
  pawn.x, pawn.z, pawn.facing, pawn.plane = args.x, 2, 90, args.plane
end)

tellus.command("shout", {}, function(player)
  tellus.emit("note", { text = "mine" }, { to = player })
  tellus.emit("note", { text = "near" }, { near = player.avatar })
  tellus.emit("note", { text = "all" }, { to = "all" })
end)

local gift = { gift = tellus.entity { owned = true }, to = tellus.entity("pawn") }
tellus.command("give", gift, function(_, args)
  args.gift.owner = args.to.owner
end)

local view = { x = tellus.int(-99, 99), radius = tellus.int(1, 99) }
tellus.command("watch", view, function(player, args)
  player.avatar:remove()
  player.view_radius = args.radius
  player:look_from { x = args.x, y = 0 }
end)

tellus.command("scatter", { plane = tellus.string(9) }, function(player, args)
  player.avatar.plane = args.plane
  for _ = 1, 5000 do
    tellus.spawn("pebble", { x = math.random(-5, 5), plane = args.plane })
  end
end)

tellus.command("act", { notation = tellus.string(200) }, function(player, args)
  player.avatar:animate(args.notation)
end)

tellus.command("rethink", { notation = tellus.string(200) }, function(player, args)
  player.avatar.animation = player.avatar.animation:replaced(args.notation)
end)

tellus.command("describe", { far = tellus.bool() }, function(player, args)
  local pebble = tellus.spawn("pebble", { x = args.far and 99 or 0 })
  return { me = player.avatar, rows = { { 1.5, "é" }, { true }, { [7] = pebble } } }
end)

tellus.command("deny", {}, function()
  return tellus.refuse("not today")
end)

tellus.command("crash", {}, function(player)
  player.avatar.prse = 1
end)
