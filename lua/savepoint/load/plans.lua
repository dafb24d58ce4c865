-- Step 2 of a load: validates a save, and starts the plan of what loading it will do. Nothing here changes the world.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")
local upgrade = require("savepoint.load.upgrade")
local validation = require("savepoint.schema.validation")

---@class savepoint.LoadReport
---@field version integer Of the game that wrote the save.
---@field level? string
---@field meta? any
---@field spawned savepoint.Id[]
---@field removed savepoint.Id[]
---@field kept savepoint.Id[] Live objects that the save lacks, and that stay.
---@field skipped savepoint.Id[] Records, and resources by name, that were not loaded.
---@field unknown_kinds string[]
---@field unknown_fields string[] As "Kind.field".
---@field dropped_links string[]
---@field migrations integer[] The versions whose migrations ran.
---@field ids? table<savepoint.Id, savepoint.Id> Of an import: old to new.

---@class savepoint.Plan
---@field options savepoint.Options
---@field report savepoint.LoadReport
---@field header savepoint.FullHeader
---@field saved savepoint.Image Its `objects` are those to reuse, and later those that are spawned too.
---@field partial boolean Nothing is removed, and links out go to live objects.
---@field imports? boolean
---@field traits? table<string, true>
---@field skipped table<integer, "unknown"|"left out"> Entries that are not loaded, and why.
---@field recast table<integer, integer> Kind numbers, for entries that take a live object's kind.
---@field needs_recheck? boolean
---@field spawns integer[] Entries, parents first.
---@field reuses integer[] Entries, parents first.
---@field next_id integer
---@field live? savepoint.Image The world as it was. An import has none.
---@field twins table<integer, integer> The live entry of each reused one.
---@field leaving integer[] Live entries, parents first.
---@field staying integer[] Live entries that the save lacks.
---@field new_ids table<any, savepoint.Id> For those of them that had none.

local plans = {}

--- Leaves out an entry that the game has no place for, unless the options forbid that.
---@param plan savepoint.Plan
---@param entry integer
---@param why string
function plans.skip_unknown(plan, entry, why)
  if plan.options.unknown == "error" or plan.options.strict then
    images.refuse(plan.saved, entry, "invalid", "%s", why)
  end
  plan.skipped[entry] = "unknown"
end

--- Leaves out the records of kinds that are unknown or not persistent, and the unfit ones, with what they own.
---@param plan savepoint.Plan
---@param unfit savepoint.Id[]
local function skip_records(plan, unfit)
  local saved, skipped, all_known, is_unfit = plan.saved, plan.skipped, not unfit[1], tables.set_of(unfit)
  for _, kind in ipairs(saved.kinds) do
    all_known = all_known and kind and not kind.transient
  end
  local unknown = {}
  for _, entry in ipairs(all_known and {} or saved.order) do
    local number = saved.kind_numbers[entry]
    local kind = saved.kinds[number]
    skipped[entry] = skipped[saved.parents[entry]]
    if not kind then
      unknown[saved.kind_names[number]] = true
    elseif kind.transient then
      skipped[entry] = skipped[entry] or "left out"
    end
    if not (skipped[entry] or kind) then
      plans.skip_unknown(plan, entry, "unknown kind: the game has not registered it")
    elseif not skipped[entry] and is_unfit[saved.ids[entry]] then
      plans.skip_unknown(plan, entry, "an object that it must link to went while it was kept")
    end
  end
  plan.report.unknown_kinds = all_known and unknown or tables.sorted_keys(unknown)
end

--- Gives a saved entry the kind of the live object that it stands for.
---@param plan savepoint.Plan
---@param entry integer
---@param kind savepoint.Kind
function plans.recast(plan, entry, kind)
  local kinds, number = plan.saved.kinds, 0
  while kinds[number] ~= nil and kinds[number] ~= kind do
    number = number + 1
  end
  kinds[number], plan.recast[entry], plan.saved.kind_numbers[entry] = kind, number, number
  plan.needs_recheck = true
end

