local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local limits = require("savepoint.base.limits")
local snapshots = require("savepoint.image.snapshots")

local RULES = { limits = arguments.table }

---@param path string
---@param bounds savepoint.Limits
---@return savepoint.Header
local function read_header(path, bounds)
  local bytes = core.read_file(path, bounds.bytes, true)
  local header = headers.read(bytes, bounds) or snapshots.header(snapshots.parse(bytes, bounds), bounds)
  header.schema, header.next_id, header.partial, header.unclaimed = nil, nil, nil, nil
  return header
end

--- A saved world's header. Of a binary file it reads nothing else.
---@param path string
---@param options { limits: savepoint.Limits? }?
---@return savepoint.Header? header
---@return string? message
---@return savepoint.Code? code
return function(path, options)
  arguments.check("peek", "the path", path, arguments.path)
  local bounds = limits.resolve("peek", arguments.options("peek", options, RULES).limits)
  return failure.catch(path, read_header, path, bounds)
end
