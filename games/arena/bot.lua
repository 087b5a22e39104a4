-- How bots play as clients, for `tellus bots` and `tellus check`. The arena's own opponents are in
-- robots.lua. A bot knows no walls and no cooldowns, so it slides along the one and is at times
-- refused for the other. The first few fight in the open arena, and the rest in matches.

local WHIM_SECONDS = 2
local RANGE = 8
local IN_THE_OPEN = 8
local IN_A_MATCH = 4

local WAYS = {
  { 1, 0 }, { 1, 1 }, { 0, 1 }, { -1, 1 }, { -1, 0 }, { -1, -1 }, { 0, -1 }, { 1, -1 },
}
local SKILLS = { "shot", "shot", "shot", "shot", "shot", "bolt", "bolt", "nova", "stealth" }

---Which way to press a key in order to cover a distance.
---@param distance number
---@return integer
local function key_for(distance)
  return distance > 1 and 1 or distance < -1 and -1 or 0
end

---@param bot tellus.Bot
return function(bot)
  if bot.number > IN_THE_OPEN and bot.scene == "main" then
    bot.join("bots-" .. (bot.number - IN_THE_OPEN - 1) // IN_A_MATCH + 1, "match")
  end
  local hero, enemy = bot.avatar, bot.nearest("hero")
  if not hero then return bot.input(nil) end

  local dx, dy = table.unpack(bot.whim(WHIM_SECONDS, WAYS))
  local aim = hero.facing
  if enemy then
    aim = math.deg(math.atan(enemy.y - hero.y, enemy.x - hero.x))
    if hero:distance(enemy) > RANGE and math.random(3) > 1 then
      dx, dy = key_for(enemy.x - hero.x), key_for(enemy.y - hero.y)
    end
    bot.send("cast", { skill = SKILLS[math.random(#SKILLS)], aim = aim })
  end
  bot.input("move", { dx = dx, dy = dy, facing = aim })
end
