-- The four skills, in seconds and metres.
tellus.shared()

local skills = {}

---@alias Skill "shot"|"bolt"|"nova"|"stealth"

skills.NAMES = { "shot", "bolt", "nova", "stealth" }

skills.BY_NAME = {
  shot = { cooldown = 0.4, damage = 20, range = 16 },
  bolt = { cooldown = 2, damage = 45, range = 16, speed = 15, radius = 1.8 },
  nova = { cooldown = 5, damage = 35, radius = 4 },
  stealth = { cooldown = 12 },
}

---Half a step is 1.2 cm at a shot's full range.
skills.AIM_STEPS = 4096

return skills
