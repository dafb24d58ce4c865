-- A world's methods: they check their arguments, and turn failures into nil, message, code.

local arguments = require("savepoint.base.arguments")
local audit = require("savepoint.inspect.audit")
local clear = require("savepoint.load.clear")
local failure = require("savepoint.base.failure")
local find_problems = require("savepoint.inspect.problems")
local jobs = require("savepoint.store.jobs")
local loading = require("savepoint.load.loading")
local members = require("savepoint.world.members")
local printing = require("savepoint.inspect.printing")
local saving = require("savepoint.save.saving")
local schema = require("savepoint.schema.declarations")
local state = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local walks = require("savepoint.world.walks")
local world_options = require("savepoint.world.options")

local SOURCE = arguments.rule("a snapshot, or the bytes of a save", function(source)
  return type(source) == "table" or type(source) == "string"
end)

-- What a path looks like, to tell a game that has passed one in place of a save.
local PATH, LONGEST_PATH = "^[^%c{]+%.%w+$", 1024

--- The objects of one game, and how they are saved. Worlds share nothing.
---@class savepoint.World
local World = tables.merge(
  {},
  (require("savepoint.api.history")),
  (require("savepoint.api.registering")),
  (require("savepoint.api.stashes")),
  (require("savepoint.api.stepping"))
)

local METATABLE = { __index = World, __name = "savepoint.world" }

function METATABLE.__tostring(world)
  return printing.world(state.of(world, "tostring"))
end

--- For a call that returns no failure. A faulty `ids` or `entities` raises there.
---@param call string
---@param work function
---@return any
local function raising(call, work, ...)
  local result, message = failure.catch(nil, work, ...)
  if message then
    failure.usage_error("%s: %s", call, message)
  end
  return result
end

--- A world's state, for a call that needs the IDs of new roots.
---@param world savepoint.World
---@param call string
---@return savepoint.State
local function with_ids(world, call)
  local own = state.of(world, call)
  if own.unread[1] then
    raising(call, members.read_ids, own)
  end
  return own
end

--- Makes the object a root, and returns it.
---@generic T
---@param object T
---@return T
function World:add(object)
  local own = state.of(self, "add")
  arguments.check("add", "the object", object, arguments.object)
  if own.identity.classes[object] then
    failure.usage_error("add: expected an object, got a kind's class")
  end
  members.add(own, object)
  return object
end

--- Forgets one object. No hook is called.
---@param object table|userdata
function World:remove(object)
  local own = with_ids(self, "remove")
  arguments.check("remove", "the object", object, arguments.object)
  members.remove(own, object)
end

--- Unloads every object, children first. Resources stay.
---@return true? cleared
---@return string? message
---@return savepoint.Code? code
function World:clear()
  return failure.catch(nil, clear, state.of_idle(self, "clear"))
end

--- The object with this ID. Children are known as of the last save, load or refresh.
---@param id savepoint.Id?
---@return any
function World:get(id)
  return members.get(with_ids(self, "get"), id)
end

--- The ID of an object that the world knows.
---@param object any
---@return savepoint.Id?
function World:id(object)
  local own = with_ids(self, "id")
  return arguments.object.accepts(object) and raising("id", members.id, own, object) or nil
end

--- A new list of the roots, in the order that they were added, and then the game's entities.
---@return any[]
function World:roots()
  return raising("roots", members.roots, state.of(self, "roots"))
end

--- Whether the object is a root: one that was added, or is among the game's entities.
---@param object any
---@return boolean
function World:is_root(object)
  return raising("is_root", members.is_root, state.of(self, "is_root"), object)
end

--- Walks the world, so that `get` and `id` know every child, and later saves know which fixed objects are gone.
---@return true? refreshed
---@return string? message
---@return savepoint.Code? code
function World:refresh()
  return failure.catch(nil, state.exclusively, state.of_idle(self, "refresh"), "refresh", walks.refresh)
end

--- A hash of the declared fields: their kinds' names, their tags (else names) and their types.
---@return string
function World:fingerprint()
  return schema.of(state.of_idle(self, "fingerprint")).fingerprint
end

