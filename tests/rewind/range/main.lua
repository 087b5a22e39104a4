-- A shooting range, with one hare that runs at 8 m/s and swerves at random.
tellus.game { name = "range", tick_rate = 30 }
tellus.kind("hare", { hits = tellus.int(0, 100000) })
tellus.kind("post", {})
tellus.rewind { kinds = { "hare" }, seconds = 0.5 }

local SPEED = 8
local RADIUS = 0.25
local POINT = { x = tellus.fixed(-100, 100), y = tellus.fixed(-100, 100) }

tellus.on("start", function()
  tellus.data.hare = tellus.spawn("hare")
end)

tellus.on("join", function(player)
  player.avatar = tellus.spawn("post", { owner = player })
end)

tellus.on("tick", function(seconds)
  local hare = tellus.data.hare
  if hare.x ^ 2 + hare.y ^ 2 > 30 ^ 2 then
    hare.facing = math.deg(math.atan(-hare.y, -hare.x))
  elseif math.random(8) == 1 then
    hare.facing = hare.facing + math.random(-120, 120)
  end
  hare.x = hare.x + math.cos(math.rad(hare.facing)) * SPEED * seconds
  hare.y = hare.y + math.sin(math.rad(hare.facing)) * SPEED * seconds
end)

local function shoot(_, aim)
  local hare = tellus.nearby(aim, RADIUS, { kind = "hare", seen = true })[1]
  if hare then
    hare.hits = hare.hits + 1
  end
  return hare ~= nil
end

tellus.command("shoot", POINT, shoot, { rewind = true })
tellus.command("shoot_plainly", POINT, shoot)

tellus.command("look", {}, function()
  return { ticks_ago = tellus.tick() - tellus.seen_tick(), hare = tellus.seen(tellus.data.hare) }
end, { rewind = true })
