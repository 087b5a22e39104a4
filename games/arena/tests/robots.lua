local function robots()
  local count = 0
  for _, fighter in ipairs(tellus.all("fighter")) do
    if fighter.robot then count = count + 1 end
  end
  return count
end

tellus.test("robots make up the numbers, while anyone plays", function(t)
  t.equal(robots(), 0)
  local players = {}
  for number, expected in ipairs { 4, 3, 2, 1, 0, 0 } do
    players[number] = t.join()
    t.equal(robots(), expected)
  end
  for number, expected in ipairs { 0, 1, 2, 3, 4, 0 } do
    t.leave(players[number])
    t.equal(robots(), expected)
  end
  t.equal(tellus.all("hero"), {})
end)

tellus.test("the fight begins within five seconds", function(t)
  local ann = t.join("Ann")
  t.wait(5)
  for _, event in ipairs(t.events(ann)) do
    if event.name == "damage" then return end
  end
  error("nobody was hurt")
end)

tellus.test("robots use every skill and pickup, and all of them score", function(t)
  local ann, seen = t.join("Ann"), {}
  for _ = 1, 90 do
    t.wait(1)
    for _, event in ipairs(t.events(ann)) do
      local args = event.args
      seen[args.skill or args.buff or "round"] = true
      if args.fatal then seen[args.attacker.name] = true end
    end
  end
  for what in ("shot bolt nova stealth haste power Anvil Brass Cog Dynamo"):gmatch("%a+") do
    assert(seen[what], what)
  end
end)
