-- The crowd case of bench/workload.mjs as a game, for bench/client.mjs. It takes the same steps, so
-- a page can work out what it should hold. Lengths are centimetres, or 256ths of one where fine.
local MOVERS, SIDE, TICK_RATE = 1000, 10000, 20

tellus.game { name = "crowd", tick_rate = TICK_RATE, extent = 100, view_radius = 150 }

local hidden = tellus.int(0, SIDE * 256, { visible = "server" })
tellus.kind("wanderer", {
  hp = tellus.int(0, 1023),
  breed = tellus.int(0, 255),
  fine_x = hidden,
  fine_y = hidden,
  heading = hidden,
  speed = hidden,
})

local function draw(state, n)
  local x = state.random
  x = (x ~ x << 13) & 0xFFFFFFFF
  x = x ~ x >> 17
  state.random = (x ~ x << 5) & 0xFFFFFFFF
  return state.random % n
end

local function stride(speed, heading)
  local cosine = math.floor(256 * math.cos((heading & 255) * math.pi / 128) + 0.5)
  return math.tointeger((math.modf(speed * cosine / TICK_RATE)))
end

local function place(wanderer, x, y, heading)
  wanderer.fine_x, wanderer.fine_y, wanderer.heading = x, y, heading
  wanderer.x, wanderer.y, wanderer.facing = (x >> 8) / 100, (y >> 8) / 100, heading * 360 / 256
end

local function wander(state, wanderer)
  local heading = (wanderer.heading + draw(state, 7) - 3) & 255
  local x = wanderer.fine_x + stride(wanderer.speed, heading)
  local y = wanderer.fine_y + stride(wanderer.speed, heading - 64)
  if math.min(x, y) < 0 or math.max(x, y) >= SIDE * 256 then
    x, y, heading = wanderer.fine_x, wanderer.fine_y, (heading + 128) & 255
  end
  place(wanderer, x, y, heading)
end

tellus.on("start", function()
  local state = { random = 12345 }
  for _ = 1, MOVERS do
    local wanderer = tellus.spawn("wanderer")
    local x, y = draw(state, SIDE) * 256 + 128, draw(state, SIDE) * 256 + 128
    place(wanderer, x, y, draw(state, 256))
    wanderer.hp, wanderer.breed = draw(state, 1024), draw(state, 256)
    wanderer.speed = 150 + draw(state, 451)
  end
  tellus.data.random = state.random
end)

tellus.on("join", function(player)
  player.avatar = tellus.all("wanderer")[1]
end)

-- The crowd stands until it is asked to walk, and then takes that many steps.
tellus.command("walk", { steps = tellus.int(1, 100000) }, function(_, args)
  tellus.data.steps = args.steps
end)
tellus.event("stopped", {})

tellus.on("tick", function()
  local steps = tellus.data.steps or 0
  if steps == 0 then return end
  local state, crowd = { random = tellus.data.random }, tellus.all("wanderer")
  for _, wanderer in ipairs(crowd) do
    wander(state, wanderer)
  end
  for _ = 1, MOVERS // 200 do
    local hit = crowd[draw(state, MOVERS) + 1]
    hit.hp = (hit.hp + 1 + draw(state, 1023)) & 1023
  end
  tellus.data.random, tellus.data.steps = state.random, steps - 1
  if steps == 1 then tellus.emit("stopped", {}, { to = "all" }) end
end)
