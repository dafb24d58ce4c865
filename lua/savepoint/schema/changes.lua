-- How a kind's declared fields have changed since a save: which were renamed, and which need a migration.

local core = require("savepoint.core")
local declarations = require("savepoint.schema.declarations")
local tables = require("savepoint.base.tables")

---@class savepoint.Changes
---@field sources savepoint.Sources For the fields that are not simply read from their own names.
---@field mismatches string[]
---@field migrated? boolean Migrations have run, and may have used the new names.

local expand = declarations.expand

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

---@param changes savepoint.Changes
---@param field savepoint.Field
---@param saved table the declarations of its record
---@param old_name string?
---@param is_name_taken boolean? the value that was saved under its name is another field's now
---@return string[]
local function list_sources(changes, field, saved, old_name, is_name_taken)
  local name = field.name
  if old_name and saved[name] then
    return { old_name, changes.migrated and not is_name_taken and name or nil }
  end
  local sources = { not is_name_taken and name or nil }
  for _, earlier in ipairs(old_name and { old_name } or core.sorted(field.was)) do
    sources[#sources + 1] = (old_name or not saved[earlier]) and earlier or nil
  end
  return sources
end

local compare_field

---@param changes savepoint.Changes
---@param record savepoint.Field
---@param saved table its fields as they were declared; empty if they were not
---@param mismatches string[]
local function compare_record(changes, record, saved, mismatches)
  local old_names, taken = pair_fields(record, saved)
  for _, name in ipairs(record.names) do
    local field, old_name = record.fields[name], old_names[name]
    if old_name ~= name and (old_name or taken[name] or field.was[1]) then
      changes.sources[field] = list_sources(changes, field, saved, old_name, taken[name])
    end
    if saved[name] and not taken[name] then -- it has taken another's tag, and would lose its own value
      compare_field({ sources = {} }, field, expand(saved[name]), mismatches)
    end
    if not field.implicit then
      compare_field(changes, field, expand(saved[old_name]), mismatches)
    end
  end
end

---@param changes table
---@param field savepoint.Field
---@param saved table?
---@param mismatches string[]
function compare_field(changes, field, saved, mismatches)
  mismatches = saved and saved.outdated and {} or mismatches
  if saved and saved.type ~= field.type and not (field.is_typed and tables.set_of(field.choices)[saved.type]) then
    local line = "%s was %s and is now %s"
    mismatches[#mismatches + 1] = line:format(field.path, core.quote(saved.type), core.quote(field.type))
    saved = nil
  elseif saved and saved.tag and field.tag and saved.tag ~= field.tag then
    mismatches[#mismatches + 1] = ("%s had tag %d and now has tag %d"):format(field.path, saved.tag, field.tag)
  end
  if field.fields then
    compare_record(changes, field, saved and saved.fields or {}, mismatches)
  elseif field.of then
    compare_field(changes, field.of, saved and expand(saved.of), mismatches)
  end
end

---@param kind savepoint.Kind?
---@param saved table? the kind's declarations in the save
---@param migrated boolean?
---@return savepoint.Changes
return function(kind, saved, migrated)
  local changes = { sources = {}, mismatches = {}, migrated = migrated }
  if kind and kind.record then
    compare_record(changes, kind.record, saved or {}, changes.mismatches)
  end
  return changes
end
