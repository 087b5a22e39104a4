-- Meadow: an island where heroes walk about, chop trees, share a chest, visit a cellar and talk.
--
-- All that changes is in the world: fields, data and timers. The locals here are constants.

local TICK_RATE = 20
local ISLAND = 44 -- the radius within which anything may walk, in metres
local CLEARING = 5.5 -- the radius around the campfire in which no tree grows
local HERO_SPEED = 4.5 -- metres a second
local HERO_BODY = { radius = 0.35 }
local REACH = 1.3
local CHEST_REACH = 2 -- for putting and taking
local SWING_TICKS = 10
local CHOPS_TO_FELL = 3
local REGROW_SECONDS = 20
local BAG_LIMIT = 99 -- of each item
local CHEST_LIMIT = 500
local QUIET_TICKS = TICK_RATE // 2 -- between two lines of chat

local ANIMALS = {
  sheep = { speed = 0.9, roams = 4 },
  rabbit = { speed = 3.2, roams = 5, flees_within = 2.5 },
}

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

local function coordinate(options)
  return tellus.fixed(-ISLAND - 1, ISLAND + 1, options)
end

local SERVER = { visible = "server" }
local item_type = tellus.enum { "wood", "apple" }

tellus.kind("hero", {
  name = tellus.string(64),
  color = tellus.int(0, 7),
  doing = tellus.enum { "nothing", "walking", "chopping" },
  bag = tellus.map(item_type, tellus.int(0, BAG_LIMIT), 2, { visible = "owner" }),
  goal_x = coordinate(SERVER),
  goal_y = coordinate(SERVER),
  steering = tellus.bool(SERVER), -- along walls, in the way that it faces
  errand = tellus.enum({ "none", "chop", "open", "close", "enter" }, SERVER),
  target = tellus.entity(SERVER), -- of the errand
  swing_ticks = tellus.int(0, SWING_TICKS, SERVER),
  quiet_ticks = tellus.int(0, QUIET_TICKS, SERVER),
})

tellus.kind("animal", {
  species = tellus.enum { "sheep", "rabbit" },
  goal_x = coordinate(SERVER),
  goal_y = coordinate(SERVER),
  walking = tellus.bool(SERVER),
})

tellus.kind("tree", {
  species = tellus.enum { "oak", "pine", "apple" },
  chops_left = tellus.int(0, CHOPS_TO_FELL, { default = CHOPS_TO_FELL }), -- a stump has none
})

tellus.kind("campfire", {})

tellus.kind("chest", {
  open = tellus.bool(),
  store = tellus.map(item_type, tellus.int(0, CHEST_LIMIT), 2),
})

