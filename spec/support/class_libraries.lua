-- Each of these makes a base class and a class derived from it, laid out as one class library does it. Both take
-- methods by assignment. The third result makes an instance of the derived class with the library's constructor.

local libraries = {}

function libraries.plain()
  local Base = {}
  Base.__index = Base
  local Derived = setmetatable({}, Base)
  Derived.__index = Derived
  return Base, Derived, function()
    return setmetatable({}, Derived)
  end
end

function libraries.Penlight(methods)
  local class = require("pl.class")
  local Base = class()
  for name, method in pairs(methods) do -- it copies them when a class is derived
    Base[name] = method
  end
  local Derived = class(Base)
  return Base, Derived, Derived
end

-- A class's metatable is its parent, and `new` is the initialiser.
function libraries.classic()
  local function call(class)
    local object = setmetatable({}, class)
    object:new()
    return object
  end
  local function extend(parent)
    local class = { __call = call, super = parent }
    class.__index = class
    return setmetatable(class, parent)
  end
  local Base = extend({ __call = call })
  function Base:new()
    self.initialised = true
  end
  local Derived = extend(Base)
  return Base, Derived, Derived
end

-- Methods are copied into a derived class, whose metatable only makes it callable.
function libraries.hump(methods)
  local function class(included)
    local made = {}
    for name, method in pairs(included) do
      made[name] = method
    end
    made.__index = made
    return setmetatable(made, { __call = function(self)
      return setmetatable({}, self)
    end })
  end
  local Base = class(methods)
  local Derived = class(Base)
  Derived.__includes = Base
  return Base, Derived, Derived
end

-- `create` makes an instance, with raw fields `class` and `super`, and registers it.
libraries["30log"] = function()
  local function class(parent)
    local made = { __instances = setmetatable({}, { __mode = "k" }), __subclasses = {}, super = parent }
    made.__index = made
    function made:create()
      local object = setmetatable({ class = self, super = self.super }, self)
      self.__instances[object] = object
      return object
    end
    return setmetatable(made, parent)
  end
  local Base = class()
  local Derived = class(Base)
  return Base, Derived, function()
    return Derived:create()
  end
end

-- Instances have a metatable apart from their class, and a raw field `class`.
function libraries.middleclass()
  local function class(parent)
    local methods = setmetatable({}, parent and parent.__instanceDict)
    methods.__index = methods
    local static = setmetatable({}, { __index = methods })
    function static:allocate()
      return setmetatable({ class = self }, self.__instanceDict)
    end
    return setmetatable({ __instanceDict = methods }, { __index = static, __newindex = methods })
  end
  local Base = class()
  local Derived = class(Base)
  return Base, Derived, function()
    return Derived:allocate()
  end
end

return libraries
