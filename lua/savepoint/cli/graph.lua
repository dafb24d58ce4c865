-- A snapshot's owners and links, worked out without the game, and what is wrong with them.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local notation = require("savepoint.snapshot.notation")
local refs = require("savepoint.value.refs")

---@class savepoint.Link
---@field id savepoint.Id
---@field to? savepoint.Node
---@field trait any The key of the save data that it is under.
---@field path string
---@field is_weak? boolean
---@field owns? boolean

---@class savepoint.Flaw
---@field text string
---@field is_warning? boolean A load may accept it.

--- An object or a resource.
---@class savepoint.Node
---@field name string As messages give it.
---@field record savepoint.Record
---@field parent? savepoint.Node
---@field children savepoint.Node[]
---@field links savepoint.Link[]
---@field flaws savepoint.Flaw[]
---@field is_duplicate? boolean
---@field shares? boolean It mentions a table whose links are listed elsewhere.

---@class savepoint.Graph
---@field objects savepoint.Node[] In the order of their IDs.
---@field resources savepoint.Node[]
---@field nodes savepoint.Node[] Both.
---@field is_unreadable boolean Some flaw is of a sort that savepoint.read refuses.

local TYPED = core.metatables.typed

---@param node savepoint.Node
---@param is_warning boolean?
---@param pattern string
local function add_flaw(node, is_warning, pattern, ...)
  table.insert(node.flaws, { text = pattern:format(...), is_warning = is_warning })
end

