-- The charter: the one entity that has the present goal, its progress, and what is unlocked.

tellus.shared()

local counts = require "counts"
local goals = require "goals"

local charter = { GOALS = #goals.CHAIN }

---@param number integer
local function begin(number)
  local entity, goal = tellus.data.charter, goals.numbered(number)
  entity.goal, entity.title, entity.hint = number, goal.title, goal.hint
  entity.needs, entity.delivered, entity.by_hand = goal.needs, {}, goal.by_hand or false
  entity.reward, entity.unlocks = goal.reward, goal.unlocks
end

function charter.create()
  tellus.data.charter = tellus.spawn("charter", { unlocked = goals.UNLOCKED_AT_FIRST })
  tellus.data.charter:show("always")
  begin(1)
end

---Clients ask too, and have no data, so this finds the charter where it stands.
---@param recipe string
---@return boolean
function charter.has_unlocked(recipe)
  local entity = tellus.nearest({ x = 0, y = 0 }, 1, { kind = "charter" })[1]
  for _, unlocked in ipairs(entity.unlocked) do
    if unlocked == recipe then return true end
  end
  return false
end

---Whether one more of an item would count towards the goal.
---@param item string
---@param by_hand boolean
---@return boolean
function charter.needs(item, by_hand)
  local entity = tellus.data.charter
  return counts.of(entity.delivered, item) < counts.of(entity.needs, item)
    and (entity.by_hand or not by_hand)
end

---Counts one item that the goal needs. If it was the last, the next goal begins.
---@param item string
---@return tellus.Counts reward which is empty until then
function charter.deliver(item)
  local entity = tellus.data.charter
  counts.add(entity.delivered, item, 1)
  if next(counts.excess(entity.needs, entity.delivered)) then return {} end

  local number, goal = entity.goal, goals.numbered(entity.goal)
  for _, recipe in ipairs(goal.unlocks) do
    if not charter.has_unlocked(recipe) then table.insert(entity.unlocked, recipe) end
  end
  local news = { goal = number, title = goal.title, reward = goal.reward, unlocks = goal.unlocks }
  tellus.emit("goal_met", news, { to = "all" })
  begin(number + 1)
  return goal.reward
end

return charter
