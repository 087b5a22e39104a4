-- Walking, which is the game's per-tick input. Heroes pass through each other: a client draws the
-- others in the past, so it could not guess where it would bump into them.
tellus.shared()

local buffs = require "buffs"
local clock = require "clock"
local pickups = require "pickups"

local movement = {}

movement.SPEED = 6 -- metres a second
movement.BODY = { radius = 0.4 }

---Walks for one tick. Only the direction of dx and dy counts.
---@param hero tellus.Entity
---@param dx number
---@param dy number
function movement.walk(hero, dx, dy)
  local length = math.sqrt(dx * dx + dy * dy)
  if length == 0 then return end
  local scale = movement.SPEED * buffs.factor(hero, "speed") / clock.RATE / length
  hero.x, hero.y = tellus.tiles.slide(hero, dx * scale, dy * scale, movement.BODY)
  pickups.collect(hero)
end

local key = tellus.int(-1, 1)

tellus.command("move", { dx = key, dy = key, facing = tellus.angle() }, function(player, args)
  local hero = player.avatar
  if not hero then return end
  hero.facing = args.facing
  movement.walk(hero, args.dx, args.dy)
end, { predict = true, input = true })

return movement
