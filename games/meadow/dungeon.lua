-- Parties, and the dungeon that each has to itself: a scene behind the cave, with gems to carry
-- home. A hero goes there and back as it is, since an avatar moves with its player.

local walking = require "walking"

local dungeon = {}

dungeon.PLANE = "dungeon"
dungeon.MOST_GEMS = 9999
dungeon.LAST_PARTY = 0xFFFFFF

local PARTY_SIZE = 4
local PARTY_REACH = 6 -- metres
local EMPTY_SECONDS = 30 -- after which a dungeon is gone, and the next visit finds a new one

local GRID = {
  layers = { Walls = "#" },
  classes = { torch = "!", barrel = "o" },
  legend = { ["!"] = { solid = true }, o = { solid = true } },
}

local function is_here()
  return tellus.scene().type == "dungeon"
end

local level = tellus.maps.load("maps/dungeon.tmx", {
  plane = dungeon.PLANE,
  show = { "Floor", "Shadows", "Walls", "Furniture" },
  changed = function(map)
    if is_here() then map:grid(GRID) end
  end,
})

-- Each scene has one: the cave on the island, and the stairs out of a dungeon.
tellus.kind("gate", { leads = tellus.enum { "in", "out" } })

tellus.kind("gem", {})

tellus.scene_type("dungeon", {
  capacity = PARTY_SIZE,
  close_after = EMPTY_SECONDS,
  start = function()
    level:grid(GRID)
    for _, object in ipairs(level:objects { layer = "Things" }) do
      level:spawn(object)
    end
  end,
})

---@param hero tellus.Entity
---@param text string
local function hint(hero, text)
  tellus.emit("hint", { text = text }, { to = hero.owner })
end

---- Parties. A party is a number, which the island gives out.

---@param hero tellus.Entity
---@return integer
local function party_of(hero)
  if hero.party == 0 then
    tellus.data.parties = (tellus.data.parties or 0) % dungeon.LAST_PARTY + 1
    hero.party = tellus.data.parties
  end
  return hero.party
end

local function check_outdoors()
  if is_here() then tellus.refuse("Parties are formed on the island.") end
end

tellus.command("team_up", { hero = tellus.entity("hero") }, function(player, args)
  local hero, other = player.avatar, args.hero
  check_outdoors()
  if other == hero then return tellus.refuse("It takes two to team up.") end
  if hero:distance(other) > PARTY_REACH then return tellus.refuse("They are too far away.") end
  if hero.party == party_of(other) then return tellus.refuse("You are in one party already.") end
  hero.party = other.party
  hint(other, hero.name .. " has joined your party.")
end)

tellus.command("go_alone", {}, function(player)
  check_outdoors()
  player.avatar.party = 0
end)

---- There and back

-- A bot of `tellus run` has no account, unless it is told to roam, and so cannot even ask.
function walking.ERRANDS.pass(hero)
  walking.drop_plan(hero)
  local player = hero.owner
  if is_here() then return player:move_to("main") end
  player:move_to("dungeon-" .. party_of(hero), { type = "dungeon" })
end

tellus.command("pass", { gate = tellus.entity("gate") }, function(player, args)
  walking.send_on_errand(player.avatar, "pass", args.gate)
end)

---Puts a hero before this scene's gate, if where it stands is in another scene.
---@param hero tellus.Entity
function dungeon.receive(hero)
  if (hero.plane == dungeon.PLANE) == is_here() then return end
  local gate = tellus.all("gate")[1]
  local doorstep = { walking.round(gate.x + math.random() - 0.5, 100), gate.y + 1 }
  hero:animate { action = "appear", plane = gate.plane, xyz = doorstep, duration = 0.3 }
end

-- A plan is of places and things that stay behind.
tellus.on("depart", function(player)
  walking.drop_plan(player.avatar)
end)

tellus.on("arrive", function(player)
  dungeon.receive(player.avatar)
  if is_here() then hint(player.avatar, "Gems left in this dungeon: " .. #tellus.all("gem")) end
end)

tellus.on("stay", function(player, _, why)
  if player.avatar then hint(player.avatar, "The way is barred: " .. why) end
end)

---- Gems

-- Another of the party may have been quicker.
function walking.ERRANDS.gather(hero, gem)
  walking.drop_plan(hero)
  if not gem or not gem:exists() then return end
  gem:remove()
  hero.gems = math.min(hero.gems + 1, dungeon.MOST_GEMS)
  hero:animate { action = "reach", duration = 0.3 }
  if #tellus.all("gem") == 0 then
    tellus.emit("hint", { text = "That was the last gem. Take the stairs home." }, { to = "all" })
  end
end

tellus.command("gather", { gem = tellus.entity("gem") }, function(player, args)
  walking.send_on_errand(player.avatar, "gather", args.gem)
end)

return dungeon
