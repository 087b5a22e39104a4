-- All that foundry's server and its clients say to each other. schema.ts is written from it for
-- the page, and types.ts adds the commands' results.
--
-- A tile is a metre, y points down, and a command names a structure by any tile that it covers.

tellus.shared()

local catalogue = require "catalogue"

local protocol = {
  TICK_RATE = 20,
  EDGE = 160, -- tiles run from -EDGE to EDGE - 1, in x and in y
  MOST_HELD = 1000000000, -- of one item, by a hero or the hub
  MOST_MOVED = 10000, -- by one put or take
  MOST_PLACEMENTS = 256, -- in one build
  MOST_CRAFTS = 1000, -- in one order
  MOST_ORDERS = 16, -- of one hero
  FIELD_SIZE = 32, -- the most tiles across a field of ore
}

tellus.game { name = "foundry", tick_rate = protocol.TICK_RATE, view_radius = 72, extent = 200 }

---@param named table<string, any>
---@param first? string a name to put before the keys of `named`
---@return tellus.Type
local function enum_of(named, first)
  local names = { first }
  for name in pairs(named) do
    names[#names + 1] = name
  end
  return tellus.enum(names)
end

local item, item_or_none = enum_of(catalogue.items), enum_of(catalogue.items, "none")
local recipe, recipe_or_none = enum_of(catalogue.recipes), enum_of(catalogue.recipes, "none")
local side = tellus.enum { "either", "left", "right" }
local tile = tellus.int(-protocol.EDGE, protocol.EDGE - 1)
local goal_number = tellus.int(1, 1000000)
local OWNER = { visible = "owner" }

---@param options? tellus.TypeOptions
---@return tellus.Type
local function counts(options)
  return tellus.map(item, tellus.int(0, protocol.MOST_HELD), 512, options)
end

---- Kinds. Heroes, ore, the hub and the charter are seen at any distance.

-- Its step's action is "walk", "mine" or "stand".
tellus.kind("hero", {
  name = tellus.string(64),
  color = tellus.int(0, 7),
  inventory = counts(OWNER),

  -- Its orders to craft. The first is under way between two ticks.
  crafting = tellus.list(recipe, protocol.MOST_ORDERS, OWNER),
  crafting_counts = tellus.list(tellus.int(1, protocol.MOST_CRAFTS), protocol.MOST_ORDERS, OWNER),
  crafting_began = tellus.int(0, 0xFFFFFFFF, OWNER),
  crafting_due = tellus.int(0, 0xFFFFFFFF, OWNER),
})

-- A grid is not sent to clients, so this carries one field of it, and stands at its centre. In a
-- row, "." is bare ground.
tellus.kind("ore", {
  ore = item,
  rows = tellus.list(tellus.string(protocol.FIELD_SIZE), protocol.FIELD_SIZE),
})

-- There is one, which has the present goal.
tellus.kind("charter", {
  goal = goal_number,
  title = tellus.string(64),
  hint = tellus.string(400),
  needs = counts(),
  delivered = counts(),
  by_hand = tellus.bool(), -- whether what is put in the hub by hand counts
  reward = counts(),
  unlocks = tellus.list(recipe, 16), -- when this goal is met
  unlocked = tellus.list(recipe, 256),
})

protocol.hub_fields = { store = counts() }

---- Events

-- The reward is then in the hub's store.
tellus.event("goal_met", {
  goal = goal_number,
  title = tellus.string(64),
  reward = counts(),
  unlocks = tellus.list(recipe, 16),
})

---- Commands

---@param type tellus.Type
---@return tellus.Type
local function column(type)
  return tellus.list(type, protocol.MOST_PLACEMENTS)
end

local buildable = {} -- which sources and sinks are not
for name in pairs(catalogue.structures) do
  buildable[name] = catalogue.items[name]
end

local most_moved = tellus.int(0, protocol.MOST_MOVED) -- where 0 stands for that limit

---The arguments of each.
---@type table<string, tellus.Fields>
protocol.commands = {
  move = { dx = tellus.int(-1, 1), dy = tellus.int(-1, 1) }, -- holds until the next
  mine = { x = tile, y = tile }, -- goes on for a stack, or until `stop` or `move`
  stop = {}, -- ends mining, and nothing else

  -- `count` is of crafts. Missing parts are made too, and all arrives when the order is done.
  craft = { recipe = recipe, count = tellus.int(1, protocol.MOST_CRAFTS) },
  cancel = { order = tellus.int(1, protocol.MOST_ORDERS) },

  -- A list cannot hold records, so placement n is item n of each. Those after `y` may be empty.
  -- A belt that is built on a belt turns it, or takes its place.
  build = {
    type = column(enum_of(buildable)),
    x = column(tile),
    y = column(tile),
    direction = column(tellus.enum { "north", "east", "south", "west" }),
    exit = column(tellus.bool()),
    recipe = column(recipe_or_none),
    item = column(item_or_none),
    input = column(side),
    output = column(side),
  },
  remove = { x = tile, y = tile },
  rotate = { x = tile, y = tile, back = tellus.bool() }, -- clockwise, unless `back`

  -- Sets the whole setup: what is left out becomes "none" or "either".
  configure = {
    x = tile,
    y = tile,
    recipe = recipe_or_none,
    item = item_or_none,
    input = side,
    output = side,
  },
  put = { x = tile, y = tile, item = item, count = most_moved },
  -- With no item: a machine's products, or all that anything else holds.
  take = { x = tile, y = tile, item = item_or_none, count = most_moved },

  inspect = { x = tile, y = tile },
  catalogue = {},
  production = { span = tellus.enum { "minutes", "hour" } },
}

return protocol
