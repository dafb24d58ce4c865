-- The part of a save that `show` was asked for.

local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local tables = require("savepoint.base.tables")

---@class savepoint.Row
---@field node savepoint.Node
---@field depth integer 0 where its parent is not shown.
---@field is_last boolean Among its siblings.
---@field inside integer How many of its children are shown, or would be but for the depth.

local UUID = "^" .. ("%x"):rep(8) .. ("%-%x%x%x%x"):rep(4) .. ("%x"):rep(8) .. "$"
local ROOM = 400

--- An ID or a kind, as it is typed on the command line.
---@param value savepoint.Id
local function as_typed(value)
  return type(value) == "string" and value or core.quote(value)
end

--- The one UUID that starts with `name`, unless that is an ID itself. It raises if there are several.
---@param objects savepoint.Node[]
---@param name string
---@return string
local function complete_id(objects, name)
  local found, start = {}, name:lower()
  for _, node in ipairs(objects) do
    local id = as_typed(node.record.id)
    if id == name then
      return name
    elseif name ~= "" and id:find(UUID) and id:sub(1, #start):lower() == start then
      found[id] = true
    end
  end
  local ids = tables.sorted_keys(found)
  if ids[2] then
    error(("%d IDs start with %s: %s"):format(#ids, core.quote(name), notation.items(ids, ROOM)), 0)
  end
  return ids[1] or name
end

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
      local name = as_typed(value)
      picked[node], present[name] = wanted[name], true
    end
  end
  for _, name in ipairs(names) do
    if not present[name] then
      local kinds = key == "kind" and (" (there are: %s)"):format(notation.items(tables.sorted_keys(present), ROOM))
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
---@param objects savepoint.Node[]
---@param given { id: string[], kind: string[], depth: integer? }
---@return savepoint.Row[]
return function(objects, given)
  local ids = {}
  for position, name in ipairs(given.id) do
    ids[position] = complete_id(objects, name)
  end
  local by_id = ids[1] and pick(objects, "id", ids)
  local by_kind = given.kind[1] and pick(objects, "kind", given.kind)
  add_descendants(by_id or {})
  local function is_chosen(node)
    return node and (not by_id or by_id[node]) and (not by_kind or by_kind[node])
  end

  local rows, waiting = {}, {}
  for position = #objects, 1, -1 do
    local node = objects[position]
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
