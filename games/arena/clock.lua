-- A cooldown or a buff is kept as the tick on which it ends. The server then has nothing to count
-- down, and so writes nothing that a client's guess could disagree with. Time is counted from the
-- tick for which a command was sent, so the guess stands even if the command is held up.
tellus.shared()

local clock = {}

clock.RATE = 30

---The tick that is this long from now.
---@param seconds number
---@return integer
function clock.after(seconds)
  return tellus.sent_tick() + math.floor(seconds * clock.RATE + 0.5)
end

---@param tick integer? One that was never set has come.
---@return boolean
function clock.has_come(tick)
  return tellus.sent_tick() >= (tick or 0)
end

return clock
