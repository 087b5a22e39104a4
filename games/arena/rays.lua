-- Straight lines across the arena. An aim is in degrees from +x towards +y.
tellus.shared()

local rays = {}

local HALVINGS = 9 -- which find a wall to within 4 cm at 16 m

---@param from tellus.Place
---@param aim number
---@param distance number
---@return tellus.Point
function rays.point(from, aim, distance)
  local radians = math.rad(aim)
  return { x = from.x + distance * math.cos(radians), y = from.y + distance * math.sin(radians) }
end

---@param from tellus.Place
---@param to tellus.Place
---@return number
function rays.aim(from, to)
  return math.deg(math.atan(to.y - from.y, to.x - from.x))
end

---How far a ray gets before a wall stops it.
---@param from tellus.Place
---@param aim number
---@param range number
---@return number
function rays.reach(from, aim, range)
  if tellus.tiles.sight(from, rays.point(from, aim, range)) then return range end
  local clear, blocked = 0, range
  for _ = 1, HALVINGS do
    local middle = (clear + blocked) / 2
    if tellus.tiles.sight(from, rays.point(from, aim, middle)) then
      clear = middle
    else
      blocked = middle
    end
  end
  return clear
end

---How far along a ray a place lies, and how far to one side.
---@param from tellus.Place
---@param aim number
---@param place tellus.Place
---@return number along
---@return number aside
function rays.measure(from, aim, place)
  local cos, sin = math.cos(math.rad(aim)), math.sin(math.rad(aim))
  local dx, dy = place.x - from.x, place.y - from.y
  return dx * cos + dy * sin, math.abs(dy * cos - dx * sin)
end

return rays
