-- Any value as readable text: one line if it fits, and else a line for each entry.

local failure = require("savepoint.base.failure")
local notation = require("savepoint.inspect.notation")

local WIDTH = 100
local MOST_LINES = 1000
local MOST_DEPTH = 20
local MOST_STRING = 200

---@class savepoint.Showing
---@field lines string[]
---@field open savepoint.Writing
---@field is_spread table<table, true> Each table gets its lines only once.

--- Snapshots, reports and worlds print themselves. A game's own __tostring seldom says what a table holds.
local function prints_itself(value)
  local metatable = type(value) == "table" and debug.getmetatable(value)
  local method = metatable and rawget(metatable, "__tostring")
  local about = type(method) == "function" and method ~= notation.value and debug.getinfo(method, "S")
  return about and about.what ~= "C" and failure.is_own(about.source)
end

local add_value

--- Items of a list share lines, as long as they are short and hold nothing.
---@param showing savepoint.Showing
---@param entries table
---@param indent string
local function add_entries(showing, entries, indent)
  local lines, may_share = showing.lines, false
  local length, keys = notation.keys(entries, showing.open.known_keys)
  for position = 1, length + #keys do
    if #lines >= MOST_LINES then
      lines[#lines + 1] = ("%s... %d more"):format(indent, length + #keys - position + 1)
      return
    end
    local key = position <= length and position or keys[position - length]
    local label = position <= length and "" or notation.write.key(key, WIDTH / 2, showing.open) .. " = "
    local value = rawget(entries, key)
    add_value(showing, value, indent, label, ",")
    local is_item, last = position <= length and type(value) ~= "table", #lines
    if is_item and may_share and #lines[last - 1] + #lines[last] - #indent < WIDTH then
      lines[last - 1], lines[last] = lines[last - 1] .. " " .. lines[last]:sub(#indent + 1), nil
    end
    may_share = is_item
  end
end

---@param showing savepoint.Showing
---@param value any
---@param indent string
---@param label string
---@param ending string
function add_value(showing, value, indent, label, ending)
  local lines, open, room = showing.lines, showing.open, WIDTH - #indent - #label
  open.is_cut = false
  local text = notation.write.value(value, type(value) == "string" and MOST_STRING or room, open)
  local entries, before, after = notation.contents(value)
  if not entries or not open.is_cut and #text <= room or showing.is_spread[entries] or #indent >= 2 * MOST_DEPTH then
    lines[#lines + 1] = indent .. label .. text .. ending
    return
  end
  lines[#lines + 1] = indent .. label .. before .. "{"
  showing.is_spread[entries], open[entries] = true, true
  add_entries(showing, entries, indent .. "  ")
  open[entries] = nil
  lines[#lines + 1] = indent .. "}" .. after .. ending
end

--- Any value as readable text, in the notation that snapshots print in. It runs none of the game's metamethods.
---@param value any
---@return string
return function(value)
  if prints_itself(value) then
    return tostring(value)
  end
  local showing = { lines = {}, open = { known_keys = {} }, is_spread = {} }
  add_value(showing, value, "", "", "")
  return table.concat(showing.lines, "\n")
end
