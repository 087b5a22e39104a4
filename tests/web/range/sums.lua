-- Leans on all that could differ between the server's Lua and the browser's, where long and size_t
-- have 32 bits and the C library is another. Every bit of every result goes into a digest.
tellus.shared()

local topics = { patterns = require "alike" } -- the test makes that of ../../script/alike.lua

local EDGES = {
  0, -0.0, 0.5, 1.5, 2.5, 0.1, 1e15, 1e16, 2 ^ 31, 2 ^ 32, 2 ^ 53, 2 ^ 63, -2 ^ 63, 1e100, 5e-324,
  2.2250738585072014e-308, 1.7976931348623157e308, math.huge, -math.huge, 0 / 0, 1 << 31, 1 << 32,
  (1 << 32) + 1, -1, 3, math.maxinteger, math.mininteger,
}

local function generator(state)
  return function()
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 11) * 0x1p-53
  end
end

function topics.maths(seed, fold)
  local draw = generator(seed)
  for _ = 1, 100 do
    local x, unit = (draw() - 0.5) * 10 ^ (draw() * 8 - 3), 2 * draw() - 1
    fold(math.sin(x), math.cos(x), math.tan(x), math.sin(x * 1e20), math.sqrt(math.abs(x)))
    fold(math.asin(unit), math.acos(unit), math.atan(x), math.atan(x, unit), math.deg(x))
    fold(math.exp(x / 99), math.log(x * x), math.log(x * x, 2), math.log(x * x, 10))
    fold(math.abs(x) ^ unit, 2.3 ^ -(x % 5), 0.7 ^ 0.3, x ^ 2, "2" ^ unit, x // unit, x % unit)
  end
end

function topics.edges(seed, fold)
  for _, a in ipairs(EDGES) do
    fold(a, math.tointeger(a), pcall(math.floor, a), math.sin(a), math.exp(a), math.log(a))
    fold(pcall(string.sub, "text", a), pcall(string.byte, "text", a), pcall(utf8.char, a))
    fold(pcall(string.find, "text", "t", a), pcall(string.format, "%d %x %5.3s", a, a, a))
    fold(pcall(select, a, 1, 2), pcall(table.unpack, { 1, 2 }, a, a), ({ 1, 2 })[a])
    for index = seed % 3 + 1, #EDGES, 3 do
      local b = EDGES[index]
      fold(a ^ b, a * b, a < b, a == b, math.atan(a, b), pcall(math.fmod, a, b))
      fold(pcall(function() return a // b, a % b, a << b end))
    end
  end
end

function topics.numerals(seed, fold)
  local draw = generator(seed)
  for index = 1, 60 do
    local x = EDGES[index] or (draw() - 0.5) * 10 ^ (draw() * 600 - 300)
    local full, digits = ("%.17g"):format(x), ("%.30e"):format(x)
    fold(tostring(x), full, digits, tonumber(full), tonumber(digits), tonumber(("%a"):format(x)))
    fold(("%.0f %.2f %10.3e %#g"):format(x, x, x, x), ("%.2f"):format(index / 8))
    if math.abs(x) >= 0x1p-1022 then fold(("%a %+.3a %q"):format(x, x, x)) end -- libraries differ
    fold(tonumber(("%d.%de%d"):format(draw() * 1e9 // 1, draw() * 1e15 // 1, index * 10 - 330)))
  end
  for _, text in ipairs { "9007199254740993.0", "2.4703282292062328e-324", "1e309", "0x.8p-1074",
    "0x1.00000000000008p0", "0x1.000000000000081p0", "9223372036854775808", "0xFFFFFFFFF" } do
    fold(tonumber(text))
  end
end

function topics.order(seed, fold)
  local draw, ranks, words, mixed = generator(seed), {}, {}, {}
  for number = 1, 200 do
    ranks[number], words[number] = number, utf8.char(draw() * 300 // 1, 64 + number % 60)
    mixed["key" .. number], mixed["key" .. number - 3] = true, nil
    mixed[draw() * 40 // 1], mixed[draw() * 2 ^ 40 // 1] = draw() > 0.3 or nil, true
    mixed[draw()], mixed[words[number]] = true, true
    fold(#mixed)
  end
  table.sort(ranks, function(a, b) return a * a % 7 < b * b % 7 end)
  table.sort(words)
  fold(table.concat(ranks, " "), table.concat(words))
  for key in pairs(mixed) do
    fold(key)
  end
end

function topics.errors(seed, fold)
  local function nest(depth)
    if depth == 0 then error { seed } end
    error(select(2, pcall(nest, depth - 1)))
  end
  local function bottomless()
    return (("x"):gsub(".", bottomless))
  end
  -- Were the stack not put back after each, these would use it up.
  for _ = 1, 5000 do
    pcall(string.format, "%d", "x")
  end
  fold(select(2, pcall(nest, 60))[1], pcall(bottomless))
  fold(xpcall(function() return {} + 1 end, tostring))
  local less = { __lt = function() return false end }
  fold(pcall(function() return setmetatable({}, less) <= setmetatable({}, less) end))
end

return function(topic, seed)
  local digest = 0
  topics[topic](seed, function(...)
    for index = 1, select("#", ...) do
      local value = select(index, ...)
      local text = math.type(value) == "float" and ("%.17g"):format(value) or tostring(value)
      text = text:sub(text:find("sums.lua:", 1, true) or 1) -- the server names its folder too
      for at = 1, #text, 4 do
        local a, b, c, d = text:byte(at, at + 3)
        digest = (digest ~ (a | (b or 0) << 8 | (c or 0) << 16 | (d or 0) << 24)) * 0x100000001B3
        digest = digest ~ digest >> 29
      end
    end
  end)
  return ("%016x"):format(digest)
end
