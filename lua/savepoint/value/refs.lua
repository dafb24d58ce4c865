-- Links as they stand in a snapshot.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")

---@alias savepoint.Id string|integer

--- A link by ID. Refs to one ID are the same table, so they compare equal and work as keys.
---@class savepoint.Ref

local REF = core.metatables.ref

local refs = {}

--- A link to the object with this ID, for a snapshot.
---@param id savepoint.Id
---@return savepoint.Ref
function refs.ref(id)
  arguments.check("ref", "the ID", id, arguments.id)
  return core.ref(core.to_id(id))
end

--- The ID that a ref links to; nil for any other value.
---@param value any
---@return savepoint.Id?
function refs.ref_id(value)
  return getmetatable(value) == REF and value["$ref"] or nil
end

return refs
