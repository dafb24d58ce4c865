-- A save as a Graphviz graph. Nodes are named by number, so a save's text stands only in labels.

local core = require("savepoint.core")
local output = require("savepoint.cli.output")

-- Graphviz cannot read a quoted string of more than 16,384 bytes.
local LONGEST_LABEL = 2000

--- In a label, a backslash starts an escape and an ampersand an entity. XML, and so SVG, lacks U+FFFE and U+FFFF.
---@param text string
local function label(text)
  text = #text > LONGEST_LABEL and text:sub(1, LONGEST_LABEL):gsub("[\194-\244][\128-\191]*$", "") .. "..." or text
  text = output.without_steering(text):gsub("\239\191[\190\191]", "\239\191\189")
  return 'label="' .. text:gsub('[\\"]', "\\%0"):gsub("&", "&amp;") .. '"'
end

---@param sections savepoint.Section[]
---@param is_partial boolean
return function(sections, is_partial)
  local shown, numbers, count = {}, {}, 0
  local function add_node(key, text, style)
    count = count + 1
    numbers[key] = count
    output.line(("  n%d [%s%s];"):format(count, label(text), style))
  end
  local function add_shown(node, style)
    shown[#shown + 1] = node
    add_node(node, node.name, style .. (node.flaws[1] and ", color=red" or ""))
  end
  local function add_section(section)
    for _, row in ipairs(section.rows) do
      add_shown(row.node, row.node.record.included and ", style=rounded" or "")
      if row.depth > 0 then
        output.line(("  n%d -> n%d;"):format(numbers[row.node.parent], count))
      end
    end
    for _, node in ipairs(section.resources) do
      add_shown(node, ", shape=note")
    end
  end

  output.line("digraph save {")
  output.line('  rankdir=LR; node [shape=box, fontname="sans-serif"]; edge [fontname="sans-serif", fontsize=10];')
  for position, section in ipairs(sections) do
    if section.stash then
      output.line(("  subgraph cluster_%d { style=filled; color=gray92;"):format(position))
      add_shown(section.stash, ", shape=folder")
    end
    add_section(section)
    if section.stash then
      output.line("  }")
    end
  end
  for _, node in ipairs(shown) do
    for _, link in ipairs(node.links) do
      local target = link.to or link.id
      if not link.owns then
        if not numbers[target] then
          local colour = (link.to or is_partial) and "gray40" or "red"
          local name = link.to and link.to.full_name or core.quote(link.id) .. " (not in the save)"
          add_node(target, name, (", style=dashed, color=%s, fontcolor=%s"):format(colour, colour))
        end
        local pattern = "  n%d -> n%d [%s, style=dashed, color=blue, fontcolor=blue];"
        output.line(pattern:format(numbers[node], numbers[target], label(link.path)))
      end
    end
  end
  output.line("}")
end
