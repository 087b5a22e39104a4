-- Prints the results of many made-up cases. test_script_library.c runs this in the sandbox and in
-- plain Lua, and compares the lines. It sets SEED first.

local state = SEED -- luacheck: ignore 113

local function draw(count)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % count + 1
end

local function pick(list)
  return list[draw(#list)]
end

local function some(most, make)
  local text = ""
  for _ = 2, draw(most + 1) do
    text = text .. make()
  end
  return text
end

-- The wording of errors may differ.
local function show(label, worked, ...)
  if worked then print(label, ...) else print(label, "fails") end
end

local letters = { "a", "a", "a", "b", "b", "Z", "1", " ", "(", ")", "]", "-", "^", "%", "." }
local singles = {
  "a", "a", "b", ".", ".", "]", "%a", "%A", "%d", "%s", "%S", "%w", "%p", "%l", "%u", "%x", "%g",
  "%c", "%.", "%%", "[ab]", "[^a]", "[a-z]", "[%d%s]", "[]]", "[^]]", "[a-]", "[%]b]", "[a^]",
}
local others = { "%b()", "%baa", "%f[%w]", "%f[^a]", "()", "$", "^" }

local function item()
  local choice = draw(10)
  if choice == 1 then return pick(others) end
  if choice == 2 then return "(" .. some(2, item) .. ")" end
  return pick(singles) .. pick { "", "", "*", "+", "-", "?" }
end

local function all_matches(subject, pattern, start)
  local found = ""
  for first, second in subject:gmatch(pattern, start) do
    found = ("%s<%s,%s>"):format(found, first, second)
  end
  return found
end

local replacements = {
  "", "<%0>", "%1%%", "%2", "%", 7, { a = "A", b = false, [1] = 1.5 }, { a = {} },
  function(first, second) return second or first == "a" and "!" end,
}

for _ = 1, 500 do
  local subject = some(12, function() return pick(letters) end)
  local pattern = pick { "", "", "", "^" } .. some(4, item)
  if draw(8) == 1 then pattern = "(" .. pick(singles) .. "+)" .. some(1, item) .. "%1" end
  local start = pick { 1, 1, draw(30) - 15 }
  print(subject, pattern, start)
  show("find", pcall(string.find, subject, pattern, start))
  show("plain", pcall(string.find, subject, subject:sub(draw(9), draw(9)), start, true))
  show("match", pcall(string.match, subject, pattern, start))
  show("gmatch", pcall(all_matches, subject, pattern, start))
  show("gsub", pcall(string.gsub, subject, pattern, pick(replacements), pick { 99, 99, 2, 0 }))
end

for _ = 1, 100 do
  local list = {}
  for position = 1, draw(draw(40)) - 1 do
    list[position] = draw(20)
  end
  show("insert", pcall(table.insert, list, draw(#list + 3) - 1, 50))
  show("remove", pcall(table.remove, list, draw(#list + 3) - 1))
  show("pop", pcall(table.remove, list))
  show("unpack", pcall(table.unpack, list, draw(3)))
  table.sort(list, draw(2) == 1 and function(a, b) return a > b end or nil)
  show("concat", pcall(table.concat, list, ",", draw(3)))
  print(#list, rawlen(list), table.concat(table.move(list, 2, #list, 1), " "))
end
