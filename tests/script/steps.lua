-- Cases for steps, queues and the playhead. test_script_steps.c runs each as a command.

local checks = require "checks"
local equal, fails, get, set = checks.equal, checks.fails, checks.get, checks.set

tellus.kind("hero", {})
tellus.kind("mill", { progress = tellus.int(0, 9), step = tellus.bool() })

local function case(name, body)
  tellus.command(name, {}, function()
    body(tellus.spawn("hero", { x = 1, y = 2, z = 3 }))
    print("passed")
  end)
end

local function printed(value, text)
  equal(tostring(value), text)
end

local function whole(notation)
  return tellus.step(notation):with_defaults()
end

case("a_step_is_made_from_tables_or_notation", function()
  local step = tellus.step({ action = "chop", xyz = { 8, 0, 2.5 }, hits = 2 }, { open = true })
  printed(step, "action:chop hits:2 open=true xyz=8,0,2.5")
  equal(step, tellus.step "open=true xyz=8,0,2.5 action:chop hits:2")
  equal(step, tellus.step(step:to_table "transient", step:to_table "persistent"))
  equal(tellus.step(nil, step:to_table()), step:persisting("action"):persisting("hits"))
  printed(tellus.step { a = tellus.token "b", c = tellus.auto, d = "auto", facing = "auto" },
    [[a:'b' c:auto d:"auto" facing=auto]])
  printed(tellus.step(), "")
  equal(step == tellus.step(), false)
end)

