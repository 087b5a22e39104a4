-- Meadow: an island where heroes walk about, chop trees, share a chest, visit a cellar and talk.
-- Parties of them fetch gems from dungeons, which are in dungeon.lua.
--
-- All that anything does is a step: a walk, a swing of an axe, a tree's fall. Viewers are sent each
-- once, and a timer takes up the story when it is over, so there is no tick handler.
--
-- All that changes is in the world: fields, steps, data and timers. The locals here are constants.

local walking = require "walking" -- first, since it has the game's settings
local dungeon = require "dungeon"

local TICK_RATE, ISLAND, ERRANDS = walking.TICK_RATE, walking.ISLAND, walking.ERRANDS
local length, round, walk = walking.length, walking.round, walking.walk
local drop_plan, go_on, send_on_errand = walking.drop_plan, walking.go_on, walking.send_on_errand

local FIRESIDE = 1.5 -- the radius around the campfire into which no animal walks
local CHEST_REACH = 2 -- for putting and taking
local SWING_SECONDS = 0.5
local CHOPS_TO_FELL = 3
local REGROW_SECONDS = 20
local BAG_LIMIT = 99 -- of each item
local CHEST_LIMIT = 500
local QUIET_TICKS = TICK_RATE // 2 -- between two lines of chat
local THINK_SECONDS = 0.25 -- between two decisions of an animal

local ANIMALS = {
  sheep = { speed = 0.9, roams = 4 },
  rabbit = { speed = 3.2, roams = 5, flees_within = 2.5 },
}

local TRAITS = { "Brave", "Merry", "Quiet", "Swift", "Sunny", "Clever", "Gentle", "Bold", "Lucky" }
local NAMES = { "Fern", "Wren", "Otter", "Clover", "Vole", "Ivy", "Finch", "Moss", "Newt", "Reed" }

local PLURALS = { wood = "wood", apple = "apples" }

-- The cellar's grid has walls (#), walls with a torch (!), barrels (o), and the stairs' foot (>).
local CELLAR_GRID = {
  layers = { Walls = "#" },
  classes = { torch = "!", barrel = "o", door = ">" },
  legend = { ["!"] = { solid = true }, o = { solid = true } },
}

local function on_island()
  return tellus.scene().name == "main"
end

-- Also for an island that was saved before it had one.
local function dig_cave(map)
  if on_island() and #tellus.all("gate") == 0 then map:spawn(map:object("cave")) end
end

-- The levels, which Tiled edits. Pages are sent the ground, but not the layers of things.
local island = tellus.maps.load("maps/island.tmx", {
  x = -50,
  y = -50,
  show = { "Ground" },
  changed = dig_cave,
})
local cellar = tellus.maps.load("maps/cellar.tmx", {
  plane = "cellar",
  show = true,
  changed = function(map)
    if on_island() then map:grid(CELLAR_GRID) end
  end,
})

local item_type = tellus.enum { "wood", "apple" }

tellus.kind("hero", {
  name = tellus.string(64),
  color = tellus.int(0, 7),
  bag = tellus.map(item_type, tellus.int(0, BAG_LIMIT), 2, { visible = "owner" }),
  gems = tellus.int(0, dungeon.MOST_GEMS, { visible = "owner" }),
  party = tellus.int(0, dungeon.LAST_PARTY), -- 0 is none
})

tellus.kind("animal", { species = tellus.enum { "sheep", "rabbit" } })

tellus.kind("tree", {
  species = tellus.enum { "oak", "pine", "apple" },
  chops_left = tellus.int(0, CHOPS_TO_FELL, { default = CHOPS_TO_FELL }), -- a stump has none
})

tellus.kind("campfire", {})

-- Whether it is open is a persistent pair of its steps.
tellus.kind("chest", { store = tellus.map(item_type, tellus.int(0, CHEST_LIMIT), 2) })

tellus.kind("door", {
  leads = tellus.enum { "down", "up" },
  other_side = tellus.entity("door", { visible = "server" }),
})

tellus.event("hint", { text = tellus.string(120) })

-- The name is there for listeners who cannot see the hero.
tellus.event("said", {
  hero = tellus.entity("hero"),
  name = tellus.string(64),
  text = tellus.string(360),
})

-- A point between two distances from the origin, with all such points equally likely.
local function random_point(near, far)
  local angle = math.random() * 2 * math.pi
  local distance = math.sqrt(near * near + math.random() * (far * far - near * near))
  return distance * math.cos(angle), distance * math.sin(angle)
