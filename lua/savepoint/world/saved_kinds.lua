-- The game's kinds as a save has them, whose fields may have had other names then.

local changes_since = require("savepoint.schema.changes")
local variants = require("savepoint.schema.variants")

---@class savepoint.SavedKinds
---@field identity savepoint.Identity
---@field declared savepoint.Schema The save's.
---@field migrated? boolean
---@field traits? string[] If the save holds only those.
---@field by_name table<string, savepoint.Kind> Those that have been asked for.
---@field unknown table<string, true> The same, of those that the game lacks.

local saved_kinds = {}

---@param state savepoint.State
---@param declared savepoint.Schema?
---@param migrated boolean?
---@param traits string[]?
---@return savepoint.SavedKinds
function saved_kinds.new(state, declared, migrated, traits)
  return {
    identity = state.identity, declared = declared or {}, migrated = migrated, traits = traits,
    by_name = {}, unknown = {},
  }
end

--- Fills in the view's `kinds`.
---@param found savepoint.SavedKinds
---@param view savepoint.View
---@return boolean any_renamed
function saved_kinds.assign(found, view)
  local who, traits, kinds, any_renamed = found.identity, found.traits, {}, false
  for number, name in ipairs(view.image:kind_names()) do
    local kind = found.by_name[name] or who.kind_by_name[name]
    if kind and (kind.record or traits) and not found.by_name[name] then
      kind = variants.as_saved(kind, changes_since(kind, found.declared[name], found.migrated).sources, traits)
      found.by_name[name] = kind
    end
    kinds[number], found.unknown[name] = kind or false, not kind or nil
    any_renamed = any_renamed or kind ~= nil and kind.name ~= name
  end
  kinds[0] = traits and variants.as_saved(who.no_kind, {}, traits) or who.no_kind
  view.kinds = kinds
  return any_renamed
end

return saved_kinds
