-- Meadow: an island where heroes walk about, chop trees, share a chest, visit a cellar and talk.
--
-- All that anything does is a step: a walk, a swing of an axe, a tree's fall. Viewers are sent each
-- once, and a timer takes up the story when it is over, so there is no tick handler.
--
-- All that changes is in the world: fields, steps, data and timers. The locals here are constants.

local TICK_RATE = 20
local ISLAND = 44 -- the radius within which anything may walk, in metres
local CLEARING = 5.5 -- the radius around the campfire in which no tree grows
local FIRESIDE = 1.5 -- and that into which no animal walks
local HERO_SPEED = 4.5 -- metres a second
local HERO_BODY = { radius = 0.35 }
local REACH = 1.3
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

-- Walls (#), walls with a torch (!), barrels (o), and the foot of the stairs (>).
local CELLAR = {
  "#!###!####!##",
  "#..>...#..oo#",
  "#......#...o#",
  "#o.....!....#",
  "#o..........#",
  "#......#....#",
  "#oo....#o..o#",
  "#############",
}

tellus.game { name = "meadow", tick_rate = TICK_RATE, view_radius = 26 }

local item_type = tellus.enum { "wood", "apple" }

tellus.kind("hero", {
  name = tellus.string(64),
  color = tellus.int(0, 7),
  bag = tellus.map(item_type, tellus.int(0, BAG_LIMIT), 2, { visible = "owner" }),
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

-- A grid is not sent to clients, so this carries the map to the page. It stands at the corner.
tellus.kind("room", { rows = tellus.list(tellus.string(32), 32) })

tellus.event("hint", { text = tellus.string(120) })

-- The name is there for listeners who cannot see the hero.
tellus.event("said", {
  hero = tellus.entity("hero"),
  name = tellus.string(64),
  text = tellus.string(360),
})

---- Getting about

local function length(x, y)
  return math.sqrt(x * x + y * y)
end

-- A point between two distances from the origin, with all such points equally likely.
local function random_point(near, far)
  local angle = math.random() * 2 * math.pi
  local distance = math.sqrt(near * near + math.random() * (far * far - near * near))
  return distance * math.cos(angle), distance * math.sin(angle)
end

local function round(number, parts)
  return math.floor(number * parts + 0.5) / parts
end

-- Begins a walk in a straight line, and gives its seconds: whole ticks, as a timer's are. A goal in
-- the sea becomes the nearest point of the shore.
local function walk(walker, x, y, speed)
  local scale = math.min(1, ISLAND / length(x, y))
  x, y = round(x * scale, 100), round(y * scale, 100)
  local seconds = round(length(x - walker.x, y - walker.y) / speed, TICK_RATE)
  seconds = math.max(seconds, 1 / TICK_RATE)
  walker:animate { action = "walk", xyz = { x, y }, facing = "auto", duration = seconds }
  return seconds
end

local function act_on(hero, target, action, seconds)
  local facing = round(math.deg(math.atan(target.y - hero.y, target.x - hero.x)), 1) % 360
  hero:animate { action = action, facing = facing, duration = seconds }
end

local function indoors(hero)
  return hero.plane == "cellar"
end

-- A route is a list of places, each the end of a straight leg.
local function route_to(hero, x, y)
  local goal = { x = x, y = y, plane = hero.plane }
  if not indoors(hero) then return { goal } end
  local route = tellus.tiles.path(hero, goal, { radius = HERO_BODY.radius, smooth = true })
  return route or tellus.refuse("There is no way there.")
end

local function route_to_shore(hero, dx, dy)
  local x, y = hero.x, hero.y
  local along = x * dx + y * dy
  local distance = math.sqrt(math.max(0, along * along + ISLAND * ISLAND - x * x - y * y)) - along
  return { { x = x + dx * distance, y = y + dy * distance } }
end

-- Slides a stride at a time until a wall stops it. Equal strides make one leg.
local function route_along_walls(hero, dx, dy)
  local stride = HERO_SPEED / TICK_RATE
  local route, at, last_dx, last_dy = {}, hero, 0, 0
  for _ = 1, 10 * TICK_RATE do
    local x, y = tellus.tiles.slide(at, dx * stride, dy * stride, HERO_BODY)
    local moved_x, moved_y = round(x - at.x, 100), round(y - at.y, 100)
    if moved_x == 0 and moved_y == 0 then break end
    local straight_on = moved_x == last_dx and moved_y == last_dy
    at, last_dx, last_dy = { x = x, y = y, plane = hero.plane }, moved_x, moved_y
    route[straight_on and #route or #route + 1] = at
  end
  return route
end

---- Plans. A hero's is a route, perhaps with an errand at its end, and the timer for what is next.

local ERRANDS = {}

local function drop_plan(hero)
  tellus.cancel(hero.data.plan and hero.data.plan.timer)
  hero.data.plan = nil
end

local function go_on(hero)
  local plan = hero.data.plan
  local corner = plan.route[plan.leg]
  if corner then
    plan.leg = plan.leg + 1
    plan.timer = hero:after(walk(hero, corner.x, corner.y, HERO_SPEED), "go_on")
  elseif plan.errand then
    ERRANDS[plan.errand](hero, plan.target)
  else
    drop_plan(hero)
  end
end

tellus.timer("go_on", go_on)

-- Whatever the hero was doing ends where it now is.
local function follow(hero, route, errand, target)
  drop_plan(hero)
  if #route == 0 and hero.progress < 1 then hero:animate { action = "stand" } end
  hero.data.plan = { route = route, leg = 1, errand = errand, target = target }
  go_on(hero)
end

-- A hero goes right up to a door, and stands to the nearer side of anything else.
local function send_on_errand(hero, errand, target)
  if target.plane ~= hero.plane then return tellus.refuse("There is no way there.") end
  local plan = hero.data.plan
  if plan and plan.errand == errand and plan.target == target then return end
  if hero:distance(target) <= REACH then return follow(hero, {}, errand, target) end
  local side = target.kind == "door" and 0 or hero.x < target.x and -1 or 1
  follow(hero, route_to(hero, target.x + 0.9 * side, target.y + 0.1), errand, target)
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
    plane = last.plane,
    x = last.x,
    y = last.y,
  })
end)

-- A hero goes with its player, whose data keeps what it will come back to.
tellus.on("leave", function(player)
  local hero = player.avatar
  local x, y = hero.x, hero.y
  player.data.hero = { name = hero.name, bag = hero.bag, plane = hero.plane, x = x, y = y }
  hero:remove()
end)

local coordinate = tellus.fixed(-ISLAND - 1, ISLAND + 1)

tellus.command("walk", { x = coordinate, y = coordinate }, function(player, args)
  follow(player.avatar, route_to(player.avatar, args.x, args.y))
end)

-- Walks in a direction as far as the shore or a wall, or stops if there is no direction.
tellus.command("steer", { dx = tellus.int(-1, 1), dy = tellus.int(-1, 1) }, function(player, args)
  local hero = player.avatar
  local size = length(args.dx, args.dy)
  if size == 0 then return follow(hero, {}) end
  local find_route = indoors(hero) and route_along_walls or route_to_shore
  follow(hero, find_route(hero, args.dx / size, args.dy / size))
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

local function dig_cellar(x, y)
  local solid = { solid = true }
  tellus.tiles.create(CELLAR, { plane = "cellar", legend = { ["!"] = solid, o = solid } })
  tellus.spawn("room", { plane = "cellar", rows = CELLAR })
  local foot = tellus.tiles.find(">", "cellar")[1]
  local below = tellus.spawn("door", { plane = "cellar", x = foot.x, y = foot.y, leads = "up" })
  below.other_side = tellus.spawn("door", { x = x, y = y, leads = "down", other_side = below })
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
  tellus.spawn("campfire")
  tellus.spawn("chest", { x = 2.7, y = -1.9 }):animate({}, { open = false })
  dig_cellar(-2.6, -2.1)
  local species = { "oak", "oak", "pine", "pine", "apple" }
  for _ = 1, 320 do
    local x, y = random_point(CLEARING, ISLAND - 3)
    plant(x, y, species[math.random(#species)])
  end
  for number = 1, 60 do
    -- Some start near the campfire, so that there is life in the first view.
    local x, y = random_point(3, number <= 8 and 9 or ISLAND)
    local sort = number % 2 == 0 and "sheep" or "rabbit"
    tellus.spawn("animal", { x = x, y = y, species = sort }):every(THINK_SECONDS, "think")
  end
end)
