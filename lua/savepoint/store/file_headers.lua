-- A saved world's header, as the game sees it.

local core = require("savepoint.core")
local headers = require("savepoint.image.headers")
local snapshots = require("savepoint.image.snapshots")

local file_headers = {}

--- Takes out of a header what is not the game's business.
---@param header savepoint.FullHeader
---@return savepoint.Header
function file_headers.trim(header)
  header.schema, header.next_id, header.partial, header.unclaimed = nil, nil, nil, nil
  return header
end

--- Of a binary file's head, or of a whole JSON file. It raises failures.
---@param bytes string
---@param bounds savepoint.Limits
---@return savepoint.Header
function file_headers.of_bytes(bytes, bounds)
  return file_headers.trim(headers.read(bytes, bounds) or snapshots.header(snapshots.parse(bytes, bounds), bounds))
end

--- It raises failures.
---@param path string
---@param bounds savepoint.Limits
---@return savepoint.Header
function file_headers.read(path, bounds)
  return file_headers.of_bytes(core.read_file(path, bounds.bytes, "head"), bounds)
end

return file_headers