tellus.kind("door", {
  leads = tellus.enum { "down", "up" },
  other_side = tellus.entity("door", SERVER),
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

-- A goal in the sea becomes the nearest point of the shore.
local function set_goal(walker, x, y)
  local scale = math.min(1, ISLAND / length(x, y))
  walker.goal_x, walker.goal_y = x * scale, y * scale
end

local function face(walker, dx, dy)
  walker.facing = math.deg(math.atan(dy, dx))
end

-- Takes one step towards the goal, and tells whether that was the last.
local function step(walker, stride)
  local x, y = walker.x, walker.y
  local dx, dy = walker.goal_x - x, walker.goal_y - y
  local distance = length(dx, dy)
  if distance > 0 then
    local part = math.min(1, stride / distance)
    walker.x, walker.y = x + dx * part, y + dy * part
  end
  return distance <= stride
end

local function head_for(walker, x, y)
  set_goal(walker, x, y)
  local dx, dy = walker.goal_x - walker.x, walker.goal_y - walker.y
  if dx ~= 0 or dy ~= 0 then face(walker, dx, dy) end
end

---- Heroes

local function indoors(hero)
  return hero.plane == "cellar"
end

local function rest(hero)
  hero.doing, hero.steering, hero.errand, hero.target = "nothing", false, "none", nil
  hero.data.route = nil
end

-- Heads for the next corner of the route, and tells whether there was one.
local function take_next_leg(hero)
  local route = hero.data.route
  if not route or #route == 0 then return false end
  head_for(hero, route[1].x, route[1].y)
  table.remove(route, 1)
  return true
end

local function walk_to(hero, x, y)
  rest(hero)
  hero.doing = "walking"
  if not indoors(hero) then return head_for(hero, x, y) end
  local goal = { x = x, y = y, plane = hero.plane }
  local route = tellus.tiles.path(hero, goal, { radius = HERO_BODY.radius, smooth = true })
  if not route then return tellus.refuse("There is no way there.") end
  hero.data.route = route
  if not take_next_leg(hero) then rest(hero) end
end

-- Takes one step, and tells whether the walk is over.
local function advance(hero, stride)
  if not hero.steering then return step(hero, stride) and not take_next_leg(hero) end
  local x, y, angle = hero.x, hero.y, math.rad(hero.facing)
  local dx, dy = stride * math.cos(angle), stride * math.sin(angle)
  hero.x, hero.y = tellus.tiles.slide(hero, dx, dy, HERO_BODY)
  return hero.x == x and hero.y == y
end

local function send_on_errand(hero, errand, target)
  if target.plane ~= hero.plane then return tellus.refuse("There is no way there.") end
  if hero.errand == errand and hero.target == target then return end
  walk_to(hero, target.x, target.y)
  hero.errand, hero.target = errand, target
end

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

local function land_chop(hero, tree)
  local reason = why_not_chop(hero, tree)
  if reason then
    tellus.emit("hint", { text = reason }, { to = hero.owner })
    return rest(hero)
  end
  for _, item in ipairs(yield_of(tree)) do
    add(hero.bag, item, 1)
  end
  tree.chops_left = tree.chops_left - 1
  if tree.chops_left == 0 then
    tree:after(REGROW_SECONDS, "regrow")
    rest(hero)
  end
end

local function arrive(hero, errand, target)
  if errand == "chop" then
    hero.doing, hero.swing_ticks = "chopping", 0
    return
  end
  rest(hero)
  if errand == "enter" then
    local exit = target.other_side
    hero.plane, hero.x, hero.y = exit.plane, exit.x + math.random() - 0.5, exit.y + 1
  else
    target.open = errand == "open"
  end
end

local function update_hero(hero, dt)
  if hero.quiet_ticks > 0 then hero.quiet_ticks = hero.quiet_ticks - 1 end
  local doing, errand, target = hero.doing, hero.errand, hero.target
  if errand == "chop" and target.chops_left == 0 then
    rest(hero) -- another hero got there first
  elseif doing == "chopping" then
    hero.swing_ticks = (hero.swing_ticks + 1) % SWING_TICKS
    if hero.swing_ticks == 0 then land_chop(hero, target) end
  elseif target and hero:distance(target) <= REACH then
    arrive(hero, errand, target)
  elseif doing == "walking" and advance(hero, HERO_SPEED * dt) then
    rest(hero)
  end
end

tellus.on("join", function(player)
  local x, y = random_point(1.6, 3.5)
  player.avatar = tellus.spawn("hero", {
    name = player.name,
    color = player.id % 8,
    owner = player,
    x = x,
    y = y,
  })
end)

tellus.on("leave", function(player)
  player.avatar:remove()
end)

tellus.command("walk", { x = coordinate(), y = coordinate() }, function(player, args)
  walk_to(player.avatar, args.x, args.y)
end)

-- Walks in a direction as far as the shore or a wall, or stops if there is no direction.
tellus.command("steer", { dx = tellus.int(-1, 1), dy = tellus.int(-1, 1) }, function(player, args)
  local hero = player.avatar
  local size = length(args.dx, args.dy)
  rest(hero)
  if size == 0 then return end
  if indoors(hero) then
    face(hero, args.dx, args.dy)
    hero.doing, hero.steering = "walking", true
    return
  end
  local x, y, dx, dy = hero.x, hero.y, args.dx / size, args.dy / size
  local along = x * dx + y * dy
  local to_shore = math.sqrt(math.max(0, along * along + ISLAND * ISLAND - x * x - y * y)) - along
  walk_to(hero, x + dx * to_shore, y + dy * to_shore)
end)

tellus.command("chop", { tree = tellus.entity("tree") }, function(player, args)
  local reason = why_not_chop(player.avatar, args.tree)
  if reason then return tellus.refuse(reason) end
  send_on_errand(player.avatar, "chop", args.tree)
end)

tellus.command("say", { text = tellus.string(360) }, function(player, args)
  local hero = player.avatar
  if not args.text:find("%S") then return tellus.refuse("There is nothing to say.") end
  if hero.quiet_ticks > 0 then return tellus.refuse("You are talking too fast.") end
  hero.quiet_ticks = QUIET_TICKS
  tellus.emit("said", { hero = hero, name = hero.name, text = args.text }, { near = hero })
end)

---- The chest

-- Opening and closing are two commands, so that two heroes who both open it leave it open.
for _, errand in ipairs { "open", "close" } do
  tellus.command(errand, { chest = tellus.entity("chest") }, function(player, args)
    send_on_errand(player.avatar, errand, args.chest)
  end)
end

local function check_access(hero, chest)
  if hero:distance(chest) > CHEST_REACH then tellus.refuse("The chest is out of reach.") end
  if not chest.open then tellus.refuse("The chest is closed.") end
end

-- Moves as many as there are and as fit, up to `most`, and refuses if that is none.
local function transfer(from, to, item, most)
  local held, room = count(from.items, item), to.limit - count(to.items, item)
  if held == 0 then return tellus.refuse(from.name .. " has no " .. PLURALS[item] .. ".") end
  if room == 0 then return tellus.refuse(no_room(to.name, item)) end
  local amount = math.min(most, held, room)
  add(from.items, item, -amount)
  add(to.items, item, amount)
end

local function bag_of(hero)
  return { name = "Your bag", items = hero.bag, limit = BAG_LIMIT }
end

local function store_of(chest)
  return { name = "The chest", items = chest.store, limit = CHEST_LIMIT }
end

local LOAD = { chest = tellus.entity("chest"), item = item_type, most = tellus.int(1, BAG_LIMIT) }

tellus.command("put", LOAD, function(player, args)
  check_access(player.avatar, args.chest)
  transfer(bag_of(player.avatar), store_of(args.chest), args.item, args.most)
end)

tellus.command("take", LOAD, function(player, args)
  check_access(player.avatar, args.chest)
  transfer(store_of(args.chest), bag_of(player.avatar), args.item, args.most)
end)

---- The cellar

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

local function run_to(animal, x, y)
  head_for(animal, x, y)
  animal.walking = true
end

local function make_up_mind(animal, habits)
  local wary = habits.flees_within
  local threat = wary and tellus.nearest(animal, wary, { kind = "hero" })[1]
  if threat then
    local dx, dy = animal.x - threat.x, animal.y - threat.y
    local scale = habits.roams / math.max(length(dx, dy), 0.1)
    run_to(animal, animal.x + dx * scale, animal.y + dy * scale)
  elseif math.random(4 * TICK_RATE) == 1 then
    local dx, dy = random_point(1, habits.roams)
    run_to(animal, animal.x + dx, animal.y + dy)
  end
end

local function update_animal(animal, dt)
  local habits = ANIMALS[animal.species]
  if not animal.walking then
    make_up_mind(animal, habits)
  elseif step(animal, habits.speed * dt) then
    animal.walking = false
  end
end

---- Trees

tellus.timer("regrow", function(tree)
  tree.chops_left = CHOPS_TO_FELL
end)

local function plant(x, y, species)
  if #tellus.nearby({ x = x, y = y }, 2.6, { kind = "tree" }) == 0 then
    tellus.spawn("tree", { x = x, y = y, species = species })
  end
end

---- The island

tellus.on("start", function()
  tellus.spawn("campfire")
  tellus.spawn("chest", { x = 2.7, y = -1.9 })
  dig_cellar(-2.6, -2.1)
  local species = { "oak", "oak", "pine", "pine", "apple" }
  for _ = 1, 320 do
    local x, y = random_point(CLEARING, ISLAND - 3)
    plant(x, y, species[math.random(#species)])
  end
  for number = 1, 60 do
    -- Some start near the campfire, so that there is life in the first view.
    local x, y = random_point(3, number <= 8 and 9 or ISLAND)
    tellus.spawn("animal", { x = x, y = y, species = number % 2 == 0 and "sheep" or "rabbit" })
  end
end)

tellus.on("tick", function(dt)
  for _, hero in ipairs(tellus.all("hero")) do
    update_hero(hero, dt)
  end
  for _, animal in ipairs(tellus.all("animal")) do
    update_animal(animal, dt)
  end
end)
