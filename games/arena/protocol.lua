-- What clients are told. The two commands that they predict are in movement.lua and casting.lua.

local buffs = require "buffs"
local clock = require "clock"
local skills = require "skills"

local LAST_TICK = 0xFFFFFFFF

-- Everyone sees the whole arena, so who hears an event says nothing of where anyone is.
tellus.game {
  name = "arena",
  tick_rate = clock.RATE,
  view_radius = 40,
  extent = 64,
  shared_tiles = true,
}

local buff = tellus.enum(buffs.NAMES)
local skill = tellus.enum(skills.NAMES)
local tick = tellus.int(0, LAST_TICK)
local metres = tellus.fixed(0, 40)

-- A line of the scoreboard. It outlives its heroes and has no place, so it is what events name.
tellus.kind("fighter", {
  name = tellus.string(64),
  color = tellus.int(0, 7),
  robot = tellus.bool(),
  kills = tellus.int(0, 999),
  deaths = tellus.int(0, 999),
})

local fighter = tellus.entity("fighter")

-- One life of a fighter.
tellus.kind("hero", {
  fighter = fighter,
  health = tellus.int(0, 100, { default = 100 }),
  buffs = tellus.map(buff, tick, #buffs.NAMES), -- when each ends
  ready = tellus.map(skill, tick, #skills.NAMES, { visible = "owner" }),
  hidden_until = tellus.int(0, LAST_TICK, { visible = "server" }),
})

tellus.kind("bolt", {
  fighter = fighter,
  damage = tellus.int(0, 255, { visible = "server" }), -- 0 once it has burst
})

tellus.kind("pickup", { gift = tellus.enum { "health", "haste", "power" }, ready = tick })

-- Enough for a round trip of 400 ms, with the buffers at each end.
tellus.rewind { kinds = { "hero" }, seconds = 0.7 }

tellus.event("cast_result", {
  fighter = fighter,
  skill = skill,
  x = metres,
  y = metres,
  aim = tellus.angle { steps = skills.AIM_STEPS },
  reach = metres,
}, { number = 0x0402 })

tellus.event("damage", {
  attacker = fighter,
  victim = fighter,
  skill = skill,
  amount = tellus.int(0, 255),
  fatal = tellus.bool(),
}, { number = 0x0403 })

tellus.event("buff_state", {
  fighter = fighter,
  buff = buff,
  seconds = tellus.fixed(0, 25, { step = 0.1 }), -- 0 if it was ended early
}, { number = 0x0404 })

tellus.event("round_won", { fighter = fighter })
