-- How anything gets about. Clients are sent this file, so that a hero sets out as soon as its
-- player says so.

tellus.shared()

local TICK_RATE = 20
local ISLAND = 44 -- the radius within which anything may walk, in metres
local HERO_SPEED = 4.5 -- metres a second
local HERO_BODY = { radius = 0.35 }
local REACH = 1.3
local UNDERFOOT = { door = true, gate = true, gem = true }

tellus.game { name = "meadow", tick_rate = TICK_RATE, view_radius = 26, shared_tiles = true }

---- Steps and routes

local function length(x, y)
  return math.sqrt(x * x + y * y)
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

local function indoors(hero)
  return hero.plane ~= "main"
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

local ERRANDS = {} -- by name, which main.lua and dungeon.lua fill in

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

-- Whatever the hero was doing ends where it now is. Its client guesses the first step, and leaves
-- the plan to the server.
local function follow(hero, route, errand, target)
  local corner = route[1]
  local seconds = corner and walk(hero, corner.x, corner.y, HERO_SPEED)
  if not corner and hero.progress < 1 then hero:animate { action = "stand" } end
  if tellus.predicting() then return end

  drop_plan(hero)
  hero.data.plan = { route = route, leg = 2, errand = errand, target = target }
  if not corner then return go_on(hero) end
  hero.data.plan.timer = hero:after(seconds, "go_on")
end

-- A hero goes right up to a door, a gate or a gem, and stands to the nearer side of anything else.
local function send_on_errand(hero, errand, target)
  if target.plane ~= hero.plane then return tellus.refuse("There is no way there.") end
  local plan = hero.data.plan
  if plan and plan.errand == errand and plan.target == target then return end
  if hero:distance(target) <= REACH then return follow(hero, {}, errand, target) end
  local side = UNDERFOOT[target.kind] and 0 or hero.x < target.x and -1 or 1
  follow(hero, route_to(hero, target.x + 0.9 * side, target.y + 0.1), errand, target)
end

---- Commands

local PREDICTED = { predict = true }
local coordinate = tellus.fixed(-ISLAND - 1, ISLAND + 1)

tellus.command("walk", { x = coordinate, y = coordinate }, function(player, args)
  follow(player.avatar, route_to(player.avatar, args.x, args.y))
end, PREDICTED)

-- Walks in a direction as far as the shore or a wall, or stops if there is no direction.
tellus.command("steer", { dx = tellus.int(-1, 1), dy = tellus.int(-1, 1) }, function(player, args)
  local hero = player.avatar
  local size = length(args.dx, args.dy)
  if size == 0 then return follow(hero, {}) end
  local find_route = indoors(hero) and route_along_walls or route_to_shore
  follow(hero, find_route(hero, args.dx / size, args.dy / size))
end, PREDICTED)

return {
  TICK_RATE = TICK_RATE,
  ISLAND = ISLAND,
  ERRANDS = ERRANDS,
  length = length,
  round = round,
  walk = walk,
  drop_plan = drop_plan,
  go_on = go_on,
  send_on_errand = send_on_errand,
}
