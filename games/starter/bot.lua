-- How the bots of `tellus bots` and `tellus run --bots` play. Each has two turns a second.

---@param bot tellus.Bot
return function(bot)
  local coin = bot.nearest("coin")
  if coin then bot.send("run", { x = coin.x, y = coin.y }) end
end
