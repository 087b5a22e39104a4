-- Meadow: an island where heroes walk about, chop trees and talk.
--
-- All that changes is in the world: fields and timers. The locals here are constants.

local TICK_RATE = 20
local ISLAND = 44 -- the radius within which anything may walk, in metres
local CLEARING = 5.5 -- the radius around the campfire in which no tree grows
local HERO_SPEED = 4.5 -- metres a second
local REACH = 1.3
local SWING_TICKS = 10
local CHOPS_TO_FELL = 3
local REGROW_SECONDS = 20
local BAG_LIMIT = 9999
local QUIET_TICKS = TICK_RATE // 2 -- between two lines of chat

local ANIMALS = {
  sheep = { speed = 0.9, roams = 4 },
  rabbit = { speed = 3.2, roams = 5, flees_within = 2.5 },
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
  tree = tellus.entity("tree", SERVER), -- the one being walked to, or chopped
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

local function walk_to(hero, x, y, tree)
  head_for(hero, x, y)
  hero.doing, hero.tree = "walking", tree
end

local function rest(hero)
  hero.doing, hero.tree = "nothing", nil
end

local function gain(hero, item)
  hero.bag[item] = math.min((hero.bag[item] or 0) + 1, BAG_LIMIT)
end

local function land_chop(hero, tree)
  tree.chops_left = tree.chops_left - 1
  gain(hero, "wood")
  if tree.chops_left == 0 then
    tree:after(REGROW_SECONDS, "regrow")
    if tree.species == "apple" then gain(hero, "apple") end
    rest(hero)
  end
end

local function update_hero(hero, dt)
  if hero.quiet_ticks > 0 then hero.quiet_ticks = hero.quiet_ticks - 1 end
  local doing, tree = hero.doing, hero.tree
  if tree and tree.chops_left == 0 then
    rest(hero) -- another hero got there first
  elseif doing == "chopping" then
    hero.swing_ticks = (hero.swing_ticks + 1) % SWING_TICKS
    if hero.swing_ticks == 0 then land_chop(hero, tree) end
  elseif tree and hero:distance(tree) <= REACH then
    hero.doing, hero.swing_ticks = "chopping", 0
  elseif doing == "walking" and step(hero, HERO_SPEED * dt) then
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

-- Walks in a direction as far as the shore, or stops if there is no direction.
tellus.command("steer", { dx = tellus.int(-1, 1), dy = tellus.int(-1, 1) }, function(player, args)
  local hero = player.avatar
  local size = length(args.dx, args.dy)
  if size == 0 then return rest(hero) end
  local x, y, dx, dy = hero.x, hero.y, args.dx / size, args.dy / size
  local along = x * dx + y * dy
  local to_shore = math.sqrt(math.max(0, along * along + ISLAND * ISLAND - x * x - y * y)) - along
  walk_to(hero, x + dx * to_shore, y + dy * to_shore)
end)

tellus.command("chop", { tree = tellus.entity("tree") }, function(player, args)
  local hero, tree = player.avatar, args.tree
  if tree.chops_left == 0 then return tellus.refuse("That tree has yet to grow back.") end
  if hero.tree ~= tree then walk_to(hero, tree.x, tree.y, tree) end
end)

tellus.command("say", { text = tellus.string(360) }, function(player, args)
  local hero = player.avatar
  if not args.text:find("%S") then return tellus.refuse("There is nothing to say.") end
  if hero.quiet_ticks > 0 then return tellus.refuse("You are talking too fast.") end
  hero.quiet_ticks = QUIET_TICKS
  tellus.emit("said", { hero = hero, name = hero.name, text = args.text }, { near = hero })
end)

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
