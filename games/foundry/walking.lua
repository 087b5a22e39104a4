-- Walking. A held key is one step, which ends at the edge of the land, so a viewer pays only when
-- the direction changes. Nothing is in the way, and all follows from the hero and the command.

tellus.shared()

local protocol = require "protocol"

local walking = { SPEED = 9 } -- tiles a second

local BOUND = protocol.EDGE - 0.5

---How far a hero can go along one axis. One who is not going that way, or is at the edge already,
---is not held back by it.
---@param at number
---@param sign integer
---@return integer sign, number room
local function room_along(at, sign)
  local room = BOUND - at * sign
  if sign == 0 or room <= 0 then return 0, math.huge end
  return sign, room
end

---@param hero tellus.Entity
---@param direction { dx: integer, dy: integer }
function walking.move(hero, direction)
  local dx, room_x = room_along(hero.x, direction.dx)
  local dy, room_y = room_along(hero.y, direction.dy)
  if dx == 0 and dy == 0 then
    hero:animate { action = "stand" }
    return
  end
  local room = math.min(room_x, room_y)
  hero:animate {
    action = "walk",
    xyz = { hero.x + dx * room, hero.y + dy * room },
    facing = "auto",
    duration = room * math.sqrt(dx * dx + dy * dy) / walking.SPEED,
  }
end

return walking