end

local function act_on(hero, target, action, seconds)
  local facing = round(math.deg(math.atan(target.y - hero.y, target.x - hero.x)), 1) % 360
  hero:animate { action = action, facing = facing, duration = seconds }
end

---- Heroes

local function count(items, item)
  return items[item] or 0
end

local function add(items, item, amount)
  local total = count(items, item) + amount
  items[item] = total > 0 and total or nil
end

local function no_room(holder, item)
  return holder .. " has no room for more " .. PLURALS[item] .. "."
end

-- What the next chop gives.
local function yield_of(tree)
  return tree.species == "apple" and tree.chops_left == 1 and { "wood", "apple" } or { "wood" }
end

local function why_not_chop(hero, tree)
  if tree.chops_left == 0 then return "That tree has yet to grow back." end
  for _, item in ipairs(yield_of(tree)) do
    if count(hero.bag, item) == BAG_LIMIT then return no_room("Your bag", item) end
  end
end

function ERRANDS.chop(hero, tree)
  if tree.chops_left == 0 then return drop_plan(hero) end
  act_on(hero, tree, "chop", SWING_SECONDS)
  hero.data.plan.timer = hero:after(SWING_SECONDS, "land_chop")
end

tellus.timer("land_chop", function(hero)
  local tree = hero.data.plan.target
  local reason = why_not_chop(hero, tree)
  if reason then
    tellus.emit("hint", { text = reason }, { to = hero.owner })
    return drop_plan(hero)
  end
  for _, item in ipairs(yield_of(tree)) do
    add(hero.bag, item, 1)
  end
  tree.chops_left = tree.chops_left - 1
  tree:animate { action = tree.chops_left > 0 and "shake" or "fall", duration = 0.7 }
  if tree.chops_left == 0 then tree:after(REGROW_SECONDS, "regrow") end
  go_on(hero)
end)

