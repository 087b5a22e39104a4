-- The rules, which run on the server: players race for coins in a square yard.
--
-- Keep all that changes in fields and data. The locals here are constants.

local YARD = 10 -- metres from the middle to each edge
local SPEED = 6 -- metres a second
local REACH = 0.8
local COINS = 8

tellus.game { name = "coins", tick_rate = 20, view_radius = 30 }

local function coordinate(options)
  return tellus.fixed(-YARD, YARD, options)
end

tellus.kind("runner", {
  name = tellus.string(64),
  score = tellus.int(0, 1000000000),
  goal_x = coordinate { visible = "server" },
  goal_y = coordinate { visible = "server" },
})

tellus.kind("coin", {})

tellus.event("scored", { name = tellus.string(64) })

-- Never in the very middle, where players arrive.
local function drop_coin()
  local angle, distance = math.random() * 2 * math.pi, 2 + math.random() * (YARD - 3)
  tellus.spawn("coin", { x = distance * math.cos(angle), y = distance * math.sin(angle) })
end

tellus.timer("drop_coin", drop_coin)

tellus.on("start", function()
  for _ = 1, COINS do
    drop_coin()
  end
end)

-- One who comes back is the same player, with the same data.
tellus.on("join", function(player)
  local last = player.data.last or { x = 0, y = 0, score = 0 }
  player.avatar = tellus.spawn("runner", {
    name = player.name == "guest" and "Guest " .. player.id or player.name,
    owner = player,
    score = last.score,
    x = last.x,
    y = last.y,
    goal_x = last.x,
    goal_y = last.y,
  })
end)

tellus.on("leave", function(player)
  local runner = player.avatar
  player.data.last = { x = runner.x, y = runner.y, score = runner.score }
  runner:remove()
end)

-- The arguments are checked before this runs, so no one can leave the yard.
tellus.command("run", { x = coordinate(), y = coordinate() }, function(player, args)
  player.avatar.goal_x, player.avatar.goal_y = args.x, args.y
end)

local function move(runner, stride)
  local dx, dy = runner.goal_x - runner.x, runner.goal_y - runner.y
  local distance = math.sqrt(dx * dx + dy * dy)
  if distance > 0 then
    local part = math.min(1, stride / distance)
    runner.x, runner.y = runner.x + dx * part, runner.y + dy * part
  end
end

local function collect(runner)
  for _, coin in ipairs(tellus.nearby(runner, REACH, { kind = "coin" })) do
    coin:remove()
    runner.score = runner.score + 1
    tellus.emit("scored", { name = runner.name }, { to = "all" })
    tellus.after(2, "drop_coin")
  end
end

tellus.on("tick", function(dt)
  for _, runner in ipairs(tellus.all("runner")) do
    move(runner, SPEED * dt)
    collect(runner)
  end
end)
