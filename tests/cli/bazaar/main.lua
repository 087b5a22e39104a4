-- A little of all that a world can hold, and each way in which a handler can end. Tests put
-- `local revised = true` in the place of the next line for a second version, which migrates.
local revised = false

tellus.game { name = "bazaar", tick_rate = 10 }

local purse = revised and "coins" or "gold"
tellus.kind("trader", {
  [purse] = tellus.int(0, 1000000, { default = 100 }),
  bag = tellus.map(tellus.string(8), tellus.int(0, 1000000), 4),
})
if not revised then tellus.kind("crate", {}) end

tellus.migrate(function(trader, old)
  if old.gold then trader.coins = old.gold * 2 + math.random(9) end
end)

tellus.timer("dawn", function(_, data)
  data.days = data.days + 1
  tellus.data.weather = { days = data.days, wind = math.random() }
  tellus.tiles.set({ x = math.random(0, 3), y = 0 }, data.days % 2 == 0 and "#" or ".")
end)

tellus.timer("rot", function(crate) crate:remove() end)

tellus.on("start", function()
  tellus.tiles.create { "....", ".##." }
  tellus.every(0.7, "dawn", { days = 0 })
end)

tellus.on("join", function(player)
  player.data.visits = (player.data.visits or 0) + 1
  player.avatar = player.avatar or tellus.spawn("trader", { owner = player })
end)

tellus.on("leave", function(player)
  if math.random(3) == 1 then player.avatar:remove() end
end)

tellus.on("tick", function()
  for _, trader in ipairs(tellus.all("trader")) do
    if math.random(20) == 1 then trader.bag.dust = (trader.bag.dust or 0) + 1 end
  end
end)

local function command(name, handler)
  tellus.command(name, { n = tellus.int(0, 9) }, function(player, args)
    player.avatar[purse] = player.avatar[purse] + math.random(5) -- undone, if the rest fails
    handler(player, args.n)
  end)
end

command("walk", function(player, n)
  player.avatar:animate { xyz = { x = n, y = math.random(9) }, duration = 1.5 }
end)

command("drop", function(player, n)
  player.avatar:show(n > 4 and "never" or nil)
  if not revised then tellus.spawn("crate", { x = n, plane = "cellar" }):after(n, "rot") end
end)

command("haggle", function(_, n)
  if n > 4 then tellus.refuse("too dear") end
end)

command("offend", function(player, n)
  if n == 0 then player:ban("for a while", 2) end
  if n == 1 then player:kick("be off") end
end)

command("stumble", function() error("a mistake") end)

command("spin", function()
  while true do math.random() end
end)

command("dawdle", function()
  for _ = 1, 1500 do math.abs(1) end
end)
