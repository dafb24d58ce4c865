-- A world's declared fields as plain data, which saves carry.

local core = require("savepoint.core")
local earlier_names = require("savepoint.value.earlier_names")
local fingerprint = require("savepoint.schema.fingerprint")
local limits = require("savepoint.base.limits")
local tables = require("savepoint.base.tables")

--- Kind name -> field name -> declaration.
---@alias savepoint.Schema table<string, table<string, savepoint.FieldSpec>>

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

--- A resource's declarations stand among those of the kinds, under this name.
---@param name string
---@return string
function schema.name_of_resource(name)
  return "resource:" .. name
end

--- The game's kind or resource for a name in a save's declarations.
---@param state savepoint.State
---@param name string
---@return savepoint.Kind?
function schema.declarer(state, name)
  local resource = name:match("^resource:(.*)")
  return state.identity.kind_by_name[name]
    or resource and state.resources[earlier_names.present(state.registry.resource_values, resource)]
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
    for name, resource in pairs(state.resources) do
      declarations[schema.name_of_resource(name)] = resource.record and declare(resource.record).fields
    end
    state.schema = { declarations = declarations, fingerprint = fingerprint(declarations) }
  end
  return state.schema
end

--- A declaration may be just its type's name.
---@param declared any
---@return table
function schema.expand(declared)
  return type(declared) == "string" and { type = declared } or declared
end

--- Marks a save's declarations as older than its version, which frees their types and tags to change.
---@param declarations savepoint.Schema
function schema.outdate(declarations)
  local done = {}
  for _, saved in next, declarations do
    for name, declared in next, done[saved] and {} or saved do
      local marked = schema.expand(declared)
      saved[name], marked.outdated = marked, true
    end
    done[saved] = true
  end
end

return schema
