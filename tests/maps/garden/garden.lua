local garden = {}

---@param map tellus.Map
function garden.lay_out(map)
  map:grid {
    layers = { Walls = "W" },
    classes = { water = "~", pond = "o", bed = "b", fence = "|" },
    legend = { W = { solid = true, opaque = true } },
  }
  tellus.data.layouts = (tellus.data.layouts or 0) + 1
end

garden.map = tellus.maps.load("maps/garden.tmx", {
  x = -4,
  size = 2,
  show = { "Ground", "Decor" },
  changed = garden.lay_out,
})

return garden
