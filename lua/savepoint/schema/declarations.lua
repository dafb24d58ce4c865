-- A world's declared fields as plain data, which saves carry; and what has changed between two such schemas.

local core = require("savepoint.core")
local fingerprint = require("savepoint.schema.fingerprint")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")

--- Kind name -> field name -> declaration.
---@alias savepoint.Schema table<string, table<string, savepoint.FieldSpec>>

--- What to do to a table that was saved under earlier declarations.
---@class savepoint.Renames
---@field new_names? table<string, string> By the name in the save.
---@field inside? table<string, savepoint.Renames> By the present name.
---@field saved? table The fields that the save declared.
---@field of? savepoint.Renames For each item.
---@field done? table<table, true>

local schema = { fingerprint = fingerprint }

---@param field savepoint.Field
---@return savepoint.FieldSpec
local function declare(field)
  local declared = tables.merge(field.spec)
  declared.was = nil
  declared.default = field.default
  if field.packed_default then
    declared.default = core.unpack(field.packed_default, nil, limits.NONE)
  end
  declared.of = field.of and declare(field.of)
  declared.fields = field.fields and {}
  for name, inner in pairs(field.fields or {}) do
    declared.fields[name] = not inner.implicit and declare(inner) or nil
  end
  return declared
end

--- The world's declarations and their fingerprint. They are shared: copy before editing.
---@param state savepoint.State
---@return { declarations: savepoint.Schema, fingerprint: string }
function schema.of(state)
  if not state.schema then
    local declarations = {}
    for name, kind in pairs(state.kinds) do
      declarations[name] = kind.record and declare(kind.record).fields
    end
    state.schema = { declarations = declarations, fingerprint = fingerprint(declarations) }
  end
  return state.schema
end

---@param declared any
---@return table
local function expand(declared)
  return type(declared) == "string" and { type = declared } or declared
end

--- Marks a save's declarations as older than its version, which frees their types and tags to change.
---@param declarations savepoint.Schema
function schema.outdate(declarations)
  local done = {}
  for _, saved in next, declarations do
    for name, declared in next, done[saved] and {} or saved do
      local marked = expand(declared)
      saved[name], marked.outdated = marked, true
    end
    done[saved] = true
  end
end

--- For each present field, its name in the save: by its tag, else its name, else an earlier name.
---@param record savepoint.Field
---@param saved table
---@return table<string, string>
---@return table<string, true> taken the saved names among those
local function pair_fields(record, saved)
  local by_tag, old_names, taken = {}, {}, {}
  for _, name in ipairs(tables.sorted_keys(saved)) do
    by_tag[expand(saved[name]).tag or false] = name
  end
  local function pair(name, old_name)
    if old_name and saved[old_name] and not old_names[name] and not taken[old_name] then
      old_names[name], taken[old_name] = old_name, true
    end
  end
  for name, field in pairs(record.fields) do
    pair(name, by_tag[field.tag])
  end
  for name, field in pairs(record.fields) do
    pair(name, name)
    for _, earlier in ipairs(field.was) do
      pair(name, earlier)
    end
  end
  return old_names, taken
end

local compare_field

---@param record savepoint.Field
---@param saved table? its fields as they were declared, if they were
---@param mismatches string[]
---@return savepoint.Renames?
local function compare_record(record, saved, mismatches)
  saved = saved or {}
  local old_names, taken = pair_fields(record, saved)
  local new_names, inside = {}, {}
  for _, name in ipairs(record.names) do
    local field, old_name = record.fields[name], old_names[name]
    if old_name then
      new_names[old_name] = old_name ~= name and name or nil
    else
      for _, earlier in ipairs(field.was) do
        new_names[earlier] = not saved[earlier] and name or new_names[earlier]
      end
    end
    if saved[name] and not taken[name] then -- it has taken another's tag, and would lose its own value
      compare_field(field, expand(saved[name]), mismatches)
    end
    if not field.implicit then
      inside[name] = compare_field(field, expand(saved[old_name]), mismatches)
    end
  end
  return (next(new_names) or next(inside)) and { new_names = new_names, inside = inside, saved = saved } or nil
end

---@param field savepoint.Field
---@param saved table?
---@param mismatches string[]
---@return savepoint.Renames?
function compare_field(field, saved, mismatches)
  mismatches = saved and saved.outdated and {} or mismatches
  if saved and saved.type ~= field.type then
    local line = "%s was %s and is now %s"
    mismatches[#mismatches + 1] = line:format(field.path, core.quote(saved.type), core.quote(field.type))
    saved = nil
  elseif saved and saved.tag and field.tag and saved.tag ~= field.tag then
    mismatches[#mismatches + 1] = ("%s had tag %d and now has tag %d"):format(field.path, saved.tag, field.tag)
  end
  if field.fields then
    return compare_record(field, saved and saved.fields, mismatches)
  end
  local of = field.of and compare_field(field.of, saved and expand(saved.of), mismatches)
  return of and { of = of }
end

--- How a kind's fields have changed since a save. Changes that need a migration are added to `mismatches`.
---@param kind savepoint.Kind|false|nil
---@param saved table? the kind's declarations in the save
---@param mismatches string[]
---@return savepoint.Renames?
function schema.compare(kind, saved, mismatches)
  return kind and kind.record and compare_record(kind.record, saved, mismatches) or nil
end

--- Renames the fields of a snapshot's data, all at once, so that two may swap names.
---@param renames savepoint.Renames
---@param data any
function schema.rename(renames, data)
  renames.done = renames.done or {}
  if type(data) ~= "table" or getmetatable(data) or renames.done[data] then
    return
  end
  renames.done[data] = true
  if renames.of then
    for _, item in next, data do
      schema.rename(renames.of, item)
    end
    return
  end
  local moved, new_names = {}, renames.new_names or {}
  for _, old_name in ipairs(tables.sorted_keys(new_names)) do
    local name = new_names[old_name]
    -- A migration may have filled in the new name already. The old one is then reported as unknown.
    if data[old_name] ~= nil and moved[name] == nil and (data[name] == nil or renames.saved[name]) then
      moved[name], data[old_name] = data[old_name], nil
    end
  end
  for name, value in next, moved do
    data[name] = value
  end
  for name, inner in next, renames.inside do
    schema.rename(inner, data[name])
  end
end

return schema
