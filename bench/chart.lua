-- Draws the rows that have a speed target as an SVG bar chart.

local WIDTH, LABELS, PLOT, ROW, TOP = 760, 230, 470, 22, 58
local STYLE = "text{font:13px sans-serif;fill:#222}.title{font-weight:bold;font-size:15px}.note{fill:#555}"

local chart = {}

---@param path string
---@param tables string as run.lua prints them
function chart.write(path, tables)
  local rows, longest, parts = {}, 1, {}
  for name, ratio, target in tables:gmatch("\n| ([^|]*) |[^|]*|[^|]*| ([%d.]+) times faster | at least ([%d.]+)") do
    rows[#rows + 1] = { name = name, ratio = tonumber(ratio), at_least = tonumber(target) }
    longest = math.max(longest, tonumber(ratio), tonumber(target))
  end
  local function add(pattern, ...)
    parts[#parts + 1] = pattern:format(...)
  end
  local function x(ratio)
    return LABELS + PLOT * ratio / longest
  end
  local bottom = TOP + ROW * #rows
  add('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"><style>%s</style>', WIDTH, bottom + 28, STYLE)
  add('<rect width="100%%" height="100%%" fill="#fff"/>')
  add('<text class="title" x="12" y="22">How many times faster than lua-cjson</text>')
  add('<text class="note" x="12" y="42">A black mark is the target. An orange bar misses it.</text>')
  for position, row in ipairs(rows) do
    local y, colour = TOP + ROW * (position - 1), row.ratio >= row.at_least and "#3d7dbf" or "#e08a2e"
    add('<text x="%d" y="%d" text-anchor="end">%s</text>', LABELS - 8, y + 14, row.name)
    add('<rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/>', LABELS, y + 2, x(row.ratio) - LABELS, colour)
    add('<rect x="%.1f" y="%d" width="2" height="20" fill="#000"/>', x(row.at_least) - 1, y)
    add('<text x="%.1f" y="%d">%.1f</text>', x(math.max(row.ratio, row.at_least)) + 6, y + 14, row.ratio)
  end
  add('<path d="M%.1f %dV%d" stroke="#777" stroke-dasharray="3"/>', x(1), TOP - 4, bottom + 4)
  add('<text class="note" x="%.1f" y="%d" text-anchor="middle">as fast</text></svg>\n', x(1), bottom + 18)
  local file = assert(io.open(path, "w"))
  assert(file:write(table.concat(parts, "\n")))
  assert(file:close())
end

return chart
