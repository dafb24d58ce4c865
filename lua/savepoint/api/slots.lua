-- Named saves in one folder, with backups, an autosave ring, and protection after a failed load.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local formats = require("savepoint.value.formats")
local jobs = require("savepoint.store.jobs")
local list = require("savepoint.store.listing")
local loading = require("savepoint.load.loading")
local names = require("savepoint.store.names")
local saving = require("savepoint.save.saving")
local slot_files = require("savepoint.store.slot_files")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local world_options = require("savepoint.world.options")

---@class savepoint.SlotsOptions
---@field backups? integer How many earlier saves each slot keeps. Default 2.
---@field format? "binary"|"json" Default: the world's, else binary.

---@class savepoint.SlotSaveOptions: savepoint.SaveOptions
---@field force? boolean Save even over a protected slot.

---@class savepoint.AutosaveOptions: savepoint.SlotSaveOptions
---@field keep? integer How many slots the ring has. Default 3.
---@field folder? string Where the ring is.

---@class savepoint.SlotAsyncOptions: savepoint.SlotSaveOptions, savepoint.AsyncOptions
---@class savepoint.AsyncAutosaveOptions: savepoint.AutosaveOptions, savepoint.AsyncOptions

---@class (partial) savepoint.SaveReport
---@field name? string The slot that an autosave went to.

---@class (partial) savepoint.LoadReport
---@field recovered_from? string The backup that was loaded, because the slot's own file is damaged or missing.

---@class savepoint.SlotsState
---@field dir string
---@field backups integer
---@field format? string
---@field failed_loads table<string, string|false> By stem: why the slot's last load failed.

local DEFAULT_BACKUPS, DEFAULT_KEEP, MOST_KEPT = 2, 3, 1000

local RULES = { backups = arguments.whole(0, names.MOST_BACKUPS), format = formats.RULES.format }
local RING = { keep = arguments.whole(1, MOST_KEPT), folder = arguments.string }
local SAVE_RULES = tables.merge(world_options.SAVE_RULES, { force = arguments.boolean })
local ASYNC_RULES = tables.merge(world_options.ASYNC_RULES, SAVE_RULES)
local AUTOSAVE_RULES, ASYNC_AUTOSAVE_RULES = tables.merge(SAVE_RULES, RING), tables.merge(ASYNC_RULES, RING)
local LIST_RULES = { limits = arguments.table }
local FOLDER = arguments.rule("a folder's path", function(path)
  return arguments.path.accepts(path) and path ~= ""
end)

--- The failures of a load that give no reason to guard the file.
local HARMLESS = { not_found = true, wrong_level = true }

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

--- The slot's stem, once the saves on their way there have landed.
---@param own savepoint.SlotsState
---@param call string
---@param name any
---@return string? stem
---@return string? message
---@return savepoint.Code? code
local function settled_stem(own, call, name)
  arguments.check(call, "the name", name, arguments.string)
  local is_named, message, code = failure.catch(nil, names.check, name)
  if not is_named then
    return nil, message, code
  end
  local stem = core.join(own.dir, name)
  slot_files.settle(stem)
  return stem
end

