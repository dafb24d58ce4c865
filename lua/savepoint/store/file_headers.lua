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

--- It raises failures.
---@param path string
---@param bounds savepoint.Limits
---@return savepoint.Header
---@return string bytes as much of the file as it read
function file_headers.read_with_bytes(path, bounds)
  local bytes = core.read_file(path, bounds.bytes, "head")
  local header = headers.read(bytes, bounds) or snapshots.header(snapshots.parse(bytes, bounds), bounds)
  return file_headers.trim(header), bytes
end

--- It raises failures.
---@param path string
---@param bounds savepoint.Limits
---@return savepoint.Header
function file_headers.read(path, bounds)
  return (file_headers.read_with_bytes(path, bounds))
end

return file_headers
