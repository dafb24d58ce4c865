-- Named saves in one folder, with backups, an autosave ring, and protection after a failed load.

local arguments = require("savepoint.base.arguments")
local aside = require("savepoint.store.aside")
local begin_job = require("savepoint.load.stepping")
local copying = require("savepoint.store.copying")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local formats = require("savepoint.value.formats")
local jobs = require("savepoint.store.jobs")
local limits = require("savepoint.base.limits")
local list = require("savepoint.store.listing")
local load_slot = require("savepoint.store.slot_loading")
local names = require("savepoint.store.names")
local order = require("savepoint.store.order")
local protection = require("savepoint.store.protection")
local rename = require("savepoint.store.renaming")
local ring = require("savepoint.store.ring")
local saving = require("savepoint.save.saving")
local slot_files = require("savepoint.store.slot_files")
local slot_writing = require("savepoint.store.slot_writing")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local world_options = require("savepoint.world.options")

---@class savepoint.SlotsOptions
---@field backups? integer How many earlier saves each slot keeps. Default 2.
---@field format? "binary"|"json" Default: the world's, else binary.
---@field legacy? fun(bytes: string, name: string): savepoint.Snapshot? Reads a file that is no saved world.
---@field legacy_extension? string The ending of such files, with its dot, if it is not .sav or .json.

---@class savepoint.SlotSaveOptions: savepoint.SaveOptions
---@field force? boolean Save even over a protected slot.

---@class savepoint.AutosaveOptions: savepoint.SlotSaveOptions
---@field keep? integer How many slots the ring has. Default 3.
---@field folder? string Where the ring is.

---@class savepoint.SlotAsyncOptions: savepoint.SlotSaveOptions, savepoint.AsyncOptions
---@class savepoint.AsyncAutosaveOptions: savepoint.AutosaveOptions, savepoint.AsyncOptions

---@class (partial) savepoint.SaveReport
---@field name? string The slot that an autosave went to.
---@field set_aside? string Where the save put a file that it would otherwise have destroyed.

---@class (partial) savepoint.LoadReport
---@field recovered_from? string The backup that was loaded, because the slot's own file is damaged or missing.
---@field recovered_because? string The message for that file.

---@class savepoint.SlotsState
---@field dir string
---@field backups integer
---@field format? string
---@field legacy? function
---@field legacy_extension? string
---@field protections table<string, savepoint.Protection> By stem.
---@field unloadable table<integer, true> The digests of the files whose last load failed.
---@field clock savepoint.Clock
---@field is_surveyed boolean The clock has been shown the saves in the folder.

local DEFAULT_BACKUPS, MOST_KEPT = 2, 1000

local RULES = {
  backups = arguments.whole(0, names.MOST_BACKUPS),
  format = formats.RULES.format,
  legacy = arguments.callable,
  legacy_extension = arguments.rule('an ending such as ".lua", or ""', function(ending)
    return ending == "" or type(ending) == "string" and ending:find("^%.[^%c/\\]+$") and not names.fault("a" .. ending)
  end),
}
local RING = { keep = arguments.whole(1, MOST_KEPT), folder = arguments.string }
local SAVE_RULES = tables.merge(world_options.SAVE_RULES, { force = arguments.boolean })
local ASYNC_RULES = tables.merge(world_options.ASYNC_RULES, SAVE_RULES)
local AUTOSAVE_RULES, ASYNC_AUTOSAVE_RULES = tables.merge(SAVE_RULES, RING), tables.merge(ASYNC_RULES, RING)
local LOAD_RULES = world_options.LOAD_RULES
local LIST_RULES = { limits = arguments.table }
local MOVE_RULES = { force = arguments.boolean }
local FOLDER = arguments.rule("a folder's path", function(path)
  return arguments.path.accepts(path) and path ~= ""
end)

-- Slots keep their state under this key, out of the game's reach.
local STATE = {}

--- The save slots in one folder.
---@class savepoint.Slots
local Slots = {}

local METATABLE = { __index = Slots, __name = "savepoint.slots" }

---@param slots any
---@param call string
---@return savepoint.SlotsState
local function state_of(slots, call)
  return arguments.receiver_state(call, slots, STATE, "slots")
end

--- Where the slot is, once the saves on their way there have landed.
---@param own savepoint.SlotsState
---@param call string
---@param name any
---@return savepoint.SlotPlace? slot
---@return string? message
---@return savepoint.Code? code
local function idle_slot(own, call, name)
  arguments.check(call, "the name", name, arguments.string)
  return failure.catch(nil, function()
    local slot = names.check(name) and slot_files.locate(own, name)
    slot_files.await_saves(slot)
    return slot
  end)
end

