-- The last steps before a load changes anything: they list what is spawned, and which data goes to which objects.

local absent = require("savepoint.load.absent")
local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local hooks = require("savepoint.load.hooks")
local kept = require("savepoint.world.kept")
local replay = require("savepoint.load.replay")
local shelves = require("savepoint.world.shelves")
local spawn = require("savepoint.load.spawn")
local tables = require("savepoint.base.tables")
local traits = require("savepoint.load.traits")
local views = require("savepoint.image.views")

--- Some entries of one view, which get that view's data.
---@class savepoint.Part
---@field view savepoint.View
---@field entries integer[] Resources first, and parents before their children.
---@field reused integer[] Those that existed before the load.
---@field reader fun(): (fun(entry: integer): table) Called once all objects exist.
---@field applied? fun() Called once all data is applied.
---@field resets? savepoint.Calls
---@field progress? integer[] Holds the position in `entries` that has been reached.

---@class savepoint.Load
---@field parts savepoint.Part[] In the order that they are applied.
---@field spawns integer[] Saved entries, parents first.
---@field reuses integer[] The same.
---@field entries integer[] Both of those.
---@field shelf savepoint.Shelf|false The world's next.
---@field problems string[] What hooks raised once it was too late to stop.

local plan = {}

--- Sorts the records that are not skipped into spawned and reused.
---@param load savepoint.Load
function plan.list_work(load)
  local saved, order = load.saved, views.order(load.saved)
  load.entries = not load.report.skipped[1] and order or tables.filter(order, function(entry)
    return not views.is_skipped(saved, entry)
  end)
  local entries, objects, spawns, reuses = load.entries, saved.objects, {}, {}
  if not load.live or select(2, load.live.image:counts()) == load.live.image:counts() then -- as when a game starts
    load.spawns, load.reuses = entries, reuses
    return
  end
  local spawn_count, reuse_count = 0, 0
  for position = 1, #entries do
    local entry = entries[position]
    if objects[entry] then
      reuse_count = reuse_count + 1
      reuses[reuse_count] = entry
    else
      spawn_count = spawn_count + 1
      spawns[spawn_count] = entry
    end
  end
  load.spawns, load.reuses = spawns, reuses
end

---@param load savepoint.Load
function plan.absent_objects(load)
  absent.judge(load)
  plan.list_work(load)
  load.report.spawned = views.ids(load.scope, load.saved, load.spawns)
end

--- The objects that the world will have must not be too many to save.
---@param load savepoint.Load
local function check_count(load)
  local most = math.max(load.options.limits.objects, load.state.defaults.limits.objects)
  local staying = tables.filter(load.staying, function(entry)
    return not views.kind(load.live, entry).transient
  end)
  local shelved = load.shelf and select(2, core.shelf_size(load.shelf.box)) or 0
  local count = (load.others or #staying) + #load.entries + shelved
  if count > most then
    failure.raise("limit", "there would be more objects than the limit of %d", most)
  end
end

--- The part of the live world that gets its own data again, if any does. For a save of traits, it also makes the
--- objects' part keep their other keys.
---@param load savepoint.Load
---@param objects_part savepoint.Part
---@return savepoint.Part?
local function plan_replay(load, objects_part)
  if not (load.staying[1] or load.traits or load.live.image:counts() > 0) then
    return nil
  end
  local twins, own_kinds = traits.find_twins(load)
  local view, left_alone = replay.check(load, twins, own_kinds)
  if not view then
    return nil
  end
  local is_chosen, read = traits.choose_copied(view, twins), nil
  local entries = replay.with_partners(view, left_alone, is_chosen)
  replay.validate(load, view, entries)
  local function reader()
    read = read or replay.reader(load, view)
    return read
  end
  if load.traits then
    traits.keep_other_keys(load, objects_part, view, reader, twins, is_chosen)
  end
  return entries[1] and { view = view, entries = entries, reused = entries, reader = reader } or nil
end

---@param load savepoint.Load
local function validate(load)
  local saved, names = load.saved, load.state.registry
  local read = views.reader(load.scope, saved, names, spawn.link_ids(load), true)
  if load.traits then
    read = traits.reader(load, read, views.reader(load.scope, load.live, names, replay.link_ids(load), true))
  end
  checks.validate(load.scope, saved, read, load.entries)
end

---@param load savepoint.Load
function plan.list_parts(load)
  local saved, resources, read = load.saved, {}, nil
  for entry = 1, saved.image:counts() do
    resources[#resources + 1] = not saved.fates[entry] and entry or nil
  end
  local function reader() -- one for both parts, so that a table which they share stays shared
    read = read or views.reader(load.scope, saved, load.state.registry, views.targets(saved))
    return read
  end
  local parts = load.parts
  parts[1] = resources[1] and { view = saved, entries = resources, reused = resources, reader = reader }
  parts[#parts + 1] = { view = saved, entries = load.entries, reused = load.reuses, reader = reader }
end

--- Refuses the plan if a kind objects to its data, or an object could not take it.
---@param load savepoint.Load
function plan.validate(load)
  if checks.has_validate(load.saved) then
    validate(load)
  end
  hooks.require_applier(load.scope, load.saved, load.reuses)
  spawn.check_kinds(load)
end

--- A whole save replaces the world's shelf with its stashes, and with the records that this load keeps.
---@param load savepoint.Load
function plan.shelf(load)
  local saved, state = load.saved, load.state
  if load.partial then
    load.shelf = state.shelf
    return
  end
  local change = kept.collect(load.scope, saved, load.options.unknown == "keep", false)
  local base = saved.shelf and { box = saved.shelf, schema = {}, buried = load.gone, written_under = {} } or false
  load.shelf = (base or change) and shelves.change(load.scope, state, base, { change }, load.header.schema) or false
end

---@param load savepoint.Load
function plan.parts(load)
  plan.list_parts(load)
  local mended = load.live and plan_replay(load, load.parts[#load.parts])
  if mended then -- an owner gives up a child before the next one takes it
    table.insert(load.parts, 1, mended)
  end
  plan.validate(load)
  check_count(load)
end

return plan
