-- How meadow's bots play: they chop trees, carry the wood to the chest, stroll, look into the
-- cellar, team up for a dungeon and talk. A bot remembers nothing, so each turn it follows its whim
-- from what it sees.

local WHIM_SECONDS = 15
local SETTLING_SECONDS = 60 -- of a new island, in which all stay on it
local FULL_BAG = 9 -- logs
local CHEST_REACH = 1.9
local STROLL = 12 -- metres in x and in y
local PARTY_REACH = 3
local SHORE = 40
local TURNS_BETWEEN_LINES = 60

local CELLAR = tellus.maps.load("maps/cellar.tmx")

local LINES = { "Hello!", "Fine day for it.", "Timber!", "Who left the chest open?", "Baa." }

local function is_busy(hero)
  return hero.progress < 1
end

local function walk_home(bot)
  bot.send("walk", { x = math.random(-3, 3), y = math.random(-3, 3) })
end

local function stroll(bot, hero)
  local function near(coordinate)
    return math.max(-SHORE, math.min(SHORE, coordinate + math.random(-STROLL, STROLL)))
  end
  bot.send("walk", { x = near(hero.x), y = near(hero.y) })
end

-- Gives the chest if it is open and within reach, and else sees to that.
local function reach_chest(bot, hero)
  local chest = bot.nearest("chest")
  if not chest then return walk_home(bot) end
  if chest.step.open and hero:distance(chest) <= CHEST_REACH then return chest end
  bot.send("open", { chest = chest })
end

local function chop(bot, hero)
  if (hero.bag.wood or 0) >= FULL_BAG then
    local chest = reach_chest(bot, hero)
    if not chest then return end
    for item, amount in pairs(hero.bag) do
      bot.send("put", { chest = chest, item = item, most = amount })
    end
    return bot.send("close", { chest = chest })
  end
  local tree = bot.nearest("tree", function(tree) return tree.chops_left > 0 end)
  if not tree then return stroll(bot, hero) end
  bot.send("chop", { tree = tree })
end

local function fetch_apple(bot, hero)
  if hero.bag.apple then return stroll(bot, hero) end
  local chest = reach_chest(bot, hero)
  if not chest then return end
  if not chest.store.apple then return stroll(bot, hero) end
  bot.send("take", { chest = chest, item = "apple", most = 1 })
end

local function use_door(bot)
  local door = bot.nearest("door")
  if not door then return walk_home(bot) end
  bot.send("enter", { door = door })
end

local function pace_cellar(bot)
  local column, row = math.random(CELLAR.columns) - 1, math.random(CELLAR.rows) - 1
  if CELLAR:tile("Floor", column, row) and not CELLAR:tile("Furniture", column, row) then
    local place = CELLAR:place(column, row)
    bot.send("walk", { x = place.x, y = place.y })
  end
end

local function use_gate(bot)
  local gate = bot.nearest("gate")
  if not gate then return walk_home(bot) end
  bot.send("pass", { gate = gate })
end

-- One with no party joins a neighbour's first.
local function delve(bot, hero)
  local neighbour = hero.party == 0 and bot.nearby("hero", PARTY_REACH)[1]
  if neighbour then return bot.send("team_up", { hero = neighbour }) end
  use_gate(bot)
end

local function plunder(bot)
  local gem = bot.nearest("gem")
  if not gem then return use_gate(bot) end
  bot.send("gather", { gem = gem })
end

local PASTIMES = { chop, chop, chop, stroll, stroll, fetch_apple, use_door }
local LATER_PASTIMES = { delve, table.unpack(PASTIMES) }

---@param bot tellus.Bot
return function(bot)
  local hero = bot.avatar
  if math.random(TURNS_BETWEEN_LINES) == 1 then
    bot.send("say", { text = LINES[math.random(#LINES)] })
  end
  if not hero or is_busy(hero) then return end
  if bot.scene_type == "dungeon" then return plunder(bot) end
  local pastime = bot.whim(WHIM_SECONDS, bot.time < SETTLING_SECONDS and PASTIMES or LATER_PASTIMES)
  if bot.plane == "cellar" then pastime = pastime == use_door and pace_cellar or use_door end
  pastime(bot, hero)
end
