local PLACES = { "main", "camp-a", "camp-b", "camp-c" }

---@param bot tellus.Bot
return function(bot)
  local deed = math.random(4)
  if deed == 1 then
    bot.send("travel", { to = PLACES[math.random(#PLACES)] })
  elseif deed == 2 then
    bot.send("trade", {})
  else
    bot.send("make", { label = "bot" .. bot.number })
  end
end
