tellus.test("a rabbit runs from a hero, but not through the campfire", function(t)
  local hero = t.join("Ann").avatar
  hero.x, hero.y = 4, 0
  local free = tellus.spawn("animal", { species = "rabbit", x = 5 })
  local cornered = tellus.spawn("animal", { species = "rabbit", x = 3 })
  free:every(0.25, "think")
  cornered:every(0.25, "think")
  t.wait(1)
  t.equal({ free.step.action, free.step.xyz.x, cornered.x }, { "walk", 10, 3 })
end)
