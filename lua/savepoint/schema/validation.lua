-- Calls the kinds' own `validate` functions, once the core's check has passed.

local conform = require("savepoint.schema.conform")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local images = require("savepoint.image.images")

local validation = {}

--- What each link is in `validate`, in `new` and in a snapshot: an ID; or nil, where it is dropped.
---@param image savepoint.Image
---@param dropped table<integer, any>? a set of entries
---@param found table<integer, any>? the outside entries that are not dropped
---@return table<integer, savepoint.Id>
function validation.link_ids(image, dropped, found)
  if image.entry_count == image.record_count and not (dropped and next(dropped)) then
    return image.ids
  end
  local ids = {}
  for entry = 1, image.entry_count do
    local is_there = entry <= image.record_count and not (dropped and dropped[entry]) or found and found[entry]
    ids[entry] = is_there and image.ids[entry] or nil
  end
  return ids
end

--- A function that gives an entry's data in its declared shape, with links as `targets` has them.
---@param state savepoint.State
---@param image savepoint.Image
---@param targets table<integer, any>
---@param as_refs boolean
---@param only table<string, true>? the traits that a partial snapshot holds
---@return fun(entry: integer, into: table?): table
function validation.data_reader(state, image, targets, as_refs, only)
  local read, untidy = core.reader(image, targets, as_refs, state.registry), image.untidy
  if not next(untidy) then
    return read
  end
  local conformer = conform.new(state.registry)
  return function(entry, ...)
    if not untidy[entry] then
      return read(entry, ...)
    end
    local data = read(entry)
    conform.record(conformer, images.kind(image, entry).record, data, only)
    return data
  end
end

---@param image savepoint.Image
---@return boolean
function validation.is_wanted(image)
  for _, kind in ipairs(image.kinds) do
    if kind and kind.validate then
      return true
    end
  end
  return false
end

---@param image savepoint.Image
---@param read fun(entry: integer): table
---@param wanted fun(entry: integer): any
function validation.run(image, read, wanted)
  for _, entry in ipairs(images.with_columns(image).order) do
    local validate = images.kind(image, entry).validate
    if validate and wanted(entry) then
      local called, valid, why = core.call(validate, read(entry))
      if not called then
        images.refuse(image, entry, "hook", "validate raised: %s", valid)
      elseif not valid then
        why = type(why) == "string" and failure.label(why) or "validate refused it"
        images.refuse(image, entry, "invalid", "%s", why)
      end
    end
  end
end

return validation
