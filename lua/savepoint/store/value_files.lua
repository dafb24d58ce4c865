-- A plain value's file, and its backups.

local codec = require("savepoint.image.codec")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local targets = require("savepoint.store.targets")
local verdicts = require("savepoint.store.verdicts")

-- `write` knows no version of the game, so no snapshot is too new for it.
local ANY_VERSION = 2 ^ 53

local value_files = {}

---@param path string
---@return savepoint.Finding?
local function judge(path)
  local found = verdicts.of_file(path)
  if found then
    -- A table with a key "savepoint" may be a later world to a slot, but `read` gives it as it is.
    local is_value = found.is_plain or found.may_be_legacy and found.verdict == "newer"
    found.verdict = is_value and "sound" or found.is_broken_json and "damaged" or found.verdict
  end
  return found
end

---@param path string
---@param backups integer? with nil, whatever is there is replaced
---@return true
function value_files.write(path, backups, ...)
  local draft = codec.draft(...)
  if backups then
    core.await_saves(path)
  end
  core.write_file(path, draft, backups and targets.new(path, backups, ANY_VERSION, { path }, judge))
  return true
end

local function decode_file(path, names, bounds)
  return codec.decode(core.read_file(path, bounds.bytes), names, bounds)
end

--- It returns its failures, each with the path of its own file.
---@param path string
---@param backups integer?
---@param names savepoint.Registry?
---@param bounds savepoint.Limits
---@return any value
---@return string? message
---@return savepoint.Code? code
---@return string? recovered_from
function value_files.read(path, backups, names, bounds)
  local value, message, code = failure.catch(path, decode_file, path, names, bounds)
  if not code then
    return value
  end
  for place = 1, verdicts.LOST[code] and backups or 0 do
    local backup = targets.backup(path, place)
    local earlier, problem, problem_code = failure.catch(backup, decode_file, backup, names, bounds)
    if not problem_code then
      return earlier, nil, nil, backup
    elseif not verdicts.LOST[problem_code] then
      return nil, problem, problem_code
    end
  end
  return nil, message, code
end

return value_files
