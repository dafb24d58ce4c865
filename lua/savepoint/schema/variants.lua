-- A kind is compiled when it is registered. A load compiles it again, as a variant, where the save's records differ
-- from what it declares: they have earlier names, or hold only some traits.

local core = require("savepoint.core")
local tables = require("savepoint.base.tables")

---@alias savepoint.Sources table<savepoint.Field, string[]> The saved keys that a field is read from, best first.

---@class savepoint.Variant
---@field sources savepoint.Sources
---@field excused table<savepoint.Field, true> Fields that the records need not have.
---@field ignored_keys string[] Keys of save data that a check passes over.
---@field partial? boolean

---@class savepoint.Kind
---@field compiled? userdata
---@field variant? savepoint.Variant
---@field traits? string[] Of a variant: the keys that its records hold, by their present names.

local NONE = {}
local AS_DECLARED = { sources = NONE, excused = NONE, ignored_keys = NONE }

local variants = {}

---@param kind savepoint.Kind
---@return savepoint.Kind
function variants.compile(kind)
  kind.compiled = core.compile_kind(kind, kind.variant or AS_DECLARED)
  return kind
end

---@param kind savepoint.Kind
---@param variant table
---@param traits string[]?
local function vary(kind, variant, traits)
  return variants.compile(tables.merge(kind, { variant = tables.merge(AS_DECLARED, variant), traits = traits }))
end

--- The kind as a save has it.
---@param kind savepoint.Kind
---@param sources savepoint.Sources
---@param saved_traits string[]? if the save holds only those
---@return savepoint.Kind
function variants.as_saved(kind, sources, saved_traits)
  if not (saved_traits and kind.record) then
    local differs = saved_traits or next(sources)
    return differs and vary(kind, { sources = sources, partial = saved_traits ~= nil }, saved_traits) or kind
  end
  local is_saved, traits, excused = tables.set_of(saved_traits), {}, {}
  for name, field in pairs(kind.record.fields) do
    local is_trait = false
    for _, source in ipairs(sources[field] or { name }) do
      is_trait = is_trait or is_saved[source]
    end
    traits[#traits + 1], excused[field] = is_trait and name or nil, not is_trait or nil
  end
  return vary(kind, { sources = sources, excused = excused, partial = true }, traits)
end

--- The kind of a live object whose traits are about to be replaced.
---@param kind savepoint.Kind
---@param traits string[]
---@return savepoint.Kind
function variants.without(kind, traits)
  return vary(kind, { ignored_keys = traits })
end

return variants
