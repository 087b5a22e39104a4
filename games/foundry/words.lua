-- Turns names and the engine's reasons into what a player reads.

local words = {}

---@param name string of an item, a recipe or a type of structure
---@return string
function words.name(name)
  return (name:gsub("-", " "))
end

---@param reason string
---@return string
function words.sentence(reason)
  return reason:sub(1, 1):upper() .. reason:sub(2) .. "."
end

---@param recipe string
---@return string
function words.locked(recipe)
  return "The recipe for " .. words.name(recipe) .. " is not unlocked."
end

return words
