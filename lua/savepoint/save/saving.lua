-- A live world to a snapshot, a string or a file. These raise failures; the world's methods return them.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local formats = require("savepoint.value.formats")
local headers = require("savepoint.image.headers")
local identity = require("savepoint.world.identity")
local members = require("savepoint.world.members")
local narrow = require("savepoint.save.narrowing")
local schema = require("savepoint.schema.declarations")
local shelved = require("savepoint.save.shelved")
local snapshots = require("savepoint.image.snapshots")
local stash_checks = require("savepoint.world.stash_checks")
local state_of_world = require("savepoint.world.state")
local subtrees = require("savepoint.save.subtrees")
local walks = require("savepoint.world.walks")

---@class savepoint.SaveReport
---@field objects integer
---@field bytes integer
---@field dropped_links string[]

local saving = {}

--- Walks the world and checks it. It must run exclusively.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.View
function saving.walk(scope, state, options)
  local live = walks.to_save(scope, state, options)
  if state.shelf then
    shelved.mark(state.shelf, live)
  end
  checks.run(scope, live, { purpose = "save", strict = options.strict, drops_dangling = options.dangling == "drop" })
  checks.validate_objects(scope, live, state.registry, live.has_rebuilt and live.fates)
  return live
end

--- The header for a view, whose list of the gone it completes.
---@param state savepoint.State
---@param view savepoint.View
---@param options savepoint.Options
---@param kept_ids savepoint.Id[]?
---@return savepoint.FullHeader
local function make_header(state, view, options, kept_ids)
  local shelf, declared, resource_count, record_count = state.shelf, schema.of(state), view.image:counts()
  view.gone = shelf and shelved.gone(shelf, view.gone) or view.gone
  return headers.check({
    version = state.version,
    level = options.level,
    meta = options.meta,
    schema = shelf and shelf.schema or declared.declarations,
    fingerprint = shelf and schema.fingerprint(shelf.schema) or declared.fingerprint,
    next_id = state.identity.next_id,
    unclaimed = kept_ids,
    objects = record_count - resource_count + (view.shelf and select(2, core.shelf_size(view.shelf)) or 0),
  }, options.limits)
end

--- Everything that goes into a save.
---@param scope savepoint.Scope
---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.View
---@return savepoint.FullHeader
local function capture(scope, state, options)
  stash_checks.follow_declarations(scope, state)
  local live = saving.walk(scope, state, options)
  local view, kept_ids = live, nil
  if state.shelf then
    view, kept_ids = shelved.complete(scope, state, live, options.limits)
  end
  identity.learn(state.identity, live)
  if live.left_out[1] then
    identity.enter(state.identity, live.left_out)
  end
  view.gone = identity.gone(state.identity, live)
  return view, make_header(state, view, options, kept_ids)
end

local function take_snapshot(call, state, options)
  stash_checks.follow_declarations(call, state)
  local part, bounds = options.roots and subtrees.walk(call, state, options), options.limits
  local view, header
  if part then
    view, header = part.view, make_header(state, part.view, options)
  else
    view, header = capture(call, state, options)
  end
  view.shelf = not (options.traits or options.kinds or options.roots) and view.shelf -- those choose among live objects
  local snapshot = snapshots.from_view(call, view, headers.copy(header, state.registry, bounds), bounds)
  if part then
    snapshot.roots = part.roots
    for _, record in ipairs(snapshot.objects) do
      record.parent = record.parent or part.parents[record.id]
    end
  end
  return narrow(state, snapshot, view.image, options)
end

---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.Snapshot
function saving.snapshot(state, options)
  return (state_of_world.exclusively(state, "snapshot", take_snapshot, options))
end

--- It must run exclusively.
---@param call savepoint.Call
---@param state savepoint.State
---@param options savepoint.Options
---@param format savepoint.Format
function saving.make_draft(call, state, options, format)
  local view, header = capture(call, state, options)
  -- With room for `bytes`, so that nothing can fail once the file has landed.
  local report = { objects = header.objects, bytes = 0, dropped_links = view.dropped_links }
  setmetatable(report, core.metatables.report)
  local bounds = options.limits
  header.saved_at = format.to_file and os.time() or nil
  if format.json or not format.sorted then
    return snapshots.draft_binary(view, header, state.registry, bounds, format), report
  end
  local snapshot = snapshots.from_view(call, view, headers.copy(header, state.registry, bounds), bounds)
  core.free(view.image) -- before the snapshot is written, which takes as much again
  return snapshots.draft(snapshot, nil, bounds, format), report
end

--- The save, ready to be framed and written, and its report but for `bytes`.
---@param state savepoint.State
---@param options savepoint.Options
---@param path string? where it will go
---@return savepoint.Draft
---@return savepoint.SaveReport
function saving.draft(state, options, path)
  return state_of_world.exclusively(state, "save", saving.make_draft, options, formats.choose(options, path))
end

---@param state savepoint.State
---@param options savepoint.Options
---@return string
function saving.to_string(state, options)
  return core.frame((saving.draft(state, options)))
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

--- Readies the world for a forked save. It returns a function for the child to call before it saves.
---@param state savepoint.State
---@param options savepoint.Options
---@return fun()
function saving.reserve_ids(state, options)
  members.read_ids(state)
  return identity.reserve(state.identity, options.limits.objects)
end

return saving
