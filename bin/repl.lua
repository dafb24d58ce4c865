-- For `lua5.4 -i bin/repl.lua`: savepoint and a sample world, as globals to play with.
-- luacheck: allow defined top, ignore 131
---@diagnostic disable: lowercase-global

savepoint = require("savepoint")

-- The REPL prints its results with this too.
local print_plainly = print
function print(...) -- luacheck: ignore 121
  local shown = {}
  for position = 1, select("#", ...) do
    local value = select(position, ...)
    shown[position] = type(value) == "table" and savepoint.show(value) or tostring(value)
  end
  print_plainly(table.concat(shown, "\t"))
end

world = savepoint.world({ level = "harbor" })

House, Fridge, Cable = {}, {}, {}
world:kind("House", { class = House, fields = { name = "string", children = { type = "list", of = "link" } } })
world:kind("Fridge", { class = Fridge, fields = { apples = { type = "integer", min = 0, max = 12 } } })
world:kind("Cable", { class = Cable, fields = { from = "link", to = "link" } })

fridge = setmetatable({ save_id = "fridge", apples = 3 }, Fridge)
house = world:add(setmetatable({ save_id = "house", name = "Seaview", children = { fridge } }, House))
cable = world:add(setmetatable({ save_id = "cable", from = house, to = fridge }, Cable))
score = world:resource("score", { points = 0 })
assert(world:refresh())

print([[
savepoint is loaded, and so is a `world` with a `house`, a `fridge`, a `cable` and a `score`. Try:

  before = world:snapshot()
  print(before)
  fridge.apples = 2
  print(house)
  print(savepoint.diff(before, world:snapshot()))
  print(world:restore(before))

docs/repl.md goes on from here. Ctrl-D leaves.]])
