-- Objects and resources as an indented tree.

local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local output = require("savepoint.cli.output")
local refs = require("savepoint.value.refs")

local paint = output.paint

local DEEPEST_INDENT = 24
local MOST_LINKS = 8
local SUMMARY_ROOM = 90
local FULL_ROOM = 2000

local tree = {}

--- True for a link or a list of links: the lines below the object show those.
local function is_only_links(value)
  if type(value) ~= "table" or getmetatable(value) then
    return refs.ref_id(value) ~= nil
  end
  for key, item in next, value do
    if type(key) ~= "number" or not refs.ref_id(item) then
      return false
    end
  end
  return next(value) ~= nil
end

---@param node savepoint.Node
local function summarise(node)
  local rest = {}
  for key, value in next, node.record.data do
    if node.shares or not is_only_links(value) then
      rest[key] = value
    end
  end
  return next(rest) ~= nil and "  " .. notation.items(rest, SUMMARY_ROOM) or ""
end

--- A line for each entry of a table.
---@param indent string
---@param data table
local function print_fields(indent, data)
  local length, keys = notation.keys(data)
  for position = 1, length + #keys do
    local key = position <= length and position or keys[position - length]
    output.line(("%s%s = %s"):format(indent, notation.path({ key }, 1, 1), notation.value(data[key], FULL_ROOM)))
  end
end

--- What a file holds that is no world.
---@param value any
function tree.print_value(value)
  if type(value) == "table" and not getmetatable(value) and next(value) ~= nil then
    print_fields("", value)
  else
    output.line(notation.value(value, FULL_ROOM))
  end
end

---@param indent string
---@param lines string[]
---@param is_full boolean
local function print_links(indent, lines, is_full)
  local count = is_full and #lines or math.min(#lines, MOST_LINKS)
  for position = 1, count do
    output.line(indent .. paint("cyan", lines[position]))
  end
  if count < #lines then
    output.line(indent .. paint("dim", ("... %s"):format(notation.count(#lines - count, "more link"))))
  end
end

--- A name needs its stash only where that is not the one at hand.
---@param viewer savepoint.Node
---@param node savepoint.Node
local function name_from(viewer, node)
  return node.record.stash == viewer.record.stash and node.name or node.full_name
end

---@class savepoint.TreeOptions
---@field full boolean
---@field depth? integer
---@field is_partial boolean
---@field links_to table<savepoint.Node, string[]>

---@param node savepoint.Node
---@param lead string what stands before its name
---@param note string what stands after it
---@param indent string
---@param options savepoint.TreeOptions
local function print_node(node, lead, note, indent, options)
  output.line(lead .. paint("bold", node.name) .. paint("dim", note) .. (options.full and "" or summarise(node)))
  if options.full then
    print_fields(indent, node.record.data)
  end
  local lines = {}
  for _, link in ipairs(node.links) do
    if not link.owns and (link.to or options.is_partial) then
      local target = link.to and name_from(node, link.to) or core.quote(link.id)
      lines[#lines + 1] = ("%s -> %s%s"):format(link.path, target, link.is_weak and " (weak)" or "")
    end
  end
  print_links(indent, lines, options.full)
  print_links(indent, options.links_to[node] or {}, options.full)
  for _, flaw in ipairs(node.flaws) do
    output.line(indent .. paint(flaw.is_warning and "yellow" or "red", "! " .. flaw.text))
  end
end

--- The links that come into the rows from whatever is not shown with them.
---@param graph savepoint.Graph
---@param rows savepoint.Row[]
---@return table<savepoint.Node, string[]>
function tree.links_into(graph, rows)
  local lines = {}
  for _, row in ipairs(rows) do
    lines[row.node] = {}
  end
  for _, node in ipairs(graph.nodes) do
    for _, link in ipairs(not lines[node] and node.links or {}) do
      local is_shown_above = link.to and node.is_stash and node.record.stash == link.to.record.stash
      if lines[link.to] and not (link.owns or is_shown_above) then
        table.insert(lines[link.to], ("<- %s %s"):format(name_from(link.to, node), link.path))
      end
    end
  end
  return lines
end

--- A stash's objects stand behind a bar, under its name.
---@param section savepoint.Section
---@param options savepoint.TreeOptions
function tree.print(section, options)
  local stems = { [0] = section.stash and "┆ " or "" }
  if section.stash then
    print_node(section.stash, "", "", paint("dim", stems[0] .. " "), options)
  end
  for _, row in ipairs(section.rows) do
    local node, depth, lead, note = row.node, row.depth, stems[0], ""
    if depth > DEEPEST_INDENT then
      stems[depth] = stems[DEEPEST_INDENT]
      lead = ("%s(depth %d) "):format(stems[depth], depth)
    elseif depth > 0 then
      stems[depth] = stems[depth - 1] .. (row.is_last and "   " or "│  ")
      lead = stems[depth - 1] .. (row.is_last and "└─ " or "├─ ")
    elseif node.parent then
      note = " in " .. node.parent.name
    elseif node.record.included then
      note = " (included)"
    end
    local is_cut = depth == options.depth and row.inside > 0
    note = is_cut and ("%s (holds %d)"):format(note, row.inside) or note
    local indent = stems[depth] .. (row.inside > 0 and not is_cut and "│  " or "   ")
    print_node(node, paint("dim", lead), note, paint("dim", indent), options)
  end
  for _, node in ipairs(section.resources) do
    print_node(node, "", "", "   ", options)
  end
end

return tree
