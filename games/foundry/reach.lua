-- What a hero can lay hands on.

tellus.shared()

---@alias Area { x: integer, y: integer, width: integer, height: integer }

local reach = { TILES = 16, TOO_FAR = "That is out of reach." }

---Whether the nearest point of some tiles is within reach.
---@param hero tellus.Entity
---@param area Area|tellus.Structure
---@return boolean
function reach.covers(hero, area)
  local dx = math.max(area.x - hero.x, 0, hero.x - area.x - area.width)
  local dy = math.max(area.y - hero.y, 0, hero.y - area.y - area.height)
  return dx * dx + dy * dy <= reach.TILES * reach.TILES
end

---The structure on a tile, at any distance. Refuses if there is none.
---@param tile tellus.Point
---@return tellus.Structure
function reach.look(tile)
  local structure = tellus.items.at { x = tile.x, y = tile.y }
  if not structure then tellus.refuse("Nothing is built there.") end
  return assert(structure)
end

---The structure on a tile. Refuses if there is none, or it is out of reach.
---@param hero tellus.Entity
---@param tile tellus.Point
---@return tellus.Structure
function reach.touch(hero, tile)
  local structure = reach.look(tile)
  if not reach.covers(hero, structure) then tellus.refuse(reach.TOO_FAR) end
  return structure
end

return reach
