-- Turns names and the engine's reasons into what a player reads.

tellus.shared()

local words = {}

-- As in public/labels.js. The catalogue's own names are those that blueprints use.
local LABELS = {
  ["transport-belt"] = "belt",
  ["fast-transport-belt"] = "fast belt",
  ["express-transport-belt"] = "rapid belt",
  ["underground-belt"] = "tunnel",
  ["fast-underground-belt"] = "fast tunnel",
  ["express-underground-belt"] = "rapid tunnel",
  ["express-splitter"] = "rapid splitter",
  ["burner-inserter"] = "slow arm",
  inserter = "arm",
  ["long-handed-inserter"] = "long arm",
  ["fast-inserter"] = "fast arm",
  ["burner-mining-drill"] = "coal-fired drill",
  ["electric-mining-drill"] = "big drill",
  ["stone-furnace"] = "furnace",
  ["electric-furnace"] = "arc furnace",
  ["assembling-machine-1"] = "assembler",
  ["assembling-machine-2"] = "fast assembler",
  ["assembling-machine-3"] = "rapid assembler",
  ["wooden-chest"] = "crate",
  ["iron-chest"] = "chest",
  ["iron-gear-wheel"] = "gear",
  ["copper-cable"] = "wire",
  ["electronic-circuit"] = "circuit",
  ["stone-brick"] = "brick",
  ["steel-plate"] = "steel",
  ["automation-science-pack"] = "red science",
  ["logistic-science-pack"] = "green science",
  ["small-electric-pole"] = "pole",
}

---@param name string of an item, a recipe or a type of structure
---@return string
function words.name(name)
  return LABELS[name] or (name:gsub("-", " "))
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
