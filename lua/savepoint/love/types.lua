-- Registers one of LÖVE's types with a world. A value that was released or destroyed loads so.

local failure = require("savepoint.base.failure")
local plain_data = require("savepoint.love.plain_data")
local properties = require("savepoint.love.properties")
local state = require("savepoint.world.state")

---@class savepoint.love.TypeSpec
---@field blank fun(): any Makes any value of the type; a destroyed one, if it has that state.
---@field encode fun(value: any): table
---@field decode fun(data: table): any
---@field finish? fun(value: any, data: table)

local types = {}

--- Whether it is a LÖVE value of that type, and has not been released.
---@param value any
---@param name string as `typeOf` takes it
---@return boolean
function types.is_usable(value, name)
  local methods = type(value) == "userdata" and getmetatable(value)
  -- LÖVE's __eq is false for a released value, on which other methods raise.
  return type(methods) == "table" and methods.typeOf ~= nil and value:typeOf(name) and methods.__eq(value, value)
end

--- Whether the world saves it by name, as a constant or a resource.
---@param world savepoint.World
---@param value any
---@return boolean
function types.is_named(world, value)
  local stand_ins = state.of(world, "register").registry.stand_ins
  return stand_ins ~= nil and stand_ins[value] ~= nil
end

---@param world savepoint.World
---@param name string LÖVE's
---@param spec savepoint.love.TypeSpec
function types.register(world, name, spec)
  -- LÖVE 11.4 gives a distance joint no name of its own.
  local own_name = debug.getregistry()[name] and name or "Joint"
  local metatable = debug.getregistry()[own_name]

  local function describe(value)
    if not types.is_usable(value, own_name) then
      return { released = true }
    end
    return metatable.isDestroyed and value:isDestroyed() and { destroyed = true } or spec.encode(value)
  end

  local function encode(value)
    return plain_data.mark(world, describe(value))
  end

  local function is_gone(data)
    return data.released == true or data.destroyed == true and metatable.isDestroyed
  end

  local function decode(data)
    if type(data) ~= "table" then
      failure.raise("invalid", "expected a table, got a %s", type(data))
    end
    local value = is_gone(data) and spec.blank() or spec.decode(data)
    if getmetatable(value) ~= metatable then
      failure.raise("invalid", "its data is that of a %s", value:type())
    elseif data.released == true then
      value:release()
    end
    return value
  end

  local function finish(value, data)
    if not is_gone(data) then
      spec.finish(value, data)
    end
  end

  -- LÖVE's own refusals are faults of the data, not of the game's code.
  local function explained(work)
    return function(...)
      return properties.within("", nil, work, ...)
    end
  end

  world:type("love." .. name, {
    class = metatable,
    identity = true,
    encode = explained(encode),
    decode = explained(decode),
    finish = spec.finish and explained(finish),
  })
end

return types
