-- The names of files that are set aside. csrc/store/aside.c spells them the same way.

local core = require("savepoint.core")

-- File systems take 255 bytes, and the ending needs some.
local LONGEST_STEM, SHORTENED = 230, 200

local aside = {}

--- What those names start with, given what the backups' names start with.
---@param stem string
---@return string
function aside.stem(stem)
  local folder, file = core.split(stem)
  if #file <= LONGEST_STEM then
    return stem
  end
  local start = file:sub(1, SHORTENED):gsub("[\192-\255][\128-\191]*$", "")
  return ("%s%s~%.0f"):format(folder, start, core.digest(file))
end

---@param stem string
---@param reason string
---@param number integer
---@return string
function aside.path(stem, reason, number)
  return ("%s.%s-%d"):format(aside.stem(stem), reason, number)
end

local function add_path(report, stem, verdict, number)
  report.set_aside = aside.path(stem, core.verdicts[verdict], number)
end

--- Completes a save's report from what the core says of the write. The save has landed, so this cannot fail.
---@param report savepoint.SaveReport
---@param target savepoint.Target?
---@param size integer
---@param verdict integer
---@param number integer
function aside.report(report, target, size, verdict, number)
  report.bytes = size
  if target and number > 0 then
    pcall(add_path, report, target.stem_path, verdict, number)
  end
end

return aside
