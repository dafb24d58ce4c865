-- encode, decode, write and read: they check their arguments, and turn failures into nil, message, code.

local arguments = require("savepoint.base.arguments")
local codec = require("savepoint.image.codec")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local formats = require("savepoint.value.formats")
local limits = require("savepoint.base.limits")
local registry = require("savepoint.value.registry")
local slot_names = require("savepoint.store.names")
local tables = require("savepoint.base.tables")
local value_files = require("savepoint.store.value_files")

---@class savepoint.DecodeOptions
---@field types? table<string, savepoint.TypeSpec>
---@field constants? table<string, any>
---@field limits? savepoint.Limits
---@field backups? integer How many earlier files `write` keeps, and `read` falls back on.

---@class savepoint.EncodeOptions: savepoint.FormatOptions, savepoint.DecodeOptions

local NAME_RULES = { types = arguments.table, constants = arguments.table }
-- Reading accepts the options of writing, so that one table can serve both.
local RULES = tables.merge(formats.RULES, NAME_RULES, { backups = arguments.whole(0, slot_names.MOST_BACKUPS) })

local values = {}

---@param call string
---@param given table?
---@return table options
---@return savepoint.Registry?
---@return savepoint.Limits
local function resolve(call, given)
  local options = arguments.options(call, given, RULES)
  return options, registry.from_options(call, options), limits.resolve(call, options.limits)
end

--- Returns the value as a string.
---@param value any
---@param options savepoint.EncodeOptions?
---@return string? bytes
---@return string? message
---@return savepoint.Code? code
function values.encode(value, options)
  -- The common case, with as little around it as can be.
  if options == nil and (type(value) ~= "table" or not rawget(value, "savepoint")) then
    local succeeded, bytes = pcall(core.encode, value)
    if succeeded then
      return bytes
    end
    return failure.results(nil, false, bytes)
  end
  local checked, names, bounds = resolve("encode", options)
  return failure.catch(nil, codec.encode, value, names, bounds, formats.choose(checked))
end

--- Returns the value in a string of either format. For a saved world that is its snapshot.
---@param bytes string
---@param options savepoint.DecodeOptions?
---@return any value
---@return string? message
---@return savepoint.Code? code
function values.decode(bytes, options)
  if options == nil and type(bytes) == "string" then -- as in `encode`
    local succeeded, value, found, depth, has_names = pcall(core.decode, bytes, true)
    if not succeeded then
      return failure.results(nil, false, value)
    elseif found then
      return failure.catch(nil, codec.interpret, bytes, true, limits.DEFAULT, value, found, depth, has_names)
    end
    return value
  end
  arguments.check("decode", "the bytes", bytes, arguments.string)
  local _, names, bounds = resolve("decode", options)
  return failure.catch(nil, codec.decode, bytes, names, bounds)
end

--- Writes the value to a file, which at every instant holds the whole old save or the whole new one.
---@param path string
---@param value any
---@param options savepoint.EncodeOptions?
---@return true? written
---@return string? message
---@return savepoint.Code? code
function values.write(path, value, options)
  arguments.check("write", "the path", path, arguments.path)
  local checked, names, bounds = resolve("write", options)
  local format = formats.choose(checked, path)
  return failure.catch(path, value_files.write, path, checked.backups, value, names, bounds, format)
end

--- Returns the value in a file of either format. For a saved world that is its snapshot.
---@param path string
---@param options savepoint.DecodeOptions?
---@return any value
---@return string? message
---@return savepoint.Code? code
---@return string? recovered_from The backup that was read, because the file is damaged or missing.
function values.read(path, options)
  arguments.check("read", "the path", path, arguments.path)
  local checked, names, bounds = resolve("read", options)
  return value_files.read(path, checked.backups, names, bounds)
end

return values
