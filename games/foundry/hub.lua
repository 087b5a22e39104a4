-- The hub, an item handler written in Lua. It takes any item from anything, so a belt that ends
-- here never jams. What the goal does not need goes to its store, from which players may take.

local catalogue = require "catalogue"
local charter = require "charter"
local counts = require "counts"
local protocol = require "protocol"

local hub = { TYPE = { handler = "hub", width = 4, height = 4, stacks = 1 } }

local FULL = protocol.MOST_HELD // 2 -- which leaves room for rewards

local EVERY_ITEM = {}
for item in pairs(catalogue.items) do
  EVERY_ITEM[#EVERY_ITEM + 1] = item
end

tellus.items.handler("hub", {
  fields = protocol.hub_fields,

  wants = function() return EVERY_ITEM end,

  accepts = function(self, item, by)
    return charter.needs(item, by == "hand") or counts.of(self.entity.store, item) < FULL
  end,

  -- The item leaves the factory, since stacks would fill up where a count does not.
  accept = function(self, item, by)
    self:consume(item, 1)
    if charter.needs(item, by == "hand") then
      counts.add_all(self.entity.store, charter.deliver(item))
    else
      counts.add(self.entity.store, item, 1)
    end
  end,
})

---Builds it with its centre at the origin.
function hub.build()
  local corner = -hub.TYPE.width // 2
  assert(tellus.items.build { type = "hub", x = corner, y = corner }).entity:show("always")
end

return hub
