-- The part of a save that `show` was asked for.

local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local tables = require("savepoint.base.tables")

---@class savepoint.Row
---@field node savepoint.Node
---@field depth integer 0 where its parent is not shown.
---@field is_last boolean Among its siblings.
---@field inside integer How many of its children are shown, or would be but for the depth.

--- The objects that the names pick. It raises for a name that picks none.
---@param objects savepoint.Node[]
---@param key "id"|"kind"
---@param names string[]
---@return table<savepoint.Node, true>
local function pick(objects, key, names)
  local wanted, picked, present = {}, {}, {}
  for _, name in ipairs(names) do
    wanted[name] = true
  end
  for _, node in ipairs(objects) do
    local value = node.record[key]
    if value then
      local name = type(value) == "string" and value or core.quote(value)
      picked[node], present[name] = wanted[name], true
    end
  end
  for _, name in ipairs(names) do
    if not present[name] then
      local kinds = key == "kind" and (" (there are: %s)"):format(notation.items(tables.sorted_keys(present), 400))
      error(("no object has the %s %s%s"):format(kinds and "kind" or "ID", core.quote(name), kinds or ""), 0)
    end
  end
  return picked
end

---@param picked table<savepoint.Node, true>
local function add_descendants(picked)
  local waiting = tables.sorted_keys(picked)
  while waiting[1] do
    for _, child in ipairs(table.remove(waiting).children) do
      waiting[#waiting + 1] = not picked[child] and child or nil
      picked[child] = true
    end
  end
end

--- The chosen objects, each followed by those that it owns.
---@param graph savepoint.Graph
---@param given { id: string[], kind: string[], depth: integer? }
---@return savepoint.Row[]
return function(graph, given)
  local by_id = given.id[1] and pick(graph.objects, "id", given.id)
  local by_kind = given.kind[1] and pick(graph.objects, "kind", given.kind)
  add_descendants(by_id or {})
  local function is_chosen(node)
    return node and (not by_id or by_id[node]) and (not by_kind or by_kind[node])
  end

  local rows, waiting = {}, {}
  for position = #graph.objects, 1, -1 do
    local node = graph.objects[position]
    waiting[#waiting + 1] = is_chosen(node) and not is_chosen(node.parent) and { node = node, depth = 0 } or nil
  end
  while waiting[1] do
    local row = table.remove(waiting)
    rows[#rows + 1], row.inside = row, 0
    for position = #row.node.children, 1, -1 do
      local child = row.node.children[position]
      if is_chosen(child) then
        local child_row = { node = child, depth = row.depth + 1, is_last = row.inside == 0 }
        waiting[#waiting + 1], row.inside = row.depth ~= given.depth and child_row or nil, row.inside + 1
      end
    end
  end
  return rows
end
