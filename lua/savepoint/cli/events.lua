-- Collects the events that a game emits while `run` plays it.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")

---@class savepoint.EventLog
---@field world savepoint.World
---@field wanted table<string, true>
---@field pending { tick: integer, name: string, data: any }[]
---@field refreshed_at? integer

local events = {}

---@param world savepoint.World
---@param names string[]
---@return savepoint.EventLog
function events.new(world, names)
  local wanted = {}
  for _, name in ipairs(names) do
    wanted[name] = true
  end
  return { world = world, wanted = wanted, pending = {} }
end

--- The data as it is now, with refs for objects, which may be gone by the time it is printed.
---@param log savepoint.EventLog
---@param copies table<table, table>
local function freeze(log, value, copies)
  local id = log.world:id(value)
  if id then
    return core.ref(id)
  elseif type(value) ~= "table" or copies[value] then
    return copies[value] or value
  elseif getmetatable(value) then
    return value
  end
  local copy = {}
  copies[value] = copy
  for key, item in next, value do
    copy[freeze(log, key, copies)] = freeze(log, item, copies)
  end
  return copy
end

--- The `emit` that the game's step is given.
---@param log savepoint.EventLog
---@param tick integer
---@return fun(name: string, data: any)
function events.emitter(log, tick)
  return function(name, data)
    arguments.check("emit", "the event's name", name, arguments.name)
    if not (log.wanted[name] or log.wanted.all) then
      return
    elseif arguments.object.accepts(data) and log.refreshed_at ~= tick then
      log.refreshed_at = tick
      log.world:refresh() -- so that new children have IDs
    end
    table.insert(log.pending, { tick = tick, name = name, data = freeze(log, data, {}) })
  end
end

return events
