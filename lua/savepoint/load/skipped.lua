-- Refuses to skip an entry where the options forbid that, or where it is most likely a typing mistake.

local core = require("savepoint.core")
local tables = require("savepoint.base.tables")
local views = require("savepoint.image.views")

local UNKNOWN = "unknown %s: the game has not registered it"

---@param name string
local function fold(name)
  return name:match("^%s*(.*%S)"):lower()
end

--- For each saved name that is a registered one but for its case or spaces, that one.
---@param saved_names table<integer, string>
---@param registered table<string, any>
---@return table<integer, string>
local function find_misspelt(saved_names, registered)
  local by_folded, meant = {}, {}
  for _, name in ipairs(tables.sorted_keys(registered)) do
    by_folded[fold(name)] = name
  end
  for number, name in pairs(saved_names) do
    meant[number] = not registered[name] and by_folded[fold(name)] or nil
  end
  return meant
end

--- A kind that the save declares, or a resource beside one of the right name, is no mistake: the game has dropped it.
---@param load savepoint.Load
---@return table<integer, string> kinds by number
---@return table<integer, string> resources by entry
local function find_mistakes(load)
  local image, kind_names, resource_names = load.saved.image, {}, {}
  for number, name in ipairs(image:kind_names()) do
    kind_names[number] = not (load.header.schema or {})[name] and name or nil
  end
  for entry = 1, image:counts() do
    resource_names[entry] = image:id(entry)
  end
  local resources, is_saved = find_misspelt(resource_names, load.state.resources), tables.set_of(resource_names)
  for entry, name in pairs(resources) do
    resources[entry] = not is_saved[name] and name or nil
  end
  return find_misspelt(kind_names, load.state.identity.kind_by_name), resources
end

---@param load savepoint.Load
---@param skipped integer[]
---@param refuses_unknown boolean?
return function(load, skipped, refuses_unknown)
  local saved, image, was_kept = load.saved, load.saved.image, tables.set_of(load.header.unclaimed or {})
  local meant_kinds, meant_resources = find_mistakes(load)
  local resource_count, unmatched = image:counts(), nil
  for _, entry in ipairs(skipped) do
    local is_own_fate = saved.fates[entry] ~= "left out" and not views.is_skipped(saved, image:parent(entry) or 0)
    if is_own_fate and (entry <= resource_count or not saved.kinds[image:kind(entry)]) then
      local why = UNKNOWN:format(entry <= resource_count and "resource" or "kind")
      local meant = meant_resources[entry] or not was_kept[image:id(entry)] and meant_kinds[image:kind(entry)]
      if meant then
        views.refuse(saved, entry, "invalid", "%s, but has %s: correct its spelling", why, core.quote(meant))
      elseif refuses_unknown then
        views.refuse(saved, entry, "invalid", "%s", why)
      end
    elseif is_own_fate then
      unmatched = unmatched or entry
    end
  end
  if unmatched and refuses_unknown then
    local lost = "an object that it must link to went while it was kept, or its data no longer fits"
    local why = saved.fates[unmatched] == "unfit" and lost or "extra ID: the world has no such object"
    views.refuse(saved, unmatched, "invalid", "%s", why)
  end
end
