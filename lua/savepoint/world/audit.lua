-- Finds what apply_save_data forgets. Each object gets a scratch twin, whose links go to the other twins, so
-- that no hook can reach the live world.

local applying = require("savepoint.load.applying")
local core = require("savepoint.core")
local diff = require("savepoint.snapshot.diff")
local failure = require("savepoint.base.failure")
local images = require("savepoint.snapshot.images")
local lifecycle = require("savepoint.load.lifecycle")
local saving = require("savepoint.world.saving")
local snapshots = require("savepoint.snapshot.snapshots")
local state_of_world = require("savepoint.world.state")
local validation = require("savepoint.schema.validation")

local function no_data()
  return {}
end

--- A twin for an object; nil for one that only the game could make again, or whose hooks are its own closures.
---@param state savepoint.State
---@param image savepoint.Image
---@param entry integer
---@param data table
---@param parent any
local function make_twin(state, image, entry, data, parent)
  local kind, object, id = images.kind(image, entry), image.objects[entry], image.ids[entry]
  if kind.new or not kind.fixed and type(object) == "table" then
    return (applying.construct(state, kind, id, data, parent))
  elseif type(object) == "table" and not (rawget(object, "apply_save_data") or rawget(object, "get_save_data")) then
    return setmetatable({ [state.id_field] = id, save_kind = kind.name }, debug.getmetatable(object))
  end
end

---@param state savepoint.State
---@param image savepoint.Image
---@param twins table<integer, any>
---@param audited integer[]
local function build_twins(state, image, twins, audited)
  local read = validation.data_reader(state, image, image.link_ids, true)
  for _, entry in ipairs(image.order) do
    local name, parent = core.describe(image, entry) .. ": new", twins[image.parents[entry]]
    twins[entry] = image.objects[entry] and failure.call_hook(name, make_twin, state, image, entry, read(entry), parent)
    audited[#audited + 1] = twins[entry] and entry or nil
    twins[entry] = twins[entry] or { [state.id_field] = image.ids[entry], get_save_data = no_data }
  end
  read = validation.data_reader(state, image, twins, false)
  for _, entry in ipairs(audited) do
    local name = core.describe(image, entry) .. ": apply_save_data"
    failure.call_hook(name, lifecycle.apply, image, entry, twins[entry], read(entry))
  end
end

--- The audited entries' records, as the world saves them and as their twins do.
---@param state savepoint.State
---@param image savepoint.Image
---@param twins table<integer, any>
---@param audited integer[]
local function compare(state, image, twins, audited)
  build_twins(state, image, twins, audited)
  local roots, before, after = {}, {}, {}
  for position, entry in ipairs(image.order) do
    roots[position] = twins[entry]
  end
  local again = core.capture(state, { roots = roots, resources = {}, limits = state.defaults.limits, generates = true })
  local read_before, read_after = snapshots.record_reader(image), snapshots.record_reader(again)
  for position, entry in ipairs(audited) do
    before[position], after[position] = read_before(entry), read_after(core.find(again, image.ids[entry]))
    after[position].parent = before[position].parent -- a forgotten child shows in its owner's data
  end
  core.discard(again)
  return diff({ savepoint = 1, objects = before }, { savepoint = 1, objects = after })
end

---@param state savepoint.State
local function audit(state)
  local image = images.with_columns((saving.capture(state, state.defaults)))
  local asked, next_id, twins, audited, constructed = state.deferred, state.next_id, {}, {}, {}
  -- What constructors add to the world is scratch too.
  state.deferred = {}
  local succeeded, result = pcall(compare, state, image, twins, audited)
  for _, entry in ipairs(audited) do
    constructed[#constructed + 1] = images.kind(image, entry).new and entry or nil
  end
  lifecycle.unload(state, {}, setmetatable({ objects = twins }, { __index = image }), constructed)
  state.deferred, state.next_id = asked, next_id
  core.drop_records(image)
  if not succeeded then
    error(result, 0)
  end
  return result
end

---@param state savepoint.State
---@return savepoint.Diff
return function(state)
  return (state_of_world.exclusively(state, "audit", audit))
end
