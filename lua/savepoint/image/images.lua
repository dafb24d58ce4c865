-- An image is a world in binary, as the core holds it (csrc/world/image.h). Its entries count from 1: the
-- resources, then the objects, then whatever they mention that has no record.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local kinds = require("savepoint.world.kinds")

---@class savepoint.Image
---@field resource_count integer
---@field record_count integer
---@field entry_count integer
---@field ids table<integer, savepoint.Id> A resource's is its name.
---@field link_ids? table<integer, savepoint.Id> After a check: `ids`, less those whose mentions are dropped.
---@field spawn_ids? table<integer, savepoint.Id> Of an import: the new IDs.
---@field kind_names string[]
---@field kinds table<integer, savepoint.Kind|false> By kind number, from 0; false where the game lacks it.
---@field objects table<integer, any> The live object of each entry that has one.
---@field gone savepoint.Id[] Of a save.
---@field fixed savepoint.Id[] Of a walk: the IDs of its fixed objects.
---@field broken table<integer, string> Of a lenient walk: why an entry's record is empty.
---@field untidy table<integer, true> After a check: the records that need conforming.
---@field linked_out table<integer, true> Of a checked partial save: the outside entries that it links to.
---@field order integer[] The objects, parents first. This and the rest come with `with_columns`.
---@field roots integer[]
---@field parents integer[] 0 for none.
---@field kind_numbers integer[]
---@field has_kindless boolean

local images = {}

---@param image savepoint.Image
---@return savepoint.Image
function images.with_columns(image)
  if not image.order then
    core.add_columns(image)
  end
  return image
end

--- Finds the game's kind for each that the image names.
---@param image savepoint.Image
---@param kind_by_name table<string, savepoint.Kind>
function images.bind_kinds(image, kind_by_name)
  image.kinds = { [0] = kinds.NONE }
  for number, name in ipairs(image.kind_names) do
    image.kinds[number] = kind_by_name[name] or false
  end
end

---@param image savepoint.Image
---@param entry integer
---@return savepoint.Kind
function images.kind(image, entry)
  return image.kinds[image.kind_numbers[entry]] or kinds.NONE
end

--- Raises a failure about one entry.
---@param image savepoint.Image
---@param entry integer
---@param code savepoint.Code
---@param pattern string
function images.refuse(image, entry, code, pattern, ...)
  failure.raise(code, "%s: %s", core.describe(image, entry), pattern:format(...))
end

--- The image as a binary save. It loses its records.
---@param image savepoint.Image
---@param header savepoint.FullHeader
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@param format savepoint.Format
---@return savepoint.Draft
function images.draft(image, header, names, bounds, format)
  local packed, body = headers.pack(header, names, bounds, format.sorted), core.seal(image, image.gone)
  if #packed + #body > bounds.bytes then
    failure.raise("limit", "the data is larger than the limit of %d bytes", bounds.bytes)
  end
  return { header = packed, body = body, compress = format.compress }
end

return images