--- Writes the world to a file, which at every instant holds the whole old save or the whole new one.
---@param path string
---@param options savepoint.SaveOptions?
---@return savepoint.SaveReport? report
---@return string? message
---@return savepoint.Code? code
function World:save(path, options)
  local own = state.of_idle(self, "save")
  arguments.check("save", "the path", path, arguments.path)
  local resolved = world_options.of_call(own, "save", options, world_options.SAVE_RULES)
  return failure.catch(path, saving.to_file, own, resolved, path)
end

--- Returns the world as a string.
---@param options savepoint.SaveOptions?
---@return string? bytes
---@return string? message
---@return savepoint.Code? code
function World:encode(options)
  local own = state.of_idle(self, "encode")
  local resolved = world_options.of_call(own, "encode", options, world_options.SAVE_RULES)
  return failure.catch(nil, saving.to_string, own, resolved)
end

--- Saves in the background. The file holds the world as it was at this call.
---@param path string
---@param options savepoint.AsyncOptions?
---@return savepoint.Job
function World:save_async(path, options)
  local own = state.of_idle(self, "save_async")
  arguments.check("save_async", "the path", path, arguments.path)
  local resolved = world_options.of_call(own, "save_async", options, world_options.ASYNC_RULES)
  return (jobs.launch(own, resolved, path))
end

--- Returns the world as a plain table.
---@param options savepoint.SnapshotOptions?
---@return savepoint.Snapshot? snapshot
---@return string? message
---@return savepoint.Code? code
function World:snapshot(options)
  local own = state.of_idle(self, "snapshot")
  local resolved = world_options.of_call(own, "snapshot", options, world_options.SNAPSHOT_RULES)
  return failure.catch(nil, saving.snapshot, own, resolved)
end

--- Loads a file. If it is refused, or a hook raises, the world is as it was.
---@param path string
---@param options savepoint.LoadOptions?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function World:load(path, options)
  local own = state.of_idle(self, "load")
  arguments.check("load", "the path", path, arguments.path)
  local resolved = world_options.of_call(own, "load", options, world_options.LOAD_RULES)
  return failure.catch(path, loading.from_file, own, resolved, path)
end

local function with_source(world, call, work, source, options, rules)
  local own = state.of_idle(world, call)
  arguments.check(call, "the source", source, SOURCE)
  local resolved = world_options.of_call(own, call, options, rules)
  local report, message, code = failure.catch(nil, work, own, resolved, source)
  if report then
    return report
  elseif code == "corrupt" and type(source) == "string" and #source < LONGEST_PATH and source:find(PATH) then
    local remedy = call == "restore" and "world:load" or "savepoint.read"
    message = ("%s takes a snapshot or the bytes of a save, not a path: use %s for a file"):format(call, remedy)
  end
  return nil, message, code
end

--- Loads a snapshot, or the bytes of a save.
---@param source savepoint.Snapshot|string
---@param options savepoint.LoadOptions?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function World:restore(source, options)
  return with_source(self, "restore", loading.restore, source, options, world_options.LOAD_RULES)
end

--- Makes every check of a load, and returns its report, with no change to the world.
---@param source savepoint.Snapshot|string
---@param options savepoint.LoadOptions?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function World:check(source, options)
  return with_source(self, "check", loading.check, source, options, world_options.LOAD_RULES)
end

--- Adds a snapshot's objects as new ones, with new IDs. The report's `ids` maps old to new.
---@param source savepoint.Snapshot|string
---@param options { unknown: "skip"|"error"|nil, dangling: "error"|"drop"|nil, limits: savepoint.Limits? }?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function World:import(source, options)
  return with_source(self, "import", loading.import, source, options, world_options.IMPORT_RULES)
end

--- Applies each object's data to a scratch instance and saves that. The diff shows what apply_save_data forgot.
---@return savepoint.Audit? diff
---@return string? message
---@return savepoint.Code? code
function World:audit()
  return failure.catch(nil, audit, state.of_idle(self, "audit"))
end

--- Everything that would make a save fail, and not just the first. Print it for a table with the fix for each.
---@param options savepoint.SaveOptions?
---@return savepoint.Problem[]? problems
---@return string? message
---@return savepoint.Code? code
function World:problems(options)
  local own = state.of_idle(self, "problems")
  local resolved = world_options.of_call(own, "problems", options, world_options.SAVE_RULES)
  return failure.catch(nil, find_problems, own, resolved)
end

--- Makes an empty world.
---@param options savepoint.WorldOptions?
---@return savepoint.World
return function(options)
  return setmetatable(state.new(options), METATABLE)
end