case("a_step_is_read_and_never_changes", function()
  local step = tellus.step "action:chop hits:2 with:0.5 sound='thud' xyz=8,0,2.5 facing=auto"
  equal(("%s %s %s %s"):format(step.action, step.hits, step.xyz.z, step.other), "chop 2 2.5 nil")
  equal(("%s %s"):format(step:get "with"), "0.5 false")
  equal(("%s %s"):format(step:get "sound"), "thud true")
  equal(step.sound, tellus.token "thud")
  equal(step.facing, tellus.auto)
  equal(tellus.token "auto" == tellus.auto, false)
  local keys = {}
  for key in pairs(step:with("hits", nil):with("aim", { 1, 2 })) do
    keys[#keys + 1] = key
  end
  equal(table.concat(keys, " "), "action aim facing sound with xyz")
  equal(next(step), "action")
  fails("a step never changes", set, step, "hits", 3)
  equal(step.hits, 2)
end)

case("steps_merge_take_defaults_and_encode", function()
  local step = tellus.step("open=true action:open"):with_defaults "xyz=0,0,1 bp=7"
  printed(step, [[action:open bp="" facing=0 open=true plane=main xyz=0,0,1]])
  printed(step:merged({ xyz = { 0, 5 }, facing = "auto", open = false }, { lit = 1 }),
    [[bp="" facing=90 lit=1 open=false plane=main xyz=0,5,1]])
  fails("open", step.merged, step, { open = 1 })
  fails("size", step.merged, step, { size = tellus.auto })
  equal(tellus.decode_step(step:encode()), step)
  equal(tellus.decode_step(step:encode(), "persistent"), step:with("action", nil))
  equal(pcall(tellus.decode_step, step:encode():sub(1, -2)), false)
  equal(tellus.step("duration:4"):progress_at(1), 0.25)
end)

case("what_a_step_cannot_hold_is_named", function(hero)
  fails("'f' in a step must be a boolean", tellus.step, { f = print })
  fails("(got entity)", tellus.step, { target = hero })
  fails("n must be a number (got NaN)", tellus.step, { n = 0 / 0 })
  fails("xyz.y must be a number (got nil)", tellus.step, { xyz = { 1 } })
  fails("two or three numbers", tellus.step, { xyz = { 1, 2, 3, 4 } })
  fails("has no option 'w'", tellus.step, { xyz = { x = 1, y = 2, w = 3 } })
  fails("a step's key must be a string", tellus.step, { "walk" })
  fails("a step must be a table, notation or a step (got nil)", hero.animate, hero)
  fails("the self of entity:animate", hero.animate, { action = "walk" })
  fails("is no token", tellus.token, "two words")
  fails("1024", tellus.step, { text = ("x"):rep(1024) })
  fails("hero.data.s: a step cannot be stored", set, hero.data, "s", hero.step)
  fails("hero.data.q: an animation queue cannot be stored", set, hero.data, "q", hero.animation)
  fails("no order", pairs, { [hero.step] = 1, [hero.animation] = 2 })
end)

case("each_edit_of_a_queue_gives_another", function()
  local blank = tellus.animation()
  local one = blank:added(whole "n:1")
  local two = one:added(whole "n:2")
  equal(("%d %d %d %d"):format(blank.count, one.count, two.count, two.limit), "1 2 3 10")
  equal(("%s %s %s"):format(two:step().n, two:step(1).n, two:step(0, "persistent").n), "2 1 nil")
  equal(two:step(3) or two:hash(3) or two:hash(-1), nil)
  equal(two:hash(1), one:hash())
  equal(two:replaced(whole "n:3"), one:added(whole "n:3"))
  equal(two:cleared(), blank)
  equal(two:limited(1):cleared(whole "n:4"):step().n, 4)
  equal(two:limited(2).count, 2)
  equal(two == one or two:equal_fast(one) or two == two:step(), false)
  equal(two:equal_fast(one:added(whole "n:2")), true)
  printed(blank, ("limit 10, count 1\n%016x %s"):format(blank:hash(), whole ""))
  fails("1 to 255", two.limited, two, 256)
  fails("bp", two.added, two, { n = 1 })
  fails("a queue has no 'clear'. It never changes: added, replaced, cleared", get, two, "clear")
  fails("a queue never changes", set, two, "limit", 3)
end)

case("a_walk_in_a_queue_can_be_interrupted", function()
  local walk = tellus.animation():animated { xyz = { 8, 0 }, duration = 4 }
  equal(("%s %s %s"):format(walk:place(1).x, walk:place().x, walk:place().plane), "2.0 8.0 main")
  equal(walk:animated({ action = "fall" }, 1):place().x, 2.0)
end)

case("queues_pass_through_bytes", function(hero)
  local before = tellus.animation():added(whole "n:1")
  local after, lines = before:added(whole "n:2"), {}
  hero.data.saved = after:serialise()
  equal(tellus.animation(hero.data.saved), after)
  equal(before:diff(before), "")
  equal(before:patched "", before)
  equal(before:patched(before:diff(after), function(line) lines[#lines + 1] = line end), after)
  equal(table.concat(lines, "|"), ("add %016x %s"):format(after:hash(), after:step()))
  fails("damaged", after.patched, after, before:diff(after))
  fails("sunk", before.patched, before, before:diff(after), function() error("sunk") end)
  fails("cut short", tellus.animation, hero.data.saved:sub(1, -2))
end)

case("the_playhead_plays_rewinds_and_snaps", function()
  local playhead = tellus.playhead()
  local function cues(queue)
    local words = {}
    for cue, step in function() return playhead:next(queue) end do
      words[#words + 1] = cue .. " " .. step.n
    end
    return table.concat(words, ", ")
  end
  local one = tellus.animation():added(whole "n:1")
  equal(cues(one), "snap 1")
  equal(cues(one:added(whole "n:2"):added(whole "n:3")), "play 2, play 3")
  equal(cues(one:added(whole "n:2"):added(whole "n:3")), "")
  equal(cues(one:added(whole "n:4")), "rewind 1, play 4")
  equal(playhead.reached, one:added(whole "n:4"):hash())
  equal(cues(one:cleared(whole "n:5")), "snap 5")
end)

case("an_entity_is_animated_from_where_it_is", function(hero)
  equal(hero.progress, 1.0)
  equal(hero.animation, tellus.animation())
  hero:animate({ action = "walk", xyz = { 1, 6 }, facing = "auto", duration = 2 }, { lit = true })
  printed(hero.step,
    [[action:walk bp="" duration:2 facing=90 from:1,2,3 lit=true plane=main xyz=1,6,3]])
  equal(("%s %s %s"):format(hero.progress, hero.y, hero.facing), "0.0 2.0 90.0")
  hero:animate "action:wave"
  equal(("%s %s %s"):format(hero.step.xyz.y, hero.step.lit, hero.progress), "2.0 true 1.0")
  hero:animate { xyz = tellus.spawn("hero", { x = 7, plane = "cave" }) }
  equal(hero.x .. hero.plane, "7.0cave")
  hero:animate { xyz = { x = 5, y = 5, plane = "cave" }, plane = "main" }
  equal(hero.x .. hero.plane, "5.0main")
  fails("hero.step cannot be changed", set, hero, "step", hero.step)
  fails("lit", hero.animate, hero, { lit = 1 })
end)

case("a_slip_that_would_spoil_a_walk_is_named", function(hero)
  fails("'x' in a step moves nothing: write xyz", hero.animate, hero, { x = 4, y = 5 })
  fails("has 'xy' and no xyz (did you mean 'xyz'?)", hero.animate, hero, { xy = { 4, 5 } })
  fails("(did you mean 'duration'?)", hero.animate, hero, { xyz = { 4, 5 }, duraton = 1 })
  fails("from must be a vector", hero.animate, hero, { from = "Ann" })
  equal(hero.animation, tellus.animation())
  hero:animate { xyz = { 4, 5 }, rotation = 2, x = 1 }
  hero:animate { xyz = { 6, 7 }, mutation = 2, duration = 0 }
  hero:animate { donation = 3, aim = { 1, 1 } }
  equal(hero.x, 6.0)
end)

case("an_entitys_queue_is_assigned_or_cleared", function(hero)
  hero:animate({ action = "sit" }, { lit = true })
  hero.animation = hero.animation:limited(3):replaced(hero.step:with("xyz", { 4, 4 }))
  equal(("%d %d %s"):format(hero.animation.limit, hero.animation.count, hero.x), "3 2 4.0")
  hero:animate { xyz = { 9, 9 }, duration = 1 }
  hero.animation = nil
  equal(("%d %d %s"):format(hero.animation.limit, hero.animation.count, hero.x), "3 1 4.0")
  printed(hero.step, [[bp="" facing=0 lit=true plane=main xyz=4,4,0]])
  fails("animation must be an animation queue (got step)", set, hero, "animation", hero.step)
end)

case("a_declared_field_takes_the_name", function()
  local mill = tellus.spawn("mill", { progress = 4 })
  mill.step = true
  mill:animate "action:grind"
  equal(("%s %s %s"):format(mill.progress, mill.step, mill.animation:step().action), "4 true grind")
end)
