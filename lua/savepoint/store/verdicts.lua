-- What a file is, to a call that might replace or remove it. csrc/store/verdict.h explains the verdicts.

local codec = require("savepoint.image.codec")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local headers = require("savepoint.image.headers")
local limits = require("savepoint.base.limits")
local snapshots = require("savepoint.image.snapshots")

---@alias savepoint.FileVerdict "sound"|"newer"|"unreadable"|"damaged"|"foreign"|"legacy"

---@class savepoint.Finding
---@field verdict savepoint.FileVerdict
---@field digest? integer What the core knows the file by. The core can judge one that has none by itself.
---@field version? integer The game's, of a saved world.
---@field is_plain? boolean It holds a plain value.
---@field is_broken_json? boolean
---@field may_be_legacy? boolean Nothing shows that savepoint wrote it as a world.

local MAGIC = "\137SAV"
local BY_CODE = { corrupt = "damaged", too_new = "newer" }

local verdicts = {}

--- The failures of a read that a backup can make up for.
verdicts.LOST = { corrupt = true, not_found = true }

--- As `failure.catch`, for the result and the code. A lack of memory says nothing about a file, so that is raised.
---@param work function
---@return any result
---@return savepoint.Code? code
function verdicts.try(work, ...)
  local result, message, code = failure.catch(nil, work, ...)
  if code == "limit" and message == "not enough memory" then
    failure.raise(code, "%s", message)
  end
  return result, code
end

local try = verdicts.try

---@param bytes string
---@return boolean
function verdicts.is_binary(bytes)
  return bytes:sub(1, #MAGIC) == MAGIC
end

---@param header savepoint.Header?
---@param code savepoint.Code?
---@return savepoint.Finding
local function of_world(header, code)
  return { verdict = code and (BY_CODE[code] or "unreadable") or "sound", version = header and header.version }
end

---@param head string
---@return savepoint.Finding
local function of_binary(head)
  if core.header(head, limits.NONE.bytes) then
    return of_world(try(headers.read, head, limits.NONE))
  end
  return { verdict = "foreign", is_plain = true, may_be_legacy = true }
end

--- When in doubt it is another program's, since those are kept for good.
---@param text string
---@param is_stamped boolean
---@param code savepoint.Code
---@return savepoint.Finding
local function of_unparsed(text, is_stamped, code)
  if is_stamped or text:find('"savepoint"%s*:%s*%d') or not text:find("[^%c ]") then
    return of_world(nil, code)
  end
  return { verdict = "foreign", may_be_legacy = true, is_broken_json = text:find('"%s*:') ~= nil }
end

---@param text string
---@param is_stamped boolean
---@return savepoint.Finding
local function of_text(text, is_stamped)
  local value, code = try(core.decode, text, nil, limits.NONE)
  if code then
    return of_unparsed(text, is_stamped, code)
  end
  local header
  if type(value) == "table" then
    header, code = try(snapshots.header, value, limits.NONE)
  end
  if snapshots.is_snapshot(value) then
    return of_world(header, code or select(2, try(codec.interpret, text, nil, limits.NONE, value, "json")))
  elseif is_stamped or code == "too_new" then
    return { verdict = BY_CODE[code] or "unreadable", may_be_legacy = not is_stamped }
  end
  return { verdict = "foreign", is_plain = true, may_be_legacy = true }
end

--- JSON that is as a save wrote it never comes onto Lua's heap.
---@param path string
---@return savepoint.Finding
local function examine(path)
  local bytes = core.read_file(path, limits.NONE.bytes, "start", true)
  local order, version, digest = core.read_stamp(bytes, path)
  if not (digest or verdicts.is_binary(bytes)) then
    bytes = core.read_file(path, limits.NONE.bytes, "head", true)
    order, version, digest = core.read_stamp(bytes)
  end
  local found = digest and { verdict = "sound", version = version }
    or verdicts.is_binary(bytes) and of_binary(bytes)
    or of_text(bytes, order ~= nil)
  found.digest = digest or core.digest(bytes)
  return found
end

--- Nil if there is no such file. It waits for no save, and does not look at a binary body.
---@param path string
---@param version number? the game's
---@return savepoint.Finding?
function verdicts.of_file(path, version)
  local sort = core.file_info(path)
  if sort ~= "file" and sort ~= "unknown" then
    return nil
  end
  local found, code = try(examine, path)
  if not found then
    return code ~= "not_found" and of_world(nil, code) or nil
  end
  if version and found.version and found.version > version then
    found.verdict = "newer"
  end
  return found
end

return verdicts
