local function place_of(entity)
  return { x = entity.x, y = entity.y, z = entity.z, facing = entity.facing, plane = entity.plane }
end

local function complaint(...)
  local ok, message = pcall(...)
  assert(not ok)
  return message
end

tellus.test("a shot hits where the hare was, and only if it rewinds", function(t)
  local ann = t.join("Ann")
  t.wait(1)
  local aim = { x = tellus.data.hare.x, y = tellus.data.hare.y }
  t.step(2)
  t.equal({ t.send(ann, "shoot", aim, { ago = 0.1 }) }, { true, true })
  t.equal({ t.send(ann, "shoot", aim) }, { true, false })
  t.equal({ t.send(ann, "shoot_plainly", aim) }, { true, false })
end)

tellus.test("a claim from before the window is clamped to it", function(t)
  local ann = t.join("Ann")
  t.wait(1)
  local place = place_of(tellus.data.hare)
  t.step(14)
  t.equal({ t.send(ann, "look", {}, { ago = 60 }) }, { true, { ticks_ago = 15, hare = place } })
end)

tellus.test("a young world remembers its first tick, and a newcomer was not there", function(t)
  local ann = t.join("Ann")
  t.step(3)
  tellus.data.hare = tellus.spawn("hare")
  t.equal({ t.send(ann, "look", {}, { ago = 0.4 }) }, { true, { ticks_ago = 3 } })
end)

tellus.test("outside a command all is seen as it is, and what is seen is a place", function(t)
  t.wait(1)
  local hare = tellus.data.hare
  t.equal(tellus.seen_tick(), tellus.tick())
  t.equal(tellus.seen(hare), place_of(hare))
  t.equal(tellus.nearby(tellus.seen(hare), 0, { seen = true }), { hare })
  t.equal(tellus.nearby({ x = 0, y = 0, plane = "nowhere" }, 9, { seen = true }), {})
end)

tellus.test("mistakes are named", function(t)
  local ann = t.join("Ann")
  assert(complaint(tellus.seen, ann.avatar):find("the past of a post is not kept"))
  assert(complaint(tellus.nearby, ann.avatar, 1, { kind = "post", seen = true }):find("not kept"))
  assert(complaint(tellus.rewind, { kinds = { "post" } }):find("top level"))
  assert(complaint(t.send, ann, "shoot_plainly", {}, { ago = 1 }):find("does not rewind"))
  assert(complaint(t.send, ann, "shoot", {}, { ago = -1 }):find("negative"))
end)
