-- The game of `tellus bench scenes`: eight runners who never stop, and a ball to knock about.
tellus.game { name = "match", tick_rate = 20, view_radius = 100 }

local HALF_PITCH, STRIDE, REACH = 30, 0.3, 2

tellus.kind("runner", { name = tellus.string(32), kicks = tellus.int(0, 9999) })
tellus.kind("ball", {})

tellus.scene_type("match", {
  capacity = 8,
  start = function() tellus.data.ball = tellus.spawn("ball") end,
})

tellus.on("join", function(player)
  player.avatar = tellus.spawn("runner", { name = player.name, owner = player })
end)

tellus.on("leave", function(player) player.avatar:remove() end)

tellus.command("steer", { facing = tellus.int(0, 359) }, function(player, args)
  player.avatar.facing = args.facing
end)

-- A runner who leaves the pitch comes back in at the far side.
tellus.on("tick", function()
  local ball = tellus.data.ball
  if not ball then return end
  local ball_x, ball_y = ball.x, ball.y
  for _, runner in ipairs(tellus.all("runner")) do
    local angle = math.rad(runner.facing)
    local dx, dy = STRIDE * math.cos(angle), STRIDE * math.sin(angle)
    local x = (runner.x + dx + HALF_PITCH) % (2 * HALF_PITCH) - HALF_PITCH
    local y = (runner.y + dy + HALF_PITCH) % (2 * HALF_PITCH) - HALF_PITCH
    runner.x, runner.y = x, y
    if (ball_x - x) ^ 2 + (ball_y - y) ^ 2 < REACH ^ 2 then
      ball.x, ball.y = x + 10 * dx, y + 10 * dy
      runner.kicks = (runner.kicks + 1) % 10000
    end
  end
end)