--- The core's check. Before the live world is known, what depends on that is taken on trust.
---@param state savepoint.State
---@param plan savepoint.Plan
---@param knows_world boolean
function plans.check(state, plan, knows_world)
  local options, saved = plan.options, plan.saved
  local dropped_links, unknown_fields, reowned = core.check(saved, {
    registry = state.registry,
    skipped = plan.skipped,
    recast = plan.recast,
    strict = options.strict,
    partial = plan.partial,
    traits = plan.traits,
    imports = plan.imports,
    drops_dangling = options.dangling == "drop",
    refuses_unknown = options.unknown == "error" or options.strict,
    trusts_outside = plan.partial and not knows_world,
    trusts_kindless = not knows_world,
  })
  if reowned then
    core.add_columns(saved)
    for entry, number in pairs(plan.recast) do
      saved.kind_numbers[entry] = number
    end
  end
  plan.report.dropped_links = dropped_links
  plan.report.unknown_fields = next(unknown_fields) and tables.sorted_keys(unknown_fields) or unknown_fields
end

--- The last checks, once the plan is whole: links to what turned out to be missing, and the kinds' `validate`.
---@param state savepoint.State
---@param plan savepoint.Plan
function plans.finish(state, plan)
  local saved, skipped = plan.saved, plan.skipped
  if plan.needs_recheck then
    plans.check(state, plan, true)
  end
  for entry = 1, next(skipped) and saved.record_count or 0 do
    if skipped[entry] and not (plan.imports and entry <= saved.resource_count) then
      table.insert(plan.report.skipped, saved.ids[entry])
    end
  end
  saved.link_ids = validation.link_ids(saved, skipped, saved.objects)
  if validation.is_wanted(saved) then
    local read = validation.data_reader(state, saved, saved.link_ids, true, plan.traits)
    if plan.traits then
      local read_traits, read_live = read, core.reader(plan.live, plan.live.ids, true, state.registry)
      function read(entry)
        return plans.with_traits(plan, read_live(plan.twins[entry]), read_traits(entry))
      end
    end
    validation.run(saved, read, function(entry)
      return not skipped[entry]
    end)
  end
end

--- A copy of an object's current data, with the keys that a partial snapshot is about taken from `saved`.
---@param plan savepoint.Plan
---@param current table
---@param saved table
---@return table
function plans.with_traits(plan, current, saved)
  local data = tables.merge(saved)
  for key, value in next, current do
    if not plan.traits[key] and rawequal(data[key], nil) then
      data[key] = value
    end
  end
  return data
end

---@param state savepoint.State
---@param source string|savepoint.Snapshot
---@param options savepoint.Options
---@param imports boolean?
---@return savepoint.Plan
function plans.start(state, source, options, imports)
  local saved, header, migrations, unfit = upgrade.open(state, source, options)
  images.bind_kinds(images.with_columns(saved), state.kind_by_name)
  saved.objects = {}
  local meta = header.meta
  if type(meta) == "table" then
    meta = core.unpack(core.pack(meta, state.registry, limits.NONE), state.registry, limits.NONE)
  end
  local report = { version = header.version, level = header.level, meta = meta, migrations = migrations }
  report.spawned, report.removed, report.kept, report.skipped = {}, {}, {}, {}
  local next_id = math.max(header.next_id or 1, core.highest_id(saved) + 1)
  for _, id in ipairs(saved.gone) do
    if type(id) == "number" and id < 2 ^ 52 then
      next_id = math.max(next_id, id + 1)
    end
  end
  ---@type savepoint.Plan
  local plan = {
    options = options,
    report = setmetatable(report, core.metatables.report),
    header = header,
    saved = saved,
    partial = imports or header.partial ~= nil,
    imports = imports,
    traits = header.partial and header.partial.traits and tables.set_of(header.partial.traits),
    skipped = {},
    recast = {},
    spawns = {},
    reuses = {},
    twins = {},
    leaving = {},
    staying = {},
    new_ids = {},
    next_id = imports and state.next_id or math.max(state.next_id, next_id),
  }
  if imports and plan.traits then
    failure.raise("invalid", "a snapshot of some traits cannot be imported: it does not hold whole objects")
  end
  for entry = 1, saved.resource_count do
    if imports then
      plan.skipped[entry] = "left out"
    elseif not state.resources[saved.ids[entry]] then
      plans.skip_unknown(plan, entry, "unknown resource: the game has not registered it")
    end
  end
  skip_records(plan, unfit)
  plans.check(state, plan, false)
  return plan
end

return plans
