-- The series for the production graph: what the factory made and used, sampled by timers. All that
-- enters the hub counts as used, and what is mined or crafted by hand is not counted.

local catalogue = require "catalogue"

local production = {}

local SECONDS = { minutes = 5, hour = 60 } -- between the samples of each span
local SAMPLES = 60
local MOST_SERIES = 12 -- so that a report is within the limit on a result

---The totals since the world began, of those items that have any.
---@return { made: tellus.Counts, used: tellus.Counts }
local function read_totals()
  local totals = { made = {}, used = {} }
  for item in pairs(catalogue.items) do
    for measure, counted in pairs(totals) do
      local count = tellus.items[measure](item)
      if count > 0 then counted[item] = count end
    end
  end
  return totals
end

-- A span's readings are numbered from 0, and the oldest is dropped as a new one comes.
tellus.timer("sample", function(_, data)
  local readings = tellus.data.production[data.span]
  local number = #readings + 1
  readings[number] = read_totals()
  readings[number - SAMPLES - 1] = nil
end)

function production.start()
  tellus.data.production = {}
  for span, seconds in pairs(SECONDS) do
    tellus.data.production[span] = { [0] = read_totals() }
    tellus.every(seconds, "sample", { span = span })
  end
end

---@param readings table
---@param measure "made"|"used"
---@param item string
---@return integer[] samples, integer sum
local function samples_of(readings, measure, item)
  local first, samples = math.max(0, #readings - SAMPLES), {}
  local start = readings[first][measure][item] or 0
  local before = start
  for number = first + 1, #readings do
    local total = readings[number][measure][item] or 0
    samples[number - first], before = total - before, total
  end
  return samples, before - start
end

---@param span "minutes"|"hour"
---@return { seconds: integer, series: { item: string, made: integer[], used: integer[] }[] }
function production.report(span)
  local readings = tellus.data.production[span]
  local newest, series, bustle = readings[#readings], {}, {}
  for item in pairs(catalogue.items) do
    if newest.made[item] or newest.used[item] then
      local made, all_made = samples_of(readings, "made", item)
      local used, all_used = samples_of(readings, "used", item)
      bustle[item] = all_made + all_used
      if bustle[item] > 0 then series[#series + 1] = { item = item, made = made, used = used } end
    end
  end
  table.sort(series, function(one, other) return bustle[one.item] > bustle[other.item] end)
  return { seconds = SECONDS[span], series = table.move(series, 1, MOST_SERIES, 1, {}) }
end

return production
