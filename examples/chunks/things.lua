-- What stands on the map. None of it knows of stashes.

local Gate, Lever, Tree = {}, {}, {}
Gate.__index, Lever.__index, Tree.__index = Gate, Lever, Tree

function Gate:shut()
  self.state = "shut"
end

function Tree:grow()
  self.state = "an oak"
end

local things = {}

function things.gate()
  return setmetatable({ state = "shut" }, Gate)
end

function things.lever(gate)
  return setmetatable({ gate = gate }, Lever)
end

function things.acorn()
  return setmetatable({ state = "an acorn" }, Tree)
end

function things.register(world)
  world:kind("Gate", { class = Gate, all_fields = true })
  world:kind("Lever", { class = Lever, all_fields = true })
  world:kind("Tree", { class = Tree, all_fields = true })
end

return things
