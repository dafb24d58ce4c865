-- All that the command prints goes through here.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local uuid = require("savepoint.base.uuid")

local LINES_AT_A_TIME = 256
local COLOURS = { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 }
-- Line separators, and the characters that turn the text after them round.
local STEERING = { "\226\128[\168-\174]", "\226\129[\166-\169]" }
local UNITS = { "KiB", "MiB", "GiB" }
-- It is random, so that no save holds it.
local EMPTY_LIST = uuid():gsub("-", "")

local output = {}

--- What is raised when nobody reads any more, where SIGPIPE is ignored.
output.CLOSED_PIPE = {}

local ON_TERMINAL = core.use_terminal()
local IS_COLOURED = ON_TERMINAL and (os.getenv("NO_COLOR") or "") == "" and os.getenv("TERM") ~= "dumb"

---@type string[]
local unwritten = {}

---@param colour "bold"|"dim"|"red"|"green"|"yellow"|"cyan"
---@param text string
---@return string
function output.paint(colour, text)
  return IS_COLOURED and text ~= "" and ("\27[%dm%s\27[0m"):format(COLOURS[colour], text) or text
end

--- Two or three bytes of UTF-8 as JSON would escape them.
---@param character string
local function escape(character)
  local code = character:byte() % 32
  for position = 2, #character do
    code = code * 64 + character:byte(position) % 64
  end
  return ("\\u%04x"):format(code)
end

---@param text string
---@return string
function output.without_steering(text)
  for _, pattern in ipairs(text:find("\226", 1, true) and STEERING or {}) do
    text = text:gsub(pattern, escape)
  end
  return text
end

function output.flush()
  if not core.print(table.concat(unwritten)) then
    error(output.CLOSED_PIPE, 0)
  end
  unwritten = {}
end

--- Text from a save must have been quoted, as notation does it.
---@param text string
function output.line(text)
  unwritten[#unwritten + 1] = output.without_steering(text) .. "\n"
  if ON_TERMINAL or #unwritten == LINES_AT_A_TIME then
    output.flush()
  end
end

--- Writes a line to standard error. A failure here has nowhere to be told.
---@param text string
function output.aside(text)
  pcall(core.print, text .. "\n", true)
end

--- An error as one line, with no traceback.
---@param message any
---@return string
function output.one_line(message)
  return failure.label((tostring(message):gsub("\nstack traceback:.*", ""):gsub("\n%s*", " ")))
end

---@param message any
function output.complain(message)
  pcall(output.flush) -- what came before comes first
  output.aside("savepoint: " .. output.without_steering(output.one_line(message)))
end

--- Returns the result of a library call, or raises its failure.
---@generic T
---@param result T?
---@param message string?
---@return T
function output.expect(result, message)
  if message then
    error(message, 0)
  end
  return result
end

--- For a finished list in a JSON report, so that an empty one is `[]` and not `{}`.
---@param items any[]
---@return any
function output.list(items)
  return items[1] ~= nil and items or EMPTY_LIST
end

--- Does that to the lists that a report has under these keys.
---@param report table
---@param ... string
function output.mark_lists(report, ...)
  for _, key in ipairs({ ... }) do
    report[key] = report[key] and output.list(report[key])
  end
end

---@param value any
---@param on_one_line boolean?
function output.json(value, on_one_line)
  local text = core.to_json(value, nil, limits.NONE, not on_one_line):gsub("\n$", "")
  -- JSON may hold these control characters raw, but a terminal should not get them.
  text = text:gsub("\127", "\\u007f"):gsub("\194[\128-\159]", escape)
  output.line((text:gsub('"' .. EMPTY_LIST .. '"', "[]")))
end

---@param count number
---@return string
function output.bytes(count)
  local unit = 0
  while count >= 1024 and unit < #UNITS do
    count, unit = count / 1024, unit + 1
  end
  return unit == 0 and ("%d B"):format(count) or ("%.1f %s"):format(count, UNITS[unit])
end

--- The offset is worked out here, since "%z" is the zone's name to some of Windows' C libraries.
---@param seconds integer
local function local_time(seconds)
  local here, utc = os.date("*t", seconds), os.date("!*t", seconds)
  local days = here.year == utc.year and here.yday - utc.yday or here.year - utc.year
  local minutes = (days * 24 + here.hour - utc.hour) * 60 + here.min - utc.min
  local sign, size = minutes < 0 and "-" or "+", math.abs(minutes)
  return ("%s %s%02d%02d"):format(os.date("%Y-%m-%d %H:%M:%S", seconds), sign, math.floor(size / 60), size % 60)
end

---@param seconds number
---@return string
function output.time(seconds)
  local is_date, date = pcall(local_time, math.floor(seconds))
  return is_date and date or tostring(seconds)
end

---@param text string
local function width(text)
  return #text:gsub("\27%[%d+m", ""):gsub("[\128-\191]", "")
end

--- Prints rows as aligned columns. A row's last cell does not widen its column.
---@param rows string[][]
---@param to_the_right table<integer, true>? by column
function output.columns(rows, to_the_right)
  local widths = {}
  for _, row in ipairs(rows) do
    for column = 1, #row - 1 do
      widths[column] = math.max(widths[column] or 0, width(row[column]))
    end
  end
  for _, row in ipairs(rows) do
    local cells = {}
    for column, cell in ipairs(row) do
      local padding = column < #row and (" "):rep(widths[column] - width(cell)) or ""
      cells[column] = to_the_right and to_the_right[column] and padding .. cell or cell .. padding
    end
    output.line((table.concat(cells, "  "):gsub("%f[ ] +$", "")))
  end
end

return output
