-- Which format a save is written in.

local arguments = require("savepoint.base.arguments")

---@class savepoint.FormatOptions
---@field format? "binary"|"json" Default: JSON for a path that ends in .json, else binary.
---@field compress? boolean Binary only. Default: true for a file, false for a string.
---@field pretty? boolean JSON only. Default: true for a file, false for a string.
---@field sorted? boolean Equal values give equal bytes. JSON always does.
---@field limits? savepoint.Limits

---@class savepoint.Format
---@field json boolean
---@field to_file boolean
---@field compress boolean
---@field pretty boolean
---@field sorted boolean

--- How the core is to turn a world's draft into JSON.
---@class savepoint.Conversion
---@field pretty boolean
---@field limits savepoint.Limits
---@field depth integer The limit for the snapshot, which has levels above the game's data.

--- A save that is ready but for its frame and compression, or its conversion; or, with `text`, a plain value's JSON.
---@class savepoint.Draft
---@field body? string|userdata A world's is what `seal` gave, which framing or writing the draft uses up.
---@field header? string Only a world has one.
---@field shelf? savepoint.ShelfBox A world's stashes.
---@field compress? boolean
---@field json? savepoint.Conversion
---@field text? string
---@field format? integer What its frame and its stamp say. Default 1.

local formats = {}

formats.RULES = {
  format = arguments.one_of("binary", "json"),
  compress = arguments.boolean,
  pretty = arguments.boolean,
  sorted = arguments.boolean,
  limits = arguments.table,
}

---@param given boolean?
---@param default boolean
---@return boolean
local function flag(given, default)
  if given == nil then
    return default
  end
  return given
end

---@param options savepoint.FormatOptions
---@param path string?
---@return savepoint.Format
function formats.choose(options, path)
  local to_file = path ~= nil
  local json = options.format == "json"
  if path and not options.format then
    json = path:find("%.[jJ][sS][oO][nN]$") ~= nil
  end
  return {
    json = json,
    to_file = to_file,
    compress = flag(options.compress, to_file),
    pretty = flag(options.pretty, to_file),
    sorted = flag(options.sorted, false),
  }
end

return formats
