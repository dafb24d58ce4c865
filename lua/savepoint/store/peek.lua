local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local file_headers = require("savepoint.store.file_headers")
local limits = require("savepoint.base.limits")

local RULES = { limits = arguments.table }

--- A saved world's header. Of a binary file it reads nothing else.
---@param path string
---@param options { limits: savepoint.Limits? }?
---@return savepoint.Header? header
---@return string? message
---@return savepoint.Code? code
return function(path, options)
  arguments.check("peek", "the path", path, arguments.path)
  local bounds = limits.resolve("peek", arguments.options("peek", options, RULES).limits)
  return failure.catch(path, file_headers.read, path, bounds)
end
