-- Classes: `local Crab = Entity:extend("Crab")`, and then `Crab(x, y)` calls `Crab:init`.

local Class = { by_name = {} }

local function construct(class, ...)
  local instance = setmetatable({}, class)
  instance:init(...)
  return instance
end

function Class:extend(name)
  local class = setmetatable({ name = name, super = self }, { __index = self, __call = construct })
  class.__index = class
  Class.by_name[name] = class
  return class
end

return Class
