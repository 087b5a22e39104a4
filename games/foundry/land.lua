-- The land: fields of ore, as a tile grid for drills and as entities for clients. Ore never runs
-- out, so a richer field is a larger one, with room for more drills.

local catalogue = require "catalogue"
local protocol = require "protocol"

local land = {}

---@class Field
---@field ore string
---@field x integer of its centre, which is a corner of four tiles
---@field y integer
---@field radius number all within it is ore, and it bulges beyond that by chance

local EDGE = protocol.EDGE
local BARE = "."
local BULGE = 0.3 -- the most, as a share of the radius
local HOMELAND = 42 -- within which only the home fields have their centres
local SMALLEST, LARGEST = 6, 12 -- radii, at the homeland's border and at the edge
local GAP = 14 -- the least between two fields, leaving their bulges out
local ATTEMPTS = 160 -- at finding a place for a field

---These are in every world, since the starter factory and the hints rely on them.
---@type Field[]
local HOME_FIELDS = {
  { ore = "iron-ore", x = -13, y = 6, radius = 7.2 },
  { ore = "coal", x = -13, y = -9, radius = 5.5 },
  { ore = "copper-ore", x = 16, y = 5, radius = 6.5 },
  { ore = "stone", x = 9, y = -8, radius = 4.5 },
}

-- The other fields take these in turn.
local ORES = { "iron-ore", "copper-ore", "coal", "iron-ore", "stone", "copper-ore", "iron-ore" }

---@type table<string, string>
local ORE_OF_TILE = {}
for name, item in pairs(catalogue.items) do
  if item.tile then ORE_OF_TILE[item.tile] = name end
end

---@param x number
---@param y number
---@return number
local function length(x, y)
  return math.sqrt(x * x + y * y)
end

---@param field Field
---@param others Field[]
---@return boolean
local function is_apart(field, others)
  for _, other in ipairs(others) do
    local between = length(field.x - other.x, field.y - other.y) - field.radius - other.radius
    if between < GAP then return false end
  end
  return true
end

---@return Field[]
local function scatter_fields()
  local fields = { table.unpack(HOME_FIELDS) }
  local bound = EDGE - protocol.FIELD_SIZE // 2
  for _ = 1, ATTEMPTS do
    local x, y = math.random(-bound, bound), math.random(-bound, bound)
    local remoteness = math.min(1, (length(x, y) - HOMELAND) / (bound - HOMELAND))
    local radius = SMALLEST + (LARGEST - SMALLEST) * remoteness
    local field = { ore = ORES[#fields % #ORES + 1], x = x, y = y, radius = radius }
    if remoteness >= 0 and is_apart(field, fields) then fields[#fields + 1] = field end
  end
  return fields
end

---Draws a field as a square of rows. It does not bulge towards the hub, so the yard stays bare.
---@param field Field
---@return string[]
local function draw(field)
  local broad, fine = math.random() * 2 * math.pi, math.random() * 2 * math.pi
  local homeward = math.atan(-field.y, -field.x)
  local function rim(angle)
    local wave = 0.5 + 0.3 * math.sin(3 * angle + broad) + 0.2 * math.sin(5 * angle + fine)
    return field.radius * (1 + BULGE * wave * math.abs(math.sin((angle - homeward) / 2)) ^ 2)
  end
  local half = math.ceil(field.radius * (1 + BULGE))
  local tile, rows = catalogue.items[field.ore].tile, {}
  for y = 0.5 - half, half do
    local row = {}
    for x = 0.5 - half, half do
      row[#row + 1] = length(x, y) <= rim(math.atan(y, x)) and tile or BARE
    end
    rows[#rows + 1] = table.concat(row)
  end
  return rows
end

---@param field Field
local function lay(field)
  local rows = draw(field)
  local half = #rows // 2
  for down, row in ipairs(rows) do
    for across, tile in row:gmatch("()([^.])") do
      tellus.tiles.set({ x = field.x - half + across - 1, y = field.y - half + down - 1 }, tile)
    end
  end
  tellus.spawn("ore", { x = field.x, y = field.y, ore = field.ore, rows = rows }):show("always")
end

function land.generate()
  local bare_row = BARE:rep(2 * EDGE)
  tellus.tiles.create(bare_row:rep(2 * EDGE, "\n"), { x = -EDGE, y = -EDGE })
  for _, field in ipairs(scatter_fields()) do
    lay(field)
  end
end

---@param tile tellus.Point
---@return string? ore
function land.ore_at(tile)
  return ORE_OF_TILE[tellus.tiles.get { x = tile.x, y = tile.y }]
end

return land
