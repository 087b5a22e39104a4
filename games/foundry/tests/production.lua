local catalogue = require "catalogue"

local function report(t, span)
  return select(2, assert(t.send(t.join("Ann"), "production", { span = span })))
end

local function sum(samples)
  local total = 0
  for _, sample in ipairs(samples) do total = total + sample end
  return total
end

tellus.test("a new world has no series", function(t)
  t.equal(report(t), { seconds = 5, series = {} })
end)

tellus.test("the series add up to what was made, and keep the newest 60 samples", function(t)
  t.wait(600)
  local made, used = tellus.items.made("iron-ore"), tellus.items.used("iron-ore")
  local hour, minutes = report(t, "hour").series[1], report(t, "minutes").series[1]
  t.equal({ hour.item, #hour.made, sum(hour.made), sum(hour.used) }, { "iron-ore", 10, made, used })
  t.equal(#minutes.made, 60)
  t.near(sum(minutes.made), 150, 1)
end)

tellus.test("a report has the twelve busiest items", function(t)
  local x = 0
  for item in pairs(catalogue.items) do
    x = x + 1
    local belt = item == "wood" and "fast-transport-belt" or "transport-belt"
    tellus.items.build { type = "source", x = x, y = 52, item = item }
    tellus.items.build { type = belt, x = x, y = 51 }
    tellus.items.build { type = "sink", x = x, y = 50 }
  end
  t.wait(310)
  local series = report(t).series
  t.equal({ #series, series[1].item, series[1].made[60] }, { 12, "wood", 150 })
end)
