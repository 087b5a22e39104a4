local fighters = require "fighters"
local matches = require "matches"

local function kill_another(killer)
  for _, hero in ipairs(tellus.all("hero")) do
    if hero.fighter ~= killer then return fighters.kill(hero, killer) end
  end
end

tellus.test("a match has four seats, and robots take the empty ones", function(t)
  for number = 1, 4 do
    assert(t.wish(t.join("Player " .. number), "duel", "match"))
    t.equal(#tellus.all("fighter"), 4)
  end
  t.equal({ t.wish(t.join("Late"), "duel") }, { false, "the scene is full" })
end)

tellus.test("a match has one winner, and then all are back in the open arena", function(t)
  local ann = t.join("Ann")
  assert(t.wish(ann, "duel", "match"))
  local fighter = ann.data.fighter
  fighter.kills = matches.KILLS_TO_WIN - 1
  kill_another(fighter)
  kill_another(fighter)
  t.equal(fighter.kills, matches.KILLS_TO_WIN)
  t.wait(5)
  t.equal(t.follow(ann), "main")
  t.equal({ ann.data.fighter.name, ann.data.fighter.kills }, { "Ann", 0 })
  assert(not t.visit("duel"), "the match is still open")
end)
