-- What the cases written in Lua share.

local checks = {}

function checks.equal(actual, expected)
  if actual ~= expected or math.type(actual) ~= math.type(expected) then
    error(("expected %s, got %s"):format(expected, actual), 2)
  end
end

function checks.fails(words, body, ...)
  local worked, message = pcall(body, ...)
  if worked or not message:find(words, 1, true) then
    error(("expected an error with '%s', got: %s"):format(words, message), 2)
  end
end

function checks.get(object, key)
  return object[key]
end

function checks.set(object, key, value)
  object[key] = value
end

return checks
