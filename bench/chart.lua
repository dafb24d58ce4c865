-- Draws the times of the first table of each benchmark as an SVG bar chart.

local WIDTH, LABELS, PLOT, ROW, TOP = 760, 230, 470, 22, 40
local LEAST = 0.5 -- where the bars start
local STYLE = "text{font:13px sans-serif;fill:#222}.title{font-weight:bold;font-size:15px}.note{fill:#555}"

local chart = {}

---@param outputs string[]
---@return { name: string, ratio: number }[]
local function find_rows(outputs)
  local rows = {}
  for _, output in ipairs(outputs) do
    local first_table = (output .. "\n"):match("\n|.-\n\n")
    for name, ratio in first_table:gmatch("\n| ([^*|][^|]*) |[^|]*|[^|]*| ([%d.]+) times faster") do
      rows[#rows + 1] = { name = name:gsub("`", ""), ratio = tonumber(ratio) }
    end
  end
  return rows
end

---@param path string
---@param outputs string[] what run.lua prints for each benchmark
function chart.write(path, outputs)
  local rows, longest, parts = find_rows(outputs), 1, {}
  for _, row in ipairs(rows) do
    longest = math.max(longest, row.ratio)
  end
  local function add(pattern, ...)
    parts[#parts + 1] = pattern:format(...)
  end
  local function x(ratio)
    return LABELS + PLOT * math.log(math.max(ratio / LEAST, 1)) / math.log(longest / LEAST)
  end
  local bottom = TOP + ROW * #rows
  add('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"><style>%s</style>', WIDTH, bottom + 28, STYLE)
  add('<rect width="100%%" height="100%%" fill="#fff"/>')
  add('<text class="title" x="12" y="22">How many times faster than lua-cjson (a logarithmic scale)</text>')
  for position, row in ipairs(rows) do
    local y = TOP + ROW * (position - 1)
    add('<text x="%d" y="%d" text-anchor="end">%s</text>', LABELS - 8, y + 14, row.name)
    add('<rect x="%d" y="%d" width="%.1f" height="16" fill="#3d7dbf"/>', LABELS, y + 2, x(row.ratio) - LABELS)
    add('<text x="%.1f" y="%d">%.1f</text>', x(row.ratio) + 6, y + 14, row.ratio)
  end
  add('<path d="M%.1f %dV%d" stroke="#777" stroke-dasharray="3"/>', x(1), TOP - 4, bottom + 4)
  add('<text class="note" x="%.1f" y="%d" text-anchor="middle">as fast</text></svg>\n', x(1), bottom + 18)
  local file = assert(io.open(path, "w"))
  assert(file:write(table.concat(parts, "\n")))
  assert(file:close())
end

return chart