--- One save to one slot.
---@class savepoint.SlotSave
---@field world savepoint.State
---@field options table
---@field name string
---@field message? string Why it has no slot.
---@field code? savepoint.Code
---@field autosave_name? string
---@field slot? savepoint.SlotPlace
---@field path string
---@field protections savepoint.Protection[]

--- Runs a step that returns its own failures, but raises one if memory runs out as it looks at a file.
local function catching(step, ...)
  local succeeded, result, message, code = pcall(step, ...)
  if not succeeded then
    return failure.results(nil, false, result)
  elseif result then
    return result
  end
  return nil, message, code
end

---@param own savepoint.SlotsState
---@param save savepoint.SlotSave
---@param is_autosave boolean
local function choose_slot(own, save, is_autosave)
  names.check(save.name)
  local slot = is_autosave and ring.next(own, save.options, save.world.version) or slot_files.locate(own, save.name)
  save.slot, save.autosave_name, save.protections = slot, is_autosave and slot.name or nil, protection.find(slot)
  save.path = slot.stem .. names.EXTENSIONS[save.options.format]
end

---@param own savepoint.SlotsState
---@param call string
---@param rules table<string, savepoint.Rule>
---@param name string? nil for an autosave
---@param world savepoint.World
---@param given table?
---@return savepoint.SlotSave
local function plan_save(own, call, rules, name, world, given)
  local world_state = state_of_world.of_argument(world, call)
  local options = tables.merge(world_options.of_call(world_state, call, given, rules))
  options.format = given and given.format or own.format or options.format or "binary"
  name = rules.keep and ring.name(options.folder, 1) or name
  arguments.check(call, "the name", name, arguments.string)
  local save = { world = world_state, options = options, name = name, path = own.dir, protections = {} }
  save.message, save.code = select(2, failure.catch(nil, choose_slot, own, save, rules.keep ~= nil))
  return save
end

--- Raises the failure if the save must not happen.
---@param save savepoint.SlotSave
---@return savepoint.Target
local function prepare(save)
  local options = save.options
  if save.code then
    failure.raise(save.code, "%s", save.message)
  elseif save.protections[1] and not options.force then
    local pattern = "its last load failed, so only force = true can save over it (%s)"
    failure.raise("protected", pattern, save.protections[1].reason:match("[^\n]*"))
  end
  local target = slot_writing.prepare(save.slot, options.format, save.world.version, options.force)
  target.order, target.max_bytes = slot_writing.next_order(save.slot), options.limits.bytes
  return target
end

---@param save savepoint.SlotSave
---@return savepoint.SaveReport
local function write(save)
  if save.slot then
    slot_files.await_saves(save.slot)
  end
  local target = prepare(save)
  local ready, report = saving.draft(save.world, save.options, save.path)
  report.name = save.autosave_name
  aside.report(report, target, core.write_file(save.path, ready, target))
  protection.lift(save.protections)
  return report
end

local function save_now(slots, call, ...)
  local save = plan_save(state_of(slots, call), call, ...)
  return failure.catch(save.path, write, save)
end

local function save_in_background(slots, call, ...)
  local save = plan_save(state_of(slots, call), call, ...)
  local job, started = jobs.launch(save.world, save.options, save.path, function()
    return prepare(save)
  end, save.autosave_name)
  if started then
    protection.lift(save.protections)
  end
  return job
end

--- Saves the world to a slot, and keeps what was there as a backup.
---@param name string
---@param world savepoint.World
---@param options savepoint.SlotSaveOptions?
---@return savepoint.SaveReport? report
---@return string? message
---@return savepoint.Code? code
function Slots:save(name, world, options)
  return save_now(self, "save", SAVE_RULES, name, world, options)
end

--- The same, in the background. The slot holds the world as it was at this call.
---@param name string
---@param world savepoint.World
---@param options savepoint.SlotAsyncOptions?
---@return savepoint.Job
function Slots:save_async(name, world, options)
  return save_in_background(self, "save_async", ASYNC_RULES, name, world, options)
end

--- Saves to the next slot of a ring. The report's `name` says which.
---@param world savepoint.World
---@param options savepoint.AutosaveOptions?
---@return savepoint.SaveReport? report
---@return string? message
---@return savepoint.Code? code
function Slots:autosave(world, options)
  return save_now(self, "autosave", AUTOSAVE_RULES, nil, world, options)
end

--- The same, in the background.
---@param world savepoint.World
---@param options savepoint.AsyncAutosaveOptions?
---@return savepoint.Job
function Slots:autosave_async(world, options)
  return save_in_background(self, "autosave_async", ASYNC_AUTOSAVE_RULES, nil, world, options)
end

