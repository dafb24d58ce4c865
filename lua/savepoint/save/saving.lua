-- A live world to a snapshot, a string or a file. These raise failures; the world's methods return them.

local core = require("savepoint.core")
local formats = require("savepoint.value.formats")
local headers = require("savepoint.image.headers")
local images = require("savepoint.image.images")
local roster = require("savepoint.world.roster")
local schema = require("savepoint.schema.declarations")
local snapshots = require("savepoint.image.snapshots")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local unclaimed = require("savepoint.world.unclaimed")
local uuid = require("savepoint.base.uuid")
local validation = require("savepoint.schema.validation")
local walks = require("savepoint.world.walks")

---@class savepoint.SaveReport
---@field objects integer
---@field bytes integer
---@field dropped_links string[]

local saving = {}

---@param state savepoint.State
---@param image savepoint.Image
---@param options savepoint.Options
---@return savepoint.FullHeader
local function make_header(state, image, options)
  local declared = schema.of(state)
  local declarations, fingerprint = declared.declarations, declared.fingerprint
  if state.unclaimed.schema then
    declarations = tables.merge(state.unclaimed.schema, declarations)
    fingerprint = schema.fingerprint(declarations)
  end
  return headers.check({
    version = state.version,
    level = options.level,
    meta = options.meta,
    schema = declarations,
    fingerprint = fingerprint,
    next_id = state.next_id,
    unclaimed = unclaimed.written(state.unclaimed, image),
    objects = image.record_count - image.resource_count,
  }, options.limits)
end

--- Walks the world and checks it. It must run exclusively.
---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.Image
---@return savepoint.FullHeader
---@return string[] dropped_links
function saving.capture(state, options)
  local image = walks.to_save(state, options.limits)
  local dropped_links = core.check(image, { strict = options.strict, drops_dangling = options.dangling == "drop" })
  image.link_ids = validation.link_ids(image)
  if validation.is_wanted(image) then
    validation.run(image, validation.data_reader(state, image, image.link_ids, true), function(entry)
      return image.objects[entry]
    end)
  end
  roster.learn(state, image)
  image.gone = roster.gone(state, image)
  return image, make_header(state, image, options), dropped_links
end

---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.Snapshot
function saving.snapshot(state, options)
  local image, header = saving.capture(state, options)
  local snapshot = snapshots.from_image(image, headers.copy(header, state.registry, options.limits))
  core.drop_records(image)
  return snapshot
end

---@param state savepoint.State
---@param options savepoint.Options
---@param format savepoint.Format
local function draft(state, options, format)
  local image, header, dropped_links = saving.capture(state, options)
  -- With room for `bytes`, so that nothing can fail once the file has landed.
  local report = { objects = header.objects, bytes = 0, dropped_links = dropped_links }
  setmetatable(report, core.metatables.report)
  local bounds = options.limits
  header.saved_at = format.to_file and os.time() or nil
  if not (format.json or format.sorted) then
    return images.draft(image, header, state.registry, bounds, format), report
  end
  local snapshot = snapshots.from_image(image, headers.copy(header, state.registry, bounds))
  core.drop_records(image)
  if format.json then
    return snapshots.draft_json(snapshot, bounds, format), report
  end
  return snapshots.draft(snapshot, nil, bounds, format), report
end

--- The save, ready to be framed and written, and its report but for `bytes`.
---@param state savepoint.State
---@param options savepoint.Options
---@param path string? where it will go
---@return savepoint.Draft
---@return savepoint.SaveReport
function saving.draft(state, options, path)
  return state_of_world.exclusively(state, "save", draft, options, formats.choose(options, path))
end

---@param state savepoint.State
---@param options savepoint.Options
---@return string
function saving.to_string(state, options)
  local ready = saving.draft(state, options)
  return ready.text or core.frame(ready)
end

---@param state savepoint.State
---@param options savepoint.Options
---@param path string
---@return savepoint.SaveReport
function saving.to_file(state, options, path)
  local ready, report = saving.draft(state, options, path)
  report.bytes = core.write_file(path, ready)
  return report
end

--- Sets IDs aside for a forked child, since the parent will not learn which it gives out. It returns a
--- function for the child to call before it saves.
---@param state savepoint.State
---@param options savepoint.Options
---@return fun()
function saving.reserve_ids(state, options)
  roster.read_ids(state)
  local first = state.next_id
  -- Each object takes at most one ID, or makes the counter pass over one.
  state.next_id = first + (state.make_id and 0 or 2 * options.limits.objects)
  return function()
    state.next_id = first
    -- The game's own function may count, and the parent's count would not move.
    state.make_id = state.make_id and uuid
  end
end

return saving
