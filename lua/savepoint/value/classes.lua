-- What class libraries differ in: an instance's metatable, and how to make one without its constructor.

local classes = {}

--- middleclass keeps its instances' metatable apart from the class; the others use the class itself.
---@param class table
---@return table
function classes.metatable(class)
  return rawget(class, "__instanceDict") or class
end

--- Whether the value looks as if it has instances.
---@param value any
---@return boolean
function classes.is_class(value)
  return type(value) == "table" and rawget(classes.metatable(value), "__index") ~= nil
end

--- The library's own maker of blank instances, where setmetatable alone would not do.
---@param class table
---@return (fun(): table)?
function classes.allocator(class)
  local method
  if rawget(class, "__instanceDict") then -- middleclass
    method = "allocate"
  elseif rawget(class, "__instances") and rawget(class, "__subclasses") then -- 30log
    method = "create"
  end
  if method then
    return function()
      return class[method](class)
    end
  end
end

--- The keys that a class library puts on each instance for its own use.
---@param class table?
---@return string[]
function classes.library_keys(class)
  if not (class and classes.allocator(class)) then
    return {}
  end
  return rawget(class, "__instanceDict") and { "class" } or { "class", "super" }
end

--- Whether a metatable has something in it, but nothing besides metamethods.
---@param metatable table
---@return boolean
function classes.has_only_metamethods(metatable)
  for key in next, metatable do
    if type(key) ~= "string" or not key:find("^__[A-Za-z0-9_]+$") then
      return false
    end
  end
  return next(metatable) ~= nil
end

return classes
