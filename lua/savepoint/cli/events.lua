-- Collects the events that a game emits while `run` plays it.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local limits = require("savepoint.base.limits")
local state_of_world = require("savepoint.world.state")

---@class savepoint.EventLog
---@field world savepoint.World
---@field state savepoint.State
---@field wanted table<string, true>
---@field pending { tick: integer, name: string, data: any }[]

local events = {}

---@param world savepoint.World
---@param names string[]
---@return savepoint.EventLog
function events.new(world, names)
  local wanted = {}
  for _, name in ipairs(names) do
    wanted[name] = true
  end
  return { world = world, state = state_of_world.of(world, "run"), wanted = wanted, pending = {} }
end

--- The ID of an object, also of one that has just come or gone.
---@param log savepoint.EventLog
---@param value table|userdata
local function find_id(log, value)
  local state, metatable = log.state, debug.getmetatable(value)
  local id = core.id_of(state.identity, value)
  if not id and metatable and not state.registry.type_of[metatable] then
    log.world:refresh()
    return log.world:id(value)
  end
  return id
end

--- A copy with refs for objects.
---@param log savepoint.EventLog
---@param copies table<table, table>
local function with_refs(log, value, copies)
  local stand_ins = log.state.registry.stand_ins
  if not arguments.object.accepts(value) or stand_ins and stand_ins[value] or copies[value] then
    return copies[value] or value
  end
  local id = find_id(log, value)
  if id or type(value) ~= "table" or getmetatable(value) then
    return id and core.ref(id) or value
  end
  local copy = {}
  copies[value] = copy
  for key, item in next, value do
    copy[with_refs(log, key, copies)] = with_refs(log, item, copies)
  end
  return copy
end

--- The `emit` that the game's step is given. It keeps the data as it is at that moment.
---@param log savepoint.EventLog
---@param tick integer
---@return fun(name: string, data: any)
function events.emitter(log, tick)
  return function(name, data)
    arguments.check("emit", "the event's name", name, arguments.name)
    if log.wanted[name] or log.wanted.all then
      local event = { tick = tick, name = name, data = with_refs(log, data, {}) }
      table.insert(log.pending, core.unpack(core.pack(event, log.state.registry, limits.NONE), nil, limits.NONE))
    end
  end
end

return events