---@param own savepoint.SlotsState
---@param name string
---@param world savepoint.State
---@param options savepoint.Options
local function load_named(own, name, world, options)
  local slot, message, code = idle_slot(own, "load", name)
  if not slot then
    return nil, message, code
  end
  return catching(load_slot, slot, world, options)
end

--- Loads a slot; or, if its file is damaged or missing, its newest backup that is not.
---@param name string
---@param world savepoint.World
---@param options savepoint.LoadOptions?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function Slots:load(name, world, options)
  local own, world_state = state_of(self, "load"), state_of_world.of_argument(world, "load")
  return load_named(own, name, world_state, world_options.of_call(world_state, "load", options, LOAD_RULES))
end

--- Returns a job that does the same a step at a time. Until it ends, the world takes only what a hook may call.
---@param name string
---@param world savepoint.World
---@param options savepoint.LoadOptions?
---@return savepoint.LoadJob
function Slots:begin_load(name, world, options)
  local own, world_state = state_of(self, "begin_load"), state_of_world.of_argument(world, "begin_load")
  arguments.check("begin_load", "the name", name, arguments.string)
  return begin_job(world_state, world_options.of_call(world_state, "begin_load", options, LOAD_RULES), function(paced)
    return load_named(own, name, world_state, paced)
  end)
end

--- The headers of the slots in a folder and in those below it, newest first.
---@param folder string?
---@param options { limits: savepoint.Limits? }?
---@return savepoint.Slot[]? slots
---@return string? message
---@return savepoint.Code? code
function Slots:list(folder, options)
  local own = state_of(self, "list")
  local bounds = limits.resolve("list", arguments.options("list", options, LIST_RULES).limits)
  arguments.check("list", "the folder", folder == nil and "" or folder, arguments.string)
  folder = names.tidy_folder(folder)
  if folder and names.fault(folder, true) then
    return failure.catch(nil, names.check, folder, true)
  end
  return failure.catch(folder and core.join(own.dir, folder) or own.dir, list, own, folder, bounds)
end

---@param move function what `copy` or `rename` does with two slots
local function between_slots(slots, call, move, from_name, to_name, options)
  local own, forced = state_of(slots, call), arguments.options(call, options, MOVE_RULES).force
  local from, from_message, from_code = idle_slot(own, call, from_name)
  local to, to_message, to_code = idle_slot(own, call, to_name)
  if not (from and to) then
    return nil, from_message or to_message, from_code or to_code
  end
  return catching(move, from, to, forced)
end

--- Copies the save that a load of `from` would use. With `force`, what `to` holds becomes its backup.
---@param from string
---@param to string
---@param options { force: boolean? }?
---@return true? copied
---@return string? message
---@return savepoint.Code? code
function Slots:copy(from, to, options)
  return between_slots(self, "copy", copying.copy, from, to, options)
end

--- Gives a slot, with its backups, another name. With `force`, it replaces a slot of that name.
---@param from string
---@param to string
---@param options { force: boolean? }?
---@return true? renamed
---@return string? message
---@return savepoint.Code? code
function Slots:rename(from, to, options)
  return between_slots(self, "rename", rename, from, to, options)
end

--- Removes a slot and its backups.
---@param name string
---@return true? deleted
---@return string? message
---@return savepoint.Code? code
function Slots:delete(name)
  local slot, message, code = idle_slot(state_of(self, "delete"), "delete", name)
  if not slot then
    return nil, message, code
  end
  local lifted = protection.find(slot)
  message, code = select(2, failure.catch(nil, slot_files.remove, slot))
  if not code or code == "not_found" then
    protection.lift(lifted)
  end
  if code then
    return nil, message, code
  end
  return true
end

--- Where a slot's file is, or would be.
---@param name string
---@return string? path
---@return string? message
---@return savepoint.Code? code
function Slots:path(name)
  local slot, message, code = idle_slot(state_of(self, "path"), "path", name)
  if not slot then
    return nil, message, code
  end
  return failure.catch(nil, slot_files.path, slot)
end

--- The save slots in a folder, which is made when it is first saved to.
---@param dir string
---@param options savepoint.SlotsOptions?
---@return savepoint.Slots
return function(dir, options)
  arguments.check("slots", "the folder", dir, FOLDER)
  local checked = arguments.options("slots", options, RULES)
  if checked.legacy_extension and not checked.legacy then
    failure.usage_error("slots: legacy_extension needs the option legacy")
  end
  local own = {
    dir = dir,
    backups = checked.backups or DEFAULT_BACKUPS,
    format = checked.format,
    legacy = checked.legacy,
    legacy_extension = not names.has_extension(checked.legacy_extension or "") and checked.legacy_extension or nil,
    protections = {},
    unloadable = {},
    clock = order.clock(dir),
    is_surveyed = false,
  }
  return setmetatable({ [STATE] = own }, METATABLE)
end
