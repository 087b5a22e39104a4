-- Counts by item: an inventory, the hub's store, or a plain table. What is absent counts as none.

tellus.shared()

local counts = {}

---@param held tellus.Counts
---@param item string
---@return integer
function counts.of(held, item)
  return held[item] or 0
end

---@param held tellus.Counts
---@param item string
---@param count integer negative to take away
function counts.add(held, item, count)
  local total = counts.of(held, item) + count
  held[item] = total ~= 0 and total or nil
end

---@param held tellus.Counts
---@param more tellus.Counts
---@param times? integer -1 to take away
function counts.add_all(held, more, times)
  for item, count in pairs(more) do
    counts.add(held, item, count * (times or 1))
  end
end

---How many more of each item one has than the other, for those of which it has more.
---@param one tellus.Counts
---@param other tellus.Counts
---@return tellus.Counts
function counts.excess(one, other)
  local excess = {}
  for item, count in pairs(one) do
    if count > counts.of(other, item) then excess[item] = count - counts.of(other, item) end
  end
  return excess
end

return counts