--- The entries that could hold a link, last first, each with its declaration.
---@param holder table
---@param declared any
---@param depth integer
---@param waiting table[]
local function push_entries(holder, declared, depth, waiting)
  local entries = {}
  for key, value in next, holder do
    if type(value) == "table" or type(key) == "table" then
      entries[#entries + 1] = { key = key, value = value, order = refs.ref_id(key) or key, depth = depth }
    end
  end
  entries = entries[2] and core.sorted(entries, "order") or entries
  for position = #entries, 1, -1 do
    local entry = entries[position]
    entry.declared = type(declared) == "table" and (declared.fields and declared.fields[entry.key] or declared.of)
    waiting[#waiting + 1] = entry
    waiting[#waiting + 1] = type(entry.key) == "table" and { key = entry.key, value = entry.key, depth = depth } or nil
  end
end

---@param node savepoint.Node
---@param fields table? its kind's declarations
---@param seen table<table, boolean>
local function find_links(node, fields, seen)
  local waiting, keys = {}, {}
  push_entries(node.record.data, { fields = fields }, 1, waiting)
  while waiting[1] do
    local entry = table.remove(waiting)
    local value, depth = entry.value, entry.depth
    keys[depth] = entry.key
    value = getmetatable(value) == TYPED and value.value or value
    if refs.ref_id(value) then
      local is_weak = type(entry.declared) == "table" and entry.declared.weak
      local path = notation.path(keys, 1, depth)
      table.insert(node.links, { id = refs.ref_id(value), trait = keys[1], path = path, is_weak = is_weak })
    elseif seen[value] then
      node.shares = true
    elseif type(value) == "table" and not notation.is_name(value) then
      seen[value] = true
      push_entries(value, entry.declared, depth + 1, waiting)
    end
  end
end

--- A save does not say which keys own. But a key does if some object of the kind holds a child under it alone.
---@param objects savepoint.Node[]
---@return table<string|false, table<any, true>> by kind
local function infer_owning_keys(objects)
  local owning = { [false] = { children = true } }
  for _, node in ipairs(objects) do
    local kind, only_trait = node.record.kind or false, {}
    owning[kind] = owning[kind] or {}
    for _, link in ipairs(kind and not node.shares and node.links or {}) do
      if link.to and link.to.parent == node then
        only_trait[link.to] = (only_trait[link.to] == nil or only_trait[link.to] == link.trait) and link.trait
      end
    end
    for _, trait in pairs(only_trait) do
      owning[kind][trait] = trait and true or nil
    end
  end
  return owning
end

--- Marks the links that own, and gives an object with no parent to one that holds it under an owning key.
---@param objects savepoint.Node[]
local function find_owners(objects)
  local owning = infer_owning_keys(objects)
  for _, node in ipairs(objects) do
    local keys = owning[node.record.kind or false]
    for _, link in ipairs(node.links) do
      local child = link.to
      if child and (keys[link.trait] or link.trait == "children" and not next(keys)) then
        local is_sure = keys[link.trait]
        child.parent = child.parent or is_sure and not child.record.parent and node or nil
        link.owns = child.parent == node
        if child.parent and not link.owns then
          local pattern = "%s: holds %s, which %s owns: an object cannot have two owners"
          add_flaw(node, not is_sure, pattern, link.path, child.name, child.parent.name)
        end
      end
    end
  end
end

--- Lists each object among its parent's children, in the order that the parent mentions them.
---@param objects savepoint.Node[]
---@param partial savepoint.Partial?
local function find_children(objects, partial)
  local placed = {}
  for _, node in ipairs(objects) do
    for _, link in ipairs(node.links) do
      if link.to and link.to.parent == node and not placed[link.to] then
        placed[link.to], node.children[#node.children + 1] = true, link.to
      end
    end
  end
  for _, node in ipairs(objects) do
    local parent = node.parent
    if parent and not placed[node] then
      table.insert(parent.children, node)
      if not (node.is_duplicate or parent.shares or partial and partial.traits) then
        add_flaw(node, false, "its parent, %s, does not mention it", parent.name)
      end
    elseif node.record.parent and not parent and not partial then
      add_flaw(node, false, "its parent, %s, is not in the save", core.quote(node.record.parent))
    end
  end
end

--- Cuts each ring of owners at one object, so that the parents form trees.
---@param objects savepoint.Node[]
---@return boolean has_ring
local function cut_rings(objects)
  local reached_from, has_ring = {}, false
  for _, start in ipairs(objects) do
    local node = start ---@type savepoint.Node?
    while node and not reached_from[node] do
      reached_from[node], node = start, node.parent
    end
    if node and reached_from[node] == start then
      add_flaw(node, false, "it owns itself, by way of %s", node.parent.name)
      node.parent, has_ring = nil, true
    end
  end
  return has_ring
end

---@param name string
---@param record savepoint.Record
---@return savepoint.Node
local function make_node(name, record)
  return { name = name, record = record, children = {}, links = {}, flaws = {} }
end

---@param snapshot savepoint.Snapshot
---@return savepoint.Graph
return function(snapshot)
  local objects, resources, nodes, by_id, seen = {}, {}, {}, {}, {}
  local is_unreadable = false
  for position, record in ipairs(snapshot.objects) do
    local node = make_node(notation.record(record), record)
    objects[position], nodes[position] = node, node
    if by_id[record.id] then
      add_flaw(node, false, "duplicate ID: it is also that of %s", by_id[record.id].name)
      node.is_duplicate, is_unreadable = true, true
    end
    by_id[record.id] = by_id[record.id] or node
  end
  for position, name in ipairs(arguments.sorted_keys(snapshot.resources or {})) do
    resources[position] = make_node("resource " .. core.quote(name), { id = name, data = snapshot.resources[name] })
    nodes[#nodes + 1] = resources[position]
  end
  for _, node in ipairs(nodes) do
    node.parent = by_id[node.record.parent]
    find_links(node, snapshot.schema and snapshot.schema[node.record.kind], seen)
    for _, link in ipairs(node.links) do
      link.to = by_id[link.id]
      if not (link.to or snapshot.partial) then
        add_flaw(node, link.is_weak, "%s: links to %s, which is not in the save", link.path, core.quote(link.id))
      end
    end
  end
  find_owners(objects)
  is_unreadable = cut_rings(objects) or is_unreadable
  find_children(objects, snapshot.partial)
  return { objects = objects, resources = resources, nodes = nodes, is_unreadable = is_unreadable }
end
