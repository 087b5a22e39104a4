-- How foundry's bots play: they mine for the hub, fuel what has gone out, craft, and set up drills
-- on the far fields. They remove nothing and take nothing, so they can join a real game.

local WHIM_SECONDS = 20
local WHIMS = { "quarry", "quarry", "stoke", "prospect", "tinker" }
local CLOSE = 7 -- tiles in x and in y, from which all of a job is within reach
local LOAD = 10 -- ore, for one trip to the hub
local HOMELAND = 40 -- tiles from the hub, which are left to the players
local HUB = { x = 0, y = 0 }
local DRILL = "electric-mining-drill"

---@param offset number
---@return integer
local function way(offset)
  return offset > CLOSE and 1 or offset < -CLOSE and -1 or 0
end

---Walks towards a place, and stops there.
---@param bot tellus.Bot
---@param place tellus.Point|tellus.Seen
---@return boolean arrived
local function approach(bot, place)
  local hero = assert(bot.avatar)
  local dx, dy = way(place.x - hero.x), way(place.y - hero.y)
  local arrived = dx == 0 and dy == 0
  if not arrived or hero.step.action == "walk" then bot.send("move", { dx = dx, dy = dy }) end
  return arrived
end

---@param entity tellus.Seen
---@return integer x, integer y
local function tile_of(entity)
  return math.floor(entity.x), math.floor(entity.y)
end

---@param bot tellus.Bot
---@param ore string
local function dig(bot, ore)
  local hero = assert(bot.avatar)
  local field = bot.nearest("ore", function(field) return field.ore == ore end)
  if not field or not approach(bot, field) then return end
  local x, y = tile_of(field)
  if hero.step.action ~= "mine" or hero.progress == 1 then bot.send("mine", { x = x, y = y }) end
end

---@type table<string, fun(bot: tellus.Bot, inventory: tellus.Counts)>
local pursuits = {}

function pursuits.quarry(bot, inventory)
  if (inventory.stone or 0) < LOAD then return dig(bot, "stone") end
  if approach(bot, HUB) then bot.send("put", { x = HUB.x, y = HUB.y, item = "stone" }) end
end

function pursuits.stoke(bot, inventory)
  local function is_out(machine) return machine.activity == "unfuelled" end
  local machine = bot.nearest("furnace", is_out) or bot.nearest("drill", is_out)
  if not machine or not inventory.coal then return dig(bot, "coal") end
  local x, y = tile_of(machine)
  if approach(bot, machine) then bot.send("put", { x = x, y = y, item = "coal", count = 5 }) end
end

-- A drill, two belts, an arm and a chest, in a row. The place may turn out to be taken.
function pursuits.prospect(bot, inventory)
  local field = bot.nearest("ore", function(field) return field:distance(HUB) > HOMELAND end)
  if not field or not inventory[DRILL] then return pursuits.tinker(bot, inventory) end
  if not approach(bot, field) then return end
  local x, y = tile_of(field)
  y = y + 3 * math.random(-1, 1)
  bot.send("build", {
    type = { DRILL, "transport-belt", "transport-belt", "inserter", "iron-chest" },
    x = { x - 3, x, x + 1, x + 2, x + 3 },
    y = { y - 1, y, y, y, y },
    direction = { "east", "east", "east", "east", "east" },
  })
end

function pursuits.tinker(bot, inventory)
  if not approach(bot, HUB) or #bot.avatar.crafting > 0 then return end
  if (inventory["iron-plate"] or 0) < LOAD then return bot.send("production", {}) end
  bot.send("craft", { recipe = "transport-belt", count = 1 })
end

---@param bot tellus.Bot
return function(bot)
  if bot.avatar then pursuits[bot.whim(WHIM_SECONDS, WHIMS)](bot, bot.avatar.inventory) end
end
