-- A factory for the tests of tellus.items. What its gate does is set in tellus.data.

tellus.game { name = "yard", tick_rate = 20 }

local function obey(self, when)
  local order = tellus.data[when]
  tellus.data.calls = (tellus.data.calls or 0) + 1
  if order == "refuse" then
    tellus.refuse("The gate is shut.")
  elseif order == "fail" then
    error("the gate jammed")
  elseif order == "remove" then
    self:remove()
  elseif order == "insert" then
    self:insert("ore", 1)
  end
end

tellus.items.handler("gate", {
  fields = { passed = tellus.int(0, 9999), last = tellus.string(32) },
  accepts = function(self, item)
    obey(self, "accepts")
    return item ~= "coal" and not tellus.data.shut
  end,
  accept = function(self, item, by, x, y)
    self.entity.passed = self.entity.passed + 1
    self.entity.last = ("%s %s %.1f %.1f"):format(item, by, x, y)
    if self.entity.passed == 3 then
      obey(self, "accept")
    end
  end,
  offers = function(_, item, by)
    return item == "ore" or by == "hand"
  end,
  give = function(self)
    self.entity.passed = self.entity.passed - 1
  end,
})

tellus.items.handler("crane", {
  act = function(self)
    local held = next(self:contents())
    if held then
      self:place(2, held)
    else
      self:take(1, self:ask(2))
    end
    return 0.5
  end,
})

tellus.items.declare {
  items = { ore = { stack = 10, tile = "o" }, coal = { fuel = 4e6 }, plate = {}, gear = {} },
  recipes = {
    plate = {
      category = "smelting", seconds = 1, ingredients = { ore = 1 }, products = { plate = 1 },
    },
    gear = { seconds = 2, ingredients = { plate = 2 }, products = { gear = 1 } },
  },
  structures = {
    belt = { handler = "belt", speed = 8 },
    tunnel = { handler = "tunnel", speed = 8, reach = 5 },
    splitter = { handler = "splitter", speed = 8 },
    arm = { handler = "arm", cycle = 20 },
    drill = {
      handler = "drill", width = 2, height = 2, speed = 1, ports = { { x = -0.5, y = -1.3 } },
    },
    furnace = { handler = "furnace", width = 2, height = 2, speed = 1, power = 90000 },
    assembler = { handler = "assembler", width = 3, height = 3, speed = 1 },
    chest = { handler = "chest", stacks = 2 },
    source = { handler = "source" },
    sink = { handler = "sink" },
    gate = { handler = "gate", stacks = 2 },
    crane = { handler = "crane", ports = { { y = 1 }, { y = -1 } } },
  },
}

tellus.on("start", function()
  tellus.tiles.create({ "oo..", "oo.." }, { x = 0, y = 20 })
end)

tellus.command("wreck", {}, function()
  for _, structure in ipairs(tellus.items.all()) do
    structure:remove()
  end
  tellus.items.build { type = "chest", x = 9, y = 9 }:insert("ore", 3)
  tellus.refuse("Thought better of it.")
end)

tellus.command("feed", {}, function()
  return tellus.items.at { x = 0, y = 0 }:insert("ore", 5)
end)
