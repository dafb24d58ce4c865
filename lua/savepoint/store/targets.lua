-- What the core needs to know in order to keep the files that a write replaces.

local aside = require("savepoint.store.aside")
local core = require("savepoint.core")

-- Four saves may be pending, and each moves the backups along by a place or two.
local PLACES_AT_RISK = 10

--- The names in it are those of files beside the one that is written.
---@class savepoint.Target
---@field stem_path string
---@field stem string What the backups' names start with.
---@field aside_stem string
---@field backups integer
---@field version number The game's.
---@field findings table<integer, integer> The number of each file's verdict, by its digest.
---@field forced? boolean
---@field other_format? string
---@field other_is_older? boolean
---@field order? number For the stamp.
---@field max_bytes? integer The stamp must not take the save past this.

local targets = {}

---@param stem string
---@param place integer
---@return string
function targets.backup(stem, place)
  return stem .. core.backup_suffix .. place
end

--- It judges the given files, and the backups that the write may push out.
---@param stem string
---@param backups integer
---@param version number
---@param paths string[]
---@param judge fun(path: string): savepoint.Finding?
---@return savepoint.Target
function targets.new(stem, backups, version, paths, judge)
  -- In the direction that a pending save moves them, so that none is missed.
  for place = math.max(1, backups - PLACES_AT_RISK + 1), backups do
    paths[#paths + 1] = targets.backup(stem, place)
  end
  local findings = {}
  for _, path in ipairs(paths) do
    local found = judge(path)
    if found and found.digest then
      findings[found.digest] = core.verdicts[found.verdict]
    end
  end
  return {
    stem_path = stem,
    stem = select(2, core.split(stem)),
    aside_stem = select(2, core.split(aside.stem(stem))),
    backups = backups,
    version = version,
    findings = findings,
  }
end

return targets
