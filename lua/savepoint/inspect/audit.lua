-- Finds what apply_save_data forgets. Each object gets a scratch twin, whose links go to the other twins, so
-- that no hook can reach the live world.

local applying = require("savepoint.load.applying")
local conform = require("savepoint.schema.conform")
local core = require("savepoint.core")
local diff = require("savepoint.inspect.diff")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")
local lifecycle = require("savepoint.load.lifecycle")
local saving = require("savepoint.save.saving")
local snapshots = require("savepoint.image.snapshots")
local state_of_world = require("savepoint.world.state")
local validation = require("savepoint.schema.validation")

---@class savepoint.Audit: savepoint.Diff
---@field skipped savepoint.Id[] Objects of which no scratch instance can be made.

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

--- Turns a table into a twin that only answers to its ID.
---@param state savepoint.State
---@param twin table
---@param id savepoint.Id
local function make_inert(state, twin, id)
  debug.setmetatable(twin, nil)
  for key in next, twin do
    twin[key] = nil
  end
  twin[state.id_field], twin.get_save_data = id, no_data
  return twin
end

--- Fills in `twins`, and adds to `constructed` the entries that the game's own `new` has made.
---@param state savepoint.State
---@param image savepoint.Image
---@param twins table<integer, any>
---@param constructed integer[]
---@return table<integer, boolean> is_audited
local function make_twins(state, image, twins, constructed)
  local read, is_audited = validation.data_reader(state, image, image.link_ids, true), {}
  for _, entry in ipairs(image.order) do
    local name, parent = core.describe(image, entry) .. ": new", twins[image.parents[entry]]
    local twin = image.objects[entry] and failure.call_hook(name, make_twin, state, image, entry, read(entry), parent)
    constructed[#constructed + 1] = twin and images.kind(image, entry).new and entry or nil
    twins[entry], is_audited[entry] = twin or make_inert(state, {}, image.ids[entry]), twin ~= nil
  end
  return is_audited
end

---@param state savepoint.State
---@param image savepoint.Image
---@param twins table<integer, any>
---@param is_audited table<integer, boolean>
local function apply_to_twins(state, image, twins, is_audited)
  local read = validation.data_reader(state, image, twins, false)
  for _, entry in ipairs(image.order) do
    if is_audited[entry] then
      local kind = images.kind(image, entry)
      local applied, traceback = core.call(lifecycle.apply, image, entry, twins[entry], read(entry))
      if not applied and kind.fixed and not kind.new then
        -- A load never hands it a blank instance, so its hook may count on what the game has built.
        is_audited[entry] = false
        make_inert(state, twins[entry], image.ids[entry])
      elseif not applied then
        images.refuse(image, entry, "hook", "apply_save_data raised: %s", traceback)
      end
    end
  end
end

--- The diff of the records as the world saves them and as their twins do.
---@param state savepoint.State
---@param image savepoint.Image
---@param twins table<integer, any>
---@param constructed integer[]
local function compare(state, image, twins, constructed)
  local is_audited = make_twins(state, image, twins, constructed)
  apply_to_twins(state, image, twins, is_audited)
  local roots, before, after, skipped = {}, {}, {}, {}
  for position, entry in ipairs(image.order) do
    roots[position] = twins[entry]
  end
  local again = core.capture(state, { roots = roots, resources = {}, limits = state.defaults.limits, generates = true })
  local read_before, read_after = snapshots.record_reader(image), snapshots.record_reader(again)
  local conformer = conform.new()
  for _, entry in ipairs(image.order) do
    if is_audited[entry] then
      local old, new = read_before(entry), read_after(core.find(again, image.ids[entry]))
      if image.untidy[entry] then -- the twin was given its defaults
        conform.record(conformer, images.kind(image, entry).record, old.data)
      end
      new.parent = old.parent -- a forgotten child shows in its owner's data
      before[#before + 1], after[#after + 1] = old, new
    elseif image.objects[entry] then
      skipped[#skipped + 1] = image.ids[entry]
    end
  end
  core.discard(again)
  local result = diff({ savepoint = 1, objects = before }, { savepoint = 1, objects = after }) --[[@as savepoint.Audit]]
  result.skipped = core.sorted(skipped)
  return result
end

---@param state savepoint.State
local function audit(state)
  local image = images.with_columns((saving.capture(state, state.defaults)))
  local asked, next_id, twins, constructed = state.deferred, state.next_id, {}, {}
  -- What constructors add to the world is scratch too.
  state.deferred = {}
  local succeeded, result = pcall(compare, state, image, twins, constructed)
  lifecycle.unload(state, {}, setmetatable({ objects = twins }, { __index = image }), constructed)
  state.deferred, state.next_id = asked, next_id
  core.drop_records(image)
  if not succeeded then
    error(result, 0)
  end
  return result
end

---@param state savepoint.State
---@return savepoint.Audit
return function(state)
  return (state_of_world.exclusively(state, "audit", audit))
end
