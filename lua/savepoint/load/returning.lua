-- Records that were kept while the game lacked their kind, now that it has it again. Their links were weak
-- meanwhile, so what their fields require may be gone. That must cost those records, not the whole save.

local core = require("savepoint.core")
local images = require("savepoint.image.images")
local refs = require("savepoint.value.refs")
local tables = require("savepoint.base.tables")

--- Stands for the target of a link that has been dropped.
local GONE = {}

local returning = {}

--- Whether any kept record has declared fields to meet.
---@param state savepoint.State
---@param image savepoint.Image
---@param header savepoint.FullHeader
---@return boolean
function returning.is_due(state, image, header)
  for _, id in ipairs(header.unclaimed or {}) do
    local kind = state.kind_by_name[image.kind_names[images.with_columns(image).kind_numbers[core.find(image, id)]]]
    if kind and kind.record then
      return true
    end
  end
  return false
end

---@param dependants table<any, any[]> for an ID or a table, what is lost with it
local function depend(dependants, dependant, target)
  dependants[target] = dependants[target] or {}
  table.insert(dependants[target], dependant)
end

--- Closes the gaps in declared lists, and notes in `dependants` what `owner` cannot do without. A table
--- stands between its holders and its links, so that a shared one is gone through once.
---@param dependants table<any, any[]>
---@param seen table<savepoint.Field, table<table, true>>
---@param field savepoint.Field
---@param value any
---@param owner any
---@param is_required boolean?
local function trace(dependants, seen, field, value, owner, is_required)
  if field.type == "link" and is_required then
    return depend(dependants, owner, refs.ref_id(value) or GONE)
  elseif not (field.of or field.fields) or type(value) ~= "table" or getmetatable(value) then
    return
  end
  depend(dependants, owner, value)
  seen[field] = seen[field] or {}
  if seen[field][value] then
    return
  end
  seen[field][value] = true
  for name, inner in pairs(field.fields or {}) do
    trace(dependants, seen, inner, value[name], value, not inner.optional)
  end
  if field.type == "list" and (field.of.type == "link" or field.of.type == "any") then
    tables.close_gaps(value) -- the save that dropped a link did not know that this is a list
    if #value < (field.length or 0) then
      depend(dependants, value, GONE)
    end
  end
  for _, item in next, field.of and value or {} do
    trace(dependants, seen, field.of, item, value, field.length ~= nil)
  end
end

--- Mends what it can, and returns the IDs of the kept records that cannot be loaded.
---@param state savepoint.State
---@param snapshot savepoint.Snapshot
---@return savepoint.Id[]
function returning.mend(state, snapshot)
  local was_kept, dependants, seen = tables.set_of(snapshot.unclaimed), {}, {}
  for _, record in ipairs(snapshot.objects) do
    local kind = state.kind_by_name[record.kind]
    if record.parent then
      depend(dependants, record.id, record.parent)
    end
    if record.kind and (not kind or kind.transient) then
      depend(dependants, record.id, GONE)
    elseif was_kept[record.id] and kind and kind.record then
      trace(dependants, seen, kind.record, record.data, record.id)
    end
  end
  local lost, is_lost, unfit = { GONE }, {}, {}
  for _, target in ipairs(lost) do
    for _, dependant in ipairs(dependants[target] or {}) do
      if not is_lost[dependant] then
        lost[#lost + 1], is_lost[dependant] = dependant, true
        unfit[#unfit + 1] = was_kept[dependant] and dependant or nil
      end
    end
  end
  return unfit
end

return returning