-- One who gives no name keeps its last, or is given one. The lists' lengths share no factor.
local function name_for(player, last)
  if player.name ~= "guest" then return player.name end
  return last.name or TRAITS[player.id % #TRAITS + 1] .. " " .. NAMES[player.id % #NAMES + 1]
end

local function newcomer()
  local x, y = random_point(1.6, 3.5)
  return { x = x, y = y }
end

tellus.on("join", function(player)
  local last = player.data.hero or newcomer()
  player.avatar = tellus.spawn("hero", {
    name = name_for(player, last),
    color = player.id % 8,
    owner = player,
    bag = last.bag,
    gems = last.gems,
    party = last.party,
    plane = last.plane,
    x = last.x,
    y = last.y,
  })
  dungeon.receive(player.avatar) -- the one in which it left may have closed
end)

-- A hero goes with its player, whose data keeps what it will come back to.
tellus.on("leave", function(player)
  local hero = player.avatar
  player.data.hero = {
    name = hero.name,
    bag = hero.bag,
    gems = hero.gems,
    party = hero.party,
    plane = hero.plane,
    x = hero.x,
    y = hero.y,
  }
  hero:remove()
end)

tellus.command("chop", { tree = tellus.entity("tree") }, function(player, args)
  local reason = why_not_chop(player.avatar, args.tree)
  if reason then return tellus.refuse(reason) end
  send_on_errand(player.avatar, "chop", args.tree)
end)

tellus.command("say", { text = tellus.string(360) }, function(player, args)
  local hero = player.avatar
  if not args.text:find("%S") then return tellus.refuse("There is nothing to say.") end
  local now = tellus.tick()
  if now < (hero.data.quiet_until or 0) then return tellus.refuse("You are talking too fast.") end
  hero.data.quiet_until = now + QUIET_TICKS
  tellus.emit("said", { hero = hero, name = hero.name, text = args.text }, { near = hero })
end)

---- The chest

-- Opening and closing are two commands, so that two heroes who both open it leave it open.
for _, errand in ipairs { "open", "close" } do
  local open = errand == "open"
  ERRANDS[errand] = function(hero, chest)
    drop_plan(hero)
    act_on(hero, chest, "reach", 0.3)
    if chest.step.open ~= open then
      chest:animate({ action = errand, duration = 0.4 }, { open = open })
    end
  end
  tellus.command(errand, { chest = tellus.entity("chest") }, function(player, args)
    send_on_errand(player.avatar, errand, args.chest)
  end)
end

local function check_access(hero, chest)
  if hero:distance(chest) > CHEST_REACH then tellus.refuse("The chest is out of reach.") end
  if not chest.step.open then tellus.refuse("The chest is closed.") end
end

-- Moves as many as there are and as fit, up to `most`, and gives their number or refuses.
local function transfer(from, to, item, most)
  local held, room = count(from.items, item), to.limit - count(to.items, item)
  if held == 0 then return tellus.refuse(from.name .. " has no " .. PLURALS[item] .. ".") end
  if room == 0 then return tellus.refuse(no_room(to.name, item)) end
  local amount = math.min(most, held, room)
  add(from.items, item, -amount)
  add(to.items, item, amount)
  return amount
end

local function bag_of(hero)
  return { name = "Your bag", items = hero.bag, limit = BAG_LIMIT }
end

local function store_of(chest)
  return { name = "The chest", items = chest.store, limit = CHEST_LIMIT }
end

local LOAD = { chest = tellus.entity("chest"), item = item_type, most = tellus.int(1, BAG_LIMIT) }

-- The result is how many were moved. The chest stays open through a step that does not say so.
for _, command in ipairs { "put", "take" } do
  tellus.command(command, LOAD, function(player, args)
    local from, to = bag_of(player.avatar), store_of(args.chest)
    if command == "take" then from, to = to, from end
    check_access(player.avatar, args.chest)
    args.chest:animate { action = "rattle", duration = 0.3 }
    return transfer(from, to, args.item, args.most)
  end)
end

---- The cellar

function ERRANDS.enter(hero, door)
  local exit = door.other_side
  local doorstep = { round(exit.x + math.random() - 0.5, 100), exit.y + 1 }
  drop_plan(hero)
  hero:animate { action = "appear", plane = exit.plane, xyz = doorstep, duration = 0.3 }
end

tellus.command("enter", { door = tellus.entity("door") }, function(player, args)
  send_on_errand(player.avatar, "enter", args.door)
end)

local function dig_cellar()
  cellar:grid(CELLAR_GRID)
  local below = cellar:spawn(cellar:object("stairs"))
  below.other_side = island:spawn(island:object("hatch"), { other_side = below })
end

---- Animals

local function roam(animal, dx, dy, speed)
  local x, y = animal.x, animal.y
  local nearest = math.max(0, math.min(1, -(x * dx + y * dy) / (dx * dx + dy * dy)))
  if length(x + dx * nearest, y + dy * nearest) > FIRESIDE then
    walk(animal, x + dx, y + dy, speed)
  end
end

tellus.timer("think", function(animal)
  if animal.progress < 1 then return end
  local habits = ANIMALS[animal.species]
  local wary = habits.flees_within
  local threat = wary and tellus.nearest(animal, wary, { kind = "hero" })[1]
  if threat then
    local away = math.atan(animal.y - threat.y, animal.x - threat.x)
    roam(animal, habits.roams * math.cos(away), habits.roams * math.sin(away), habits.speed)
  elseif math.random() < THINK_SECONDS / 4 then
    local dx, dy = random_point(1, habits.roams)
    roam(animal, dx, dy, habits.speed)
  end
end)

---- Trees

tellus.timer("regrow", function(tree)
  tree.chops_left = CHOPS_TO_FELL
  tree:animate { action = "grow", duration = 1 }
end)

local function plant(x, y, species)
  if #tellus.nearby({ x = x, y = y }, 2.6, { kind = "tree" }) == 0 then
    tellus.spawn("tree", { x = x, y = y, species = species })
  end
end

---- The island

tellus.on("start", function()
  island:spawn(island:object("campfire"))
  island:spawn(island:object("chest")):animate({}, { open = false })
  dig_cellar()
  local forest = island:object("forest")
  local species = { "oak", "oak", "pine", "pine", "apple" }
  for _ = 1, forest.properties.trees do
    local x, y = random_point(forest.properties.clearing, forest.width / island.tile_width / 2)
    plant(forest.place.x + x, forest.place.y + y, species[math.random(#species)])
  end
  for number = 1, 60 do
    -- Some start near the campfire, so that there is life in the first view.
    local x, y = random_point(3, number <= 8 and 9 or ISLAND)
    local sort = number % 2 == 0 and "sheep" or "rabbit"
    tellus.spawn("animal", { x = x, y = y, species = sort }):every(THINK_SECONDS, "think")
  end
  dig_cave(island)
end)