--- The stems under which this slot is protected.
---@param own savepoint.SlotsState
---@param stem string
---@return string[]
local function protections(own, stem)
  local found, identity = {}, next(own.failed_loads) and slot_files.identity(stem)
  for protected, reason in pairs(own.failed_loads) do
    local is_this = reason and (protected == stem or slot_files.identity(protected) == identity)
    found[#found + 1] = is_this and protected or nil
  end
  return found
end

---@param own savepoint.SlotsState
---@param stems string[]
local function lift(own, stems)
  for _, stem in ipairs(stems) do
    own.failed_loads[stem] = nil
  end
end

--- One save to one slot.
---@class savepoint.SlotSave
---@field world savepoint.State
---@field options table
---@field path string
---@field protections string[]
---@field prepare fun(): savepoint.SlotTarget Raises the failure if the save must not happen.

--- The ring's free slot, else its oldest. A protected one is the last resort, and is then refused.
---@param own savepoint.SlotsState
---@param options table
---@return string
local function next_in_ring(own, options)
  local folder, chosen, chosen_time = names.tidy_folder(options.folder), nil, nil
  for place = 1, options.keep or DEFAULT_KEEP do
    local name = (folder and folder .. "/" or "") .. "autosave_" .. place
    local stem = core.join(own.dir, name)
    local _, changed_at = slot_files.current(stem, options.format)
    local time = math.max(changed_at or -1, core.last_pending(stem))
    if not options.force and protections(own, stem)[1] then
      time = math.huge
    elseif time > os.time() + 2 then
      time = 1 -- A wrong clock dated it. Taken for the newest, it would never get its turn.
    end
    if not chosen or time < chosen_time then
      chosen, chosen_time = name, time
    end
  end
  return chosen
end

---@param own savepoint.SlotsState
---@param call string
---@param rules table<string, savepoint.Rule>
---@param name string? nil for an autosave
---@param world savepoint.World
---@param given table?
---@return savepoint.SlotSave
---@return string? autosave_name
local function plan_save(own, call, rules, name, world, given)
  local world_state = state_of_world.of_idle(world, call)
  local options = tables.merge(world_options.of_call(world_state, call, given, rules))
  options.format = given and given.format or own.format or options.format or "binary"
  local autosave_name = rules.keep and next_in_ring(own, options)
  name = autosave_name or name
  arguments.check(call, "the name", name, arguments.string)
  local stem, is_named = core.join(own.dir, name), not names.fault(name)
  local save = { world = world_state, options = options, protections = protections(own, stem) }
  save.path = is_named and stem .. names.EXTENSIONS[options.format] or own.dir
  function save.prepare()
    names.check(name)
    if save.protections[1] and not options.force then
      local pattern = "its last load failed, so only force = true can save over it (%s)"
      failure.raise("protected", pattern, own.failed_loads[save.protections[1]]:match("[^\n]*"))
    end
    return slot_files.prepare(stem, options.format, own.backups, options.force)
  end
  return save, autosave_name
end

---@param own savepoint.SlotsState
---@param save savepoint.SlotSave
---@param autosave_name string?
---@return savepoint.SaveReport
local function write(own, save, autosave_name)
  local target = save.prepare()
  local ready, report = saving.draft(save.world, save.options, save.path)
  report.name = autosave_name
  report.bytes = core.write_file(save.path, ready, target)
  lift(own, save.protections)
  return report
end

local function save_now(slots, call, ...)
  local own = state_of(slots, call)
  local save, autosave_name = plan_save(own, call, ...)
  return failure.catch(save.path, write, own, save, autosave_name)
end

local function save_in_background(slots, call, ...)
  local own = state_of(slots, call)
  local save, autosave_name = plan_save(own, call, ...)
  local job, started = jobs.launch(save.world, save.options, save.path, save.prepare, autosave_name)
  lift(own, started and save.protections or {})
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

--- Loads a slot; or, if its file is damaged or missing, its newest backup that is not.
---@param name string
---@param world savepoint.World
---@param options savepoint.LoadOptions?
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function Slots:load(name, world, options)
  local own, world_state = state_of(self, "load"), state_of_world.of_idle(world, "load")
  local resolved = world_options.of_call(world_state, "load", options, world_options.LOAD_RULES)
  local stem, message, code = settled_stem(own, "load", name)
  if not stem then
    return nil, message, code
  end
  -- Lifted meanwhile, so that an after_load hook can save.
  local lifted = protections(own, stem)
  local earlier_reason = own.failed_loads[lifted[1]]
  lift(own, lifted)
  own.failed_loads[stem] = false -- so that protecting it needs no memory
  local returned, current, fallback = pcall(slot_files.read, stem, own.format or "binary", function(path)
    return failure.catch(path, loading.from_file, world_state, resolved, path)
  end)
  if not returned then
    own.failed_loads[stem] = tostring(current)
    error(current, 0)
  end
  local last = fallback or current
  if last.result or last.code == "after_load" then
    own.failed_loads[stem] = nil
  else
    own.failed_loads[stem] = not HARMLESS[last.code] and last.message or earlier_reason
  end
  if last.result then
    if fallback then
      last.result.recovered_from = fallback.path
    end
    return last.result
  end
  return nil, last.message, last.code
end

--- The headers of the slots in a folder and in those below it, newest first.
---@param folder string?
---@param options { limits: savepoint.Limits? }?
---@return savepoint.Slot[]? slots
---@return string? message
---@return savepoint.Code? code
function Slots:list(folder, options)
  local own = state_of(self, "list")
  arguments.options("list", options, LIST_RULES)
  arguments.check("list", "the folder", folder == nil and "" or folder, arguments.string)
  folder = names.tidy_folder(folder)
  if folder and names.fault(folder, true) then
    return failure.catch(nil, names.check, folder, true)
  end
  return list(own.dir, folder, own.format or "binary", options)
end

--- Removes a slot and its backups.
---@param name string
---@return true? deleted
---@return string? message
---@return savepoint.Code? code
function Slots:delete(name)
  local own = state_of(self, "delete")
  local stem, message, code = settled_stem(own, "delete", name)
  if not stem then
    return nil, message, code
  end
  local lifted = protections(own, stem)
  local deleted, problem, problem_code = slot_files.remove(stem, own.format or "binary")
  lift(own, (deleted or problem_code == "not_found") and lifted or {})
  if not deleted then
    return nil, problem, problem_code
  end
  return true
end

--- Where a slot's file is, or would be.
---@param name string
---@return string? path
---@return string? message
---@return savepoint.Code? code
function Slots:path(name)
  local own = state_of(self, "path")
  local stem, message, code = settled_stem(own, "path", name)
  if not stem then
    return nil, message, code
  end
  return (slot_files.current(stem, own.format or "binary"))
end

--- The save slots in a folder, which is made when it is first saved to.
---@param dir string
---@param options savepoint.SlotsOptions?
---@return savepoint.Slots
return function(dir, options)
  arguments.check("slots", "the folder", dir, FOLDER)
  local checked = arguments.options("slots", options, RULES)
  local own = {
    dir = dir,
    backups = checked.backups or DEFAULT_BACKUPS,
    format = checked.format,
    failed_loads = {},
  }
  return setmetatable({ [STATE] = own }, METATABLE)
end
