-- Crafting by hand. An order is paid for when it is given, makes whatever parts are missing, and
-- delivers when it is all done. So cancelling one is just paying it back.

local catalogue = require "catalogue"
local charter = require "charter"
local counts = require "counts"
local goals = require "goals"
local protocol = require "protocol"
local words = require "words"

---@class Order
---@field recipe string
---@field count integer of crafts
---@field seconds number
---@field paid tellus.Counts
---@field gives tellus.Counts its products, and any parts left over

local crafting = { SPEED = 5 } -- where a recipe's seconds are for 1

local MACHINES_ONLY = { ["automation-science-pack"] = true, ["logistic-science-pack"] = true }

---@param name string of a recipe, or of any item: a recipe has the name of what it makes
---@return boolean
local function is_for_hands(name)
  local recipe = catalogue.recipes[name]
  return recipe ~= nil and recipe.category == "crafting" and not MACHINES_ONLY[name]
end

---- Planning

---Does some crafts on paper. What cannot be made, and is lacking, falls below zero.
---@param stock tellus.Counts
---@param name string
---@param crafts integer
---@return number seconds
local function rehearse(stock, name, crafts)
  local recipe = catalogue.recipes[name]
  local seconds = crafts * recipe.seconds
  for part, each in pairs(recipe.ingredients) do
    local missing = crafts * each - counts.of(stock, part)
    if missing > 0 and is_for_hands(part) and charter.has_unlocked(part) then
      local batch = catalogue.recipes[part].products[part]
      seconds = seconds + rehearse(stock, part, (missing + batch - 1) // batch)
    end
    counts.add(stock, part, -crafts * each)
  end
  counts.add_all(stock, recipe.products, crafts)
  return seconds
end

---Refuses if materials are lacking.
---@param inventory tellus.Counts
---@param recipe string
---@param count integer
---@return Order
local function plan(inventory, recipe, count)
  local stock, lacking = {}, {}
  counts.add_all(stock, inventory)
  local seconds = rehearse(stock, recipe, count) / crafting.SPEED
  for item, left in pairs(stock) do
    if left < 0 then lacking[#lacking + 1] = -left .. " more " .. words.name(item) end
  end
  if #lacking > 0 then tellus.refuse("You need " .. table.concat(lacking, " and ") .. ".") end
  local paid, gives = counts.excess(inventory, stock), counts.excess(stock, inventory)
  return { recipe = recipe, count = count, seconds = seconds, paid = paid, gives = gives }
end

---- The queue

---@param hero tellus.Entity
local function show_orders(hero)
  local recipes, crafts = {}, {}
  for number, order in ipairs(hero.data.orders) do
    recipes[number], crafts[number] = order.recipe, order.count
  end
  hero.crafting, hero.crafting_counts = recipes, crafts
end

---@param hero tellus.Entity
local function begin_first(hero)
  tellus.cancel(hero.data.crafting_timer)
  local order = hero.data.orders[1]
  if not order then return end
  local ticks = math.floor(order.seconds * protocol.TICK_RATE + 0.5)
  hero.crafting_began, hero.crafting_due = tellus.tick(), tellus.tick() + ticks
  hero.data.crafting_timer = hero:after(order.seconds, "crafted")
end

---Ends an order, and hands the hero either what it makes or what was paid for it.
---@param hero tellus.Entity
---@param number integer
---@param outcome "gives"|"paid"
---@return tellus.Counts
local function close(hero, number, outcome)
  local gained = {}
  counts.add_all(gained, hero.data.orders[number][outcome])
  counts.add_all(hero.inventory, gained)
  table.remove(hero.data.orders, number)
  show_orders(hero)
  if number == 1 then begin_first(hero) end
  return gained
end

tellus.timer("crafted", function(hero)
  close(hero, 1, "gives")
end)

---@param hero tellus.Entity
---@param args { recipe: string, count: integer }
function crafting.craft(hero, args)
  local name, orders = words.name(args.recipe), hero.data.orders
  if not charter.has_unlocked(args.recipe) then tellus.refuse(words.locked(args.recipe)) end
  if not is_for_hands(args.recipe) then tellus.refuse("Only a machine can make " .. name .. ".") end
  if #orders == protocol.MOST_ORDERS then
    tellus.refuse("You cannot have more than " .. protocol.MOST_ORDERS .. " orders at once.")
  end
  local order = plan(hero.inventory, args.recipe, args.count)
  counts.add_all(hero.inventory, order.paid, -1)
  orders[#orders + 1] = order
  show_orders(hero)
  if #orders == 1 then begin_first(hero) end
end

---@param hero tellus.Entity
---@param args { order: integer }
---@return tellus.Counts
function crafting.cancel(hero, args)
  if not hero.data.orders[args.order] then tellus.refuse("There is no such order.") end
  return close(hero, args.order, "paid")
end

---@param hero tellus.Entity
function crafting.cancel_all(hero)
  for number = #hero.data.orders, 1, -1 do
    close(hero, number, "paid")
  end
end

---Every recipe that can ever be unlocked, in that order, as the command "catalogue" gives them.
---@return table[]
function crafting.describe_recipes()
  local described = {}
  for goal = 0, #goals.CHAIN do
    for _, name in ipairs(goal == 0 and goals.UNLOCKED_AT_FIRST or goals.CHAIN[goal].unlocks) do
      local description = { name = name, goal = goal, by_hand = is_for_hands(name) }
      for key, value in pairs(catalogue.recipes[name]) do
        description[key] = value
      end
      described[#described + 1] = description
    end
  end
  return described
end

return crafting
