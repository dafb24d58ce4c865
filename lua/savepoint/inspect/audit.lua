-- Finds what apply_save_data forgets. Each object gets a scratch twin, whose links go to the other twins, so
-- that no hook can reach the live world.

local advice = require("savepoint.value.advice")
local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local diff = require("savepoint.inspect.diff")
local entities = require("savepoint.world.entities")
local find_unsaved = require("savepoint.inspect.unsaved")
local hooks = require("savepoint.load.hooks")
local identity = require("savepoint.world.identity")
local kinds = require("savepoint.world.kinds")
local records = require("savepoint.image.records")
local refs = require("savepoint.value.refs")
local saving = require("savepoint.save.saving")
local spawn = require("savepoint.load.spawn")
local state_of_world = require("savepoint.world.state")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@class savepoint.Audit: savepoint.Diff
---@field skipped savepoint.Id[] Objects of which no scratch instance can be made.
---@field unsaved savepoint.Unsaved[] The keys of live objects that a scratch instance lacks, or differs in.
---@field ignored { value: string, advice: string, count: integer }[] The instances among the game's entities that are
--- no objects, which a save passes over.

---@class savepoint.Auditing
---@field call savepoint.Call
---@field state savepoint.State
---@field identity savepoint.Identity A scratch one too.
---@field live savepoint.View
---@field twins savepoint.View The same, with the scratch objects.
---@field is_audited table<integer, boolean>
---@field constructed integer[] The entries that the game's own `new` has made.

local function no_data()
  return {}
end

--- Turns a table into a twin that only answers to its ID.
---@param auditing savepoint.Auditing
---@param entry integer
---@param twin table
local function make_inert(auditing, entry, twin)
  debug.setmetatable(twin, nil)
  for key in next, twin do
    twin[key] = nil
  end
  twin[auditing.identity.id_field], twin.get_save_data = auditing.live.image:id(entry), no_data
  auditing.twins.objects[entry], auditing.is_audited[entry] = twin, false
end

--- There is no real twin for an object that only the game could make again, or whose hooks are its own closures.
---@param auditing savepoint.Auditing
local function make_twins(auditing)
  local live, twins, who = auditing.live, auditing.twins.objects, auditing.identity
  local read = views.reader(auditing.call, live, auditing.state.registry, live.image:ids(), true)
  for _, entry in ipairs(views.order(live)) do
    local kind, object, id = views.kind(live, entry), live.objects[entry], live.image:id(entry)
    auditing.is_audited[entry] = true
    if kind.new or not kind.fixed and type(object) == "table" then
      twins[entry] = spawn.construct(who, live, entry, id, read(entry), twins[live.image:parent(entry)])
      auditing.constructed[#auditing.constructed + 1] = kind.new and entry or nil
    elseif type(object) == "table" and not (rawget(object, "apply_save_data") or rawget(object, "get_save_data")) then
      twins[entry] = setmetatable({ [who.id_field] = id, save_kind = kind.name }, debug.getmetatable(object))
    else
      make_inert(auditing, entry, {})
    end
  end
end

---@param auditing savepoint.Auditing
local function apply_to_twins(auditing)
  local twins, order = auditing.twins, views.order(auditing.live)
  local read = views.reader(auditing.call, auditing.live, auditing.state.registry, views.targets(twins))
  for position, entry in ipairs(order) do
    local kind, applied, caught = views.kind(twins, entry), true, nil
    if auditing.is_audited[entry] then
      applied, caught = pcall(core.apply, twins, order, position, position, read, {})
    end
    if not applied and kind.fixed and not kind.new then
      -- A load never hands it a blank instance, so its hook may count on what the game has built.
      make_inert(auditing, entry, twins.objects[entry])
    elseif not applied then
      views.blame(twins, entry, caught)
    end
  end
end

--- An instance of a class is most likely there to be saved.
---@param state savepoint.State
local function find_ignored(state)
  local names, list, by_text = state.registry, {}, {}
  for value in pairs(tables.set_of(entities.candidates(state) or {})) do
    local metatable = debug.getmetatable(value)
    local is_known = names.type_of[metatable] or (names.stand_ins or {})[value] or refs.ref_id(value)
    if metatable and not (is_known or classes.is_class(value) or kinds.is_object(state.identity, value)) then
      local found = { value = core.quote(value), advice = advice.for_root(value, names.classes), count = 0 }
      local text = found.value .. found.advice
      by_text[text] = by_text[text] or found
      by_text[text].count = by_text[text].count + 1
    end
  end
  for position, text in ipairs(tables.sorted_keys(by_text)) do
    list[position] = by_text[text]
  end
  return list
end

--- The diff of the records as the world saves them and as their twins do.
---@param auditing savepoint.Auditing
local function compare(auditing)
  local call, live, order = auditing.call, auditing.live, views.order(auditing.live)
  make_twins(auditing)
  apply_to_twins(auditing)
  local unsaved = find_unsaved(auditing.state, live, auditing.twins.objects, auditing.is_audited)
  local roots, before, after, skipped = {}, {}, {}, {}
  for position, entry in ipairs(order) do
    roots[position] = auditing.twins.objects[entry]
  end
  local request = { roots = roots, limits = auditing.state.defaults.limits, generates = true, alone = true }
  local again = walks.walk(call, auditing.state, request, auditing.identity)
  local read_before, read_after = records.reader(call, live, true), records.reader(call, again)
  for _, entry in ipairs(order) do
    if auditing.is_audited[entry] then
      local old, new = read_before(entry), read_after(again.image:find(live.image:id(entry)) --[[@as integer]])
      new.parent = old.parent -- a forgotten child shows in its owner's data
      before[#before + 1], after[#after + 1] = old, new
    else
      skipped[#skipped + 1] = live.image:id(entry)
    end
  end
  local result = diff({ savepoint = 1, objects = before }, { savepoint = 1, objects = after }) --[[@as savepoint.Audit]]
  result.skipped, result.unsaved = core.sorted(skipped), unsaved
  result.ignored = find_ignored(auditing.state)
  return result
end

---@param call savepoint.Call
---@param state savepoint.State
local function audit(call, state)
  local live = saving.walk(call, state, state.defaults)
  local twins, asked = tables.merge(views.again(live), { objects = {}, fates = live.fates }), call.deferred
  local auditing = { call = call, state = state, live = live, twins = twins, is_audited = {}, constructed = {} }
  auditing.identity = identity.copy(state.identity)
  call.deferred = {} -- what constructors add to the world is scratch too
  local succeeded, result = pcall(compare, auditing)
  hooks.unload(call, auditing.identity, twins, auditing.constructed, {})
  call.deferred = asked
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
