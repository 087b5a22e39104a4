-- Leans on all that differs between runs or machines in plain Lua. Every bit of every result, and
-- the order of every loop, goes into a field, and so into the world's hash.

tellus.kind("star", { digest = tellus.int(0, 0xFFFFFFF) })

local FUNCTIONS = {
  sin = math.sin,
  cos = math.cos,
  tan = math.tan,
  atan = function(x) return math.atan(x, 3 - x) end,
  asin = function(x) return math.asin(x % 1) end,
  acos = function(x) return math.acos(x % 1) end,
  exp = function(x) return math.exp(x / 9) end,
  log = function(x) return math.log(x) + math.log(x, 10) end,
  power = function(x) return x ^ 1.7 - 2.3 ^ -(x % 5) + 0.7 ^ 0.3 end,
  far = function(x) return math.sin(x * 1e20) end,
}

local function fold(star, value)
  local text = math.type(value) == "float" and ("%a"):format(value) or tostring(value)
  local digest = star.digest
  for _, byte in ipairs { text:byte(1, -1) } do
    digest = (digest * 31 + byte) % 0xFFFFFC7
  end
  star.digest = digest
end

tellus.on("start", function()
  for _ = 1, 12 do
    tellus.spawn("star")
  end
end)

tellus.on("tick", function()
  local masses = {}
  for _, star in ipairs(tellus.all()) do
    masses[star] = math.random() * 100
  end
  for star, mass in pairs(masses) do
    for name, apply in pairs(FUNCTIONS) do
      fold(star, name)
      fold(star, apply(mass + math.random()))
    end
    star.x, star.y = mass * math.cos(mass), mass * math.sin(mass)
  end

  local first = next(masses)
  local ranks, holes = {}, {}
  for number = 1, 300 do
    ranks[number] = number
    holes["key" .. number], holes["key" .. number - 3] = true, nil
    holes[math.random(40)] = math.random(3) > 1 or nil
    if number % 30 == 0 then fold(first, #holes) end
  end
  table.sort(ranks, function(a, b) return a * a % 7 < b * b % 7 end)
  fold(first, table.concat(ranks, " ", 140, 160))
  fold(first, ranks)
end)
