local json = tellus.json

tellus.test("values are written the same way every time", function(t)
  local parcel = tellus.spawn("parcel", { marks = { 1, 2 }, data = { a = { true } } })
  for _, case in ipairs {
    { { b = 1, a = { 0.1, -2.5e-9, 1 / 3 } }, '{"a":[0.1,-2.5e-09,0.3333333333333333],"b":1}' },
    { { math.mininteger, 3.0, 1e300 }, "[-9223372036854775808,3,1e+300]" },
    { 'é"\\\n\0\31/', '"é\\"\\\\\\n\\u0000\\u001f/"' },
    { { {}, json.empty_object, json.null, false }, "[[],{},null,false]" },
    { { [2] = "gap", x = 1 }, '{"2":"gap","x":1}' },
    { { parcel, parcel.marks, parcel.data }, ('[%d,[1,2],{"a":[true]}]'):format(parcel.id) },
    { ("long"):rep(999), '"' .. ("long"):rep(999) .. '"' },
  } do
    t.equal(json.encode(case[1]), case[2])
  end
  t.equal(json.encode(nil), "null")
end)

tellus.test("what JSON cannot say is an error that names its place", function()
  local loop = {}
  loop[1] = loop
  for words, value in pairs {
    ["at .a[2]: JSON has no NaN"] = { a = { 1, 0 / 0 } },
    ["at .f: only numbers"] = { f = print },
    ["must be UTF-8"] = "\xff",
    ["a key is a string or an integer"] = { [true] = 1 },
    ["contains itself"] = loop,
    ["with a metatable"] = setmetatable({}, {}),
  } do
    local ok, message = pcall(json.encode, value)
    assert(not ok and message:find(words, 1, true), message)
  end
end)

tellus.test("JSON is read exactly", function(t)
  t.equal(json.decode(' {"a": [1, null, {"b": null}], "c": -0.5E+1}\r\n'),
    { a = { 1, false, {} }, c = -5.0 })
  t.equal(json.decode('"\\u00e9\\uD83D\\ude00\\ud83d!\\/\\b\\u0000"'), "é😀\u{FFFD}!/\b\0")
  t.equal(json.decode("9223372036854775807"), math.maxinteger)
  t.equal(math.type(json.decode("9223372036854775808")), "float")
  t.equal({ json.decode("null") }, {})
  assert(json.decode(("["):rep(64) .. ("]"):rep(64)))
end)

tellus.test("what is not JSON gives nil and the place", function(t)
  t.equal(select(2, json.decode('{"a" 1}')), "not JSON at byte 6: expected a colon")
  for _, text in ipairs {
    "", "[1,]", "[1", "{,}", '{"a":1,}', "{a:1}", "01", "1.", "-", ".5", "+1", "1e", "0x10", "NaN",
    "1e999", "tru", "1 2", "1\0", '"', '"\\', '"\\x"', '"\\u12"', '"\n"', '"\xc3"', "'a'",
    ("["):rep(65) .. ("]"):rep(65), ('{"a":'):rep(100000),
  } do
    local value, fault = json.decode(text)
    assert(value == nil and fault:find("^not JSON at byte %d+: "), text)
  end
end)

---@param depth integer
---@return any
local function invent(depth)
  local choice = math.random(depth < 4 and 6 or 4)
  if choice <= 4 then
    local text = utf8.char(math.random(0, 127), math.random(0xD7FF), math.random(0xE000, 0x10FFFF))
    local float = math.random() * 10.0 ^ math.random(-300, 0)
    return ({ math.random(-1 << 61, 1 << 61), float, text, true })[choice]
  end
  local made = {}
  for i = 1, math.random(0, 4) do
    made[choice == 5 and i or "k" .. tostring(invent(4))] = invent(depth + 1)
  end
  return made
end

tellus.test("whatever is written reads back, and damage to it raises nothing", function(t)
  for _ = 1, 1000 do
    local value = { invent(0) }
    local text = json.encode(value)
    t.equal(json.decode(text), value)
    local at = math.random(#text)
    assert(select(2, json.decode(text:sub(1, at - 1))))
    json.decode(text:sub(1, at - 1) .. string.char(math.random(0, 255)) .. text:sub(at + 1))
  end
end)
