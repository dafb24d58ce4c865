-- The two ways that a call goes wrong. A failure that a player can cause is raised inside the library as
-- { code, message }, and becomes nil, message, code at its edge. A programmer's mistake is an ordinary error.

local core = require("savepoint.core")

---@alias savepoint.Code
---| "not_found" No such file, or no such folder to write in.
---| "io" Any other refusal of the system.
---| "corrupt" Empty, cut short, damaged, broken JSON, or not a save.
---| "invalid" Well formed but wrong.
---| "too_new" Written by a later format, or a later version of the game.
---| "schema_mismatch" Declared fields changed in a way that needs a migration.
---| "wrong_level" The save is of another level.
---| "limit" Past one of the limits, or out of memory.
---| "hook" Game code raised or yielded. The world is as it was.
---| "rollback" The same, but something could not be put back.
---| "after_load" The world did load, but an on_unload or after_load hook raised.
---| "protected" The slot's last load failed, and saving would overwrite it.
---| "cancelled" A load across frames was stopped. The world is as it was.

---@class savepoint.Failure
---@field code savepoint.Code
---@field message string

local FAILURE = core.metatables.failure
local NO_MEMORY = "not enough memory"
-- What Lua and LuaJIT raise when a table, a string or the stack cannot grow any further.
local TOO_LARGE = { "table overflow$", "stack overflow", "string length overflow$", "block too big$" }
-- Bytecode that was stripped has no file name, and then all such code counts as the library's.
local OWN_SOURCE = debug.getinfo(1, "S").source
local OWN_FILES = OWN_SOURCE:match("^(.*savepoint)") or OWN_SOURCE
local OWN_FOLDERS = {}
for folder in ("base value schema image world save load history inspect store api love"):gmatch("%a+") do
  OWN_FOLDERS[folder] = true
end

function FAILURE.__tostring(self)
  return self.message
end

local failure = {}

---@param code savepoint.Code
---@param pattern string
function failure.raise(code, pattern, ...)
  error(setmetatable({ code = code, message = pattern:format(...) }, FAILURE))
end

--- The message and code of a caught error; nothing if it is not a failure.
---@param caught any
---@return string? message
---@return savepoint.Code? code
function failure.explain(caught)
  if debug.getmetatable(caught) == FAILURE then -- the plain one allocates, and memory may have run out
    return caught.message, caught.code
  elseif caught == NO_MEMORY then
    return NO_MEMORY, "limit"
  end
  for position = 1, type(caught) == "string" and #TOO_LARGE or 0 do
    if caught:find(TOO_LARGE[position]) then
      return "it is too large for this Lua: " .. caught, "limit"
    end
  end
end

--- A file's name as a message shows it, with nothing that could steer a terminal.
---@param path string
---@return string
function failure.label(path)
  return (path:gsub("[^ -~\128-\255]", function(control)
    return ("\\x%02X"):format(control:byte())
  end):gsub("\194([\128-\159])", function(control)
    return ("\\xC2\\x%02X"):format(control:byte())
  end))
end

--- Takes the library's own frames, with the C functions that they call, out of a message's tracebacks.
---@param message string
local function without_own_frames(message)
  local lines = {}
  for line in (message .. "\n"):gmatch("(.-)\n") do
    if OWN_FOLDERS[line:match("^\t.-savepoint/(%a+)/[%w_]+%.lua:%d+:")] then
      while lines[#lines]:find("^\t%[C%]") or lines[#lines]:find("^\t%(%.%.%.") do
        lines[#lines] = nil
      end
    else
      lines[#lines + 1] = line
    end
  end
  return table.concat(lines, "\n")
end

---@param path string?
---@param message string
local function present(path, message)
  message = message:find("\nstack traceback:\n", 1, true) and without_own_frames(message) or message
  return path and failure.label(path) .. ": " .. message or message
end

--- What `catch` returns, from what pcall did.
---@param path string?
---@param succeeded boolean
---@param result any
---@return any result
---@return string? message
---@return savepoint.Code? code
function failure.results(path, succeeded, result)
  if succeeded then
    return result
  end
  local message, code = failure.explain(result)
  if not message then
    error(result, 0)
  end
  local presented, full = pcall(present, path, message) -- memory may have run out, and the code must still arrive
  return nil, presented and full or message, code
end

--- Calls `work`, and returns its one result, or its failure with `path` before the message.
---@param path string?
---@param work function
---@return any result
---@return string? message
---@return savepoint.Code? code
function failure.catch(path, work, ...)
  return failure.results(path, pcall(work, ...))
end

--- Calls game code, and raises a `hook` failure that names it if it raises or yields.
---@param name string
---@param hook function
---@return any, any
function failure.call_hook(name, hook, ...)
  local succeeded, first, second = core.call(hook, ...)
  if not succeeded then
    failure.raise("hook", "%s raised: %s", name, first)
  end
  return first, second
end

--- Whether code from this source is the library's.
---@param source string
---@return any
function failure.is_own(source)
  local is_beside = source:sub(1, #OWN_FILES) == OWN_FILES and source:find("^[/\\.]", #OWN_FILES + 1)
  return source == "=[C]" or source == OWN_SOURCE or is_beside
end

--- Raises an error at the line of the game that called the library.
---@param pattern string
function failure.usage_error(pattern, ...)
  local level = 2
  while debug.getinfo(level + 1, "S") and failure.is_own(debug.getinfo(level, "S").source) do
    level = level + 1
  end
  error("savepoint: " .. pattern:format(...), level)
end

return failure
