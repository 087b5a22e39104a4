-- A game with every sort of state, all of which bears on what happens next.
tellus.game { name = "attic", view_radius = 12 }

local item = tellus.enum { "pin", "key", "gem" }

tellus.kind("pawn", {
  name = tellus.string(64),
  bag = tellus.map(item, tellus.int(0, 1000), 3, { visible = "owner" }),
  trail = tellus.list(tellus.fixed(-50, 50), 4),
  friend = tellus.entity(),
  heading = tellus.angle(),
  tired = tellus.bool { visible = "server" },
})
tellus.kind("moth", { age = tellus.int(0, 1000000) })

local function spot()
  return math.random(1, 800) / 100, math.random(1, 400) / 100
end

tellus.on("start", function()
  local rows = { "#########", "#...#...#", "#.......#", "#..~....#", "#########" }
  tellus.tiles.create(rows, { legend = { ["~"] = { cost = 3 } } })
  tellus.data.visits = {}
  tellus.every(0.35, "hatch", { hatched = 0 })
end)

tellus.timer("hatch", function(_, data)
  data.hatched = data.hatched + 1
  local x, y = spot()
  local plane = data.hatched % 5 == 0 and "loft" .. data.hatched % 3 or "main"
  local moth = tellus.spawn("moth", { x = x, y = y, plane = plane })
  moth.data.eggs = { 0.5, true }
  moth:prioritise(math.random(-4, 4))
  moth:show(({ "never", "always", "nearby" })[math.random(3)])
  moth.data.flutter = moth:every(0.5 + math.random(), "flutter")
  moth:after(math.random(2, 30), "die")
end)

tellus.timer("flutter", function(moth)
  moth.age = moth.age + #tellus.nearby(moth, 2) + moth:priority() + 4
  moth:animate({ action = "fly", xyz = { spot() }, duration = 1.7 }, { wings = moth.age })
  table.insert(moth.data.eggs, moth.x)
end)

tellus.timer("die", function(moth)
  moth:remove()
end)

tellus.on("join", function(player)
  local x, y = spot()
  player.avatar = tellus.spawn("pawn", { owner = player, name = player.name, x = x, y = y })
  table.insert(tellus.data.visits, { who = player.avatar, at = tellus.tick() })
end)

tellus.on("leave", function(player)
  player.avatar:remove()
end)

tellus.on("tick", function()
  tellus.data.dice = (tellus.data.dice or 0) ~ math.random(1 << 40)
end)

tellus.command("walk", { x = tellus.fixed(1, 8), y = tellus.fixed(1, 4) }, function(player, args)
  local pawn = player.avatar
  local x, y = tellus.tiles.slide(pawn, args.x - pawn.x, args.y - pawn.y, { radius = 0.2 })
  pawn:animate { action = "walk", xyz = { x, y }, facing = "auto", duration = 1.3 }
  pawn.trail = { x, y, pawn.trail[1] }
  pawn.heading, pawn.tired = pawn.facing, not pawn.tired
end)

tellus.command("catch", { moth = tellus.entity("moth"), item = item }, function(player, args)
  local pawn = player.avatar
  pawn.bag[args.item] = ((pawn.bag[args.item] or 0) + 1) % 1000
  pawn.friend = args.moth
  player.data.caught = { moth = args.moth, count = #args.moth.data.eggs }
  args.moth:show(args.moth:showing(player) and "never" or "always", player)
  if args.moth.age % 3 == 0 then tellus.cancel(args.moth.data.flutter) end
  if args.moth.age % 7 == 0 then tellus.refuse("it got away") end
end)

tellus.command("dig", { x = tellus.int(1, 7), wall = tellus.bool() }, function(player, args)
  tellus.tiles.set({ x = args.x + 0.5, y = 2.5 }, args.wall and "#" or ".")
  player.view_radius = 2 + args.x
  if math.random(60) == 1 then player:kick("too noisy") end
end)
