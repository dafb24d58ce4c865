-- A snapshot's owners and links, worked out without the game, and what is wrong with them.

local core = require("savepoint.core")
local find_links = require("savepoint.cli.links")
local notation = require("savepoint.inspect.notation")
local stash_list = require("savepoint.inspect.stash_list")
local tables = require("savepoint.base.tables")

---@class savepoint.Flaw
---@field text string
---@field is_warning? boolean A load may accept it.

--- An object, a resource, or a stash, whose data is its `with`.
---@class savepoint.Node
---@field name string As messages give it.
---@field full_name string With the stash that it is in.
---@field record savepoint.Record
---@field parent? savepoint.Node Never one in another stash, or on the other side of one.
---@field children savepoint.Node[]
---@field links savepoint.Link[]
---@field flaws savepoint.Flaw[]
---@field is_stash? boolean
---@field is_duplicate? boolean
---@field shares? boolean It mentions a table whose links are listed elsewhere.

---@class savepoint.Graph
---@field objects savepoint.Node[] In the order of their IDs.
---@field resources savepoint.Node[]
---@field stashes savepoint.Node[] In the order of their names.
---@field nodes savepoint.Node[] All three.
---@field is_unreadable boolean Some flaw is of a sort that savepoint.read refuses.

-- No kind has a blank name.
local NO_KIND = ""
local TWO_OWNERS = "%s: holds %s, which %s owns: an object cannot have two owners"

---@param node savepoint.Node
---@param is_warning boolean?
---@param pattern string
local function add_flaw(node, is_warning, pattern, ...)
  table.insert(node.flaws, { text = pattern:format(...), is_warning = is_warning })
end

--- A save does not say which keys own. But a key does if some object of the kind holds a child under it alone.
---@param objects savepoint.Node[]
---@param lacks_keys any true where the keys that own may have been left out
---@return table<string, table<any, true>> by kind
local function infer_owning_keys(objects, lacks_keys)
  local owning = { [NO_KIND] = { children = true } }
  for _, node in ipairs(objects) do
    local kind, only_trait = node.record.kind or NO_KIND, {}
    local keys = owning[kind] or {}
    owning[kind] = keys
    for _, link in ipairs(kind ~= NO_KIND and not (node.shares or lacks_keys) and node.links or {}) do
      if link.to and link.to.parent == node then
        only_trait[link.to] = (only_trait[link.to] == nil or only_trait[link.to] == link.trait) and link.trait
      end
    end
    for _, trait in pairs(only_trait) do
      keys[trait] = trait and true or nil
    end
  end
  return owning
end

--- Whether both are live, or in one stash.
---@param a savepoint.Node
---@param b savepoint.Node?
local function are_together(a, b)
  return b and a.record.stash == b.record.stash
end

--- Marks the links that own, and gives an object with no parent to one that holds it under an owning key.
---@param objects savepoint.Node[]
---@param owning table<string, table<any, true>>
local function find_owners(objects, owning)
  for _, node in ipairs(objects) do
    local keys = owning[node.record.kind or NO_KIND]
    for _, link in ipairs(node.links) do
      local child = are_together(node, link.to) and link.to
      if child and keys[link.trait] then
        if not (child.parent or child.record.parent) then
          child.parent = node
        end
        link.owns = child.parent == node
        if child.parent and not link.owns then
          add_flaw(node, false, TWO_OWNERS, link.path, child.name, child.parent.name)
        end
      elseif child and link.trait == "children" and not next(keys) then
        link.owns = child.parent == node -- a guess will do for drawing the tree, but never for a flaw
      end
    end
  end
end

--- An owner keeps its hold on a child while a stash parts them. A load refuses a second such owner only if both are
--- live; otherwise one of them loses the child at an unstash.
---@param objects savepoint.Node[]
---@param owning table<string, table<any, true>>
local function find_rival_owners(objects, owning)
  local live_owners = {}
  for _, node in ipairs(objects) do
    local keys, is_live = owning[node.record.kind or NO_KIND], not node.record.stash
    for _, link in ipairs(node.links) do
      local child = keys[link.trait] and not are_together(node, link.to) and link.to
      local owner = child and (live_owners[child] or child.parent)
      if child and owner and owner ~= node then
        add_flaw(node, not (is_live and live_owners[child]), TWO_OWNERS, link.path, child.full_name, owner.name)
      elseif child and is_live then
        live_owners[child] = node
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

--- The game goes on while a stash waits, so it is usual for a link out of one to lose its target.
---@param node savepoint.Node
---@param link savepoint.Link
local function add_dangling(node, link)
  local text = ("%s: links to %s, which is not in the save"):format(link.path, core.quote(link.id))
  if node.record.stash and link.is_required then
    add_flaw(node, false, "%s, and the field cannot be empty, so the stash will not load", text)
  else
    add_flaw(node, link.is_weak or node.record.stash ~= nil, "%s", text)
  end
end

--- Gives each node the parent that its record names, and its links.
---@param nodes savepoint.Node[]
---@param by_id table<savepoint.Id, savepoint.Node>
---@param snapshot savepoint.Snapshot
local function connect(nodes, by_id, snapshot)
  local seen = {}
  for _, node in ipairs(nodes) do
    local parent = by_id[node.record.parent]
    node.parent = are_together(node, parent) and parent or nil
    if node.record.parent and not (parent or snapshot.partial or node.record.stash) then
      add_flaw(node, false, "its parent, %s, is not in the save", core.quote(node.record.parent))
    end
    node.links, node.shares = find_links(node.record.data, snapshot.schema and snapshot.schema[node.record.kind], seen)
    for _, link in ipairs(node.links) do
      link.to = by_id[link.id]
      if not (link.to or snapshot.partial) then
        add_dangling(node, link)
      end
    end
  end
end

---@param name string
---@param record savepoint.Record
---@return savepoint.Node
local function make_node(name, record)
  return { name = name, full_name = name, record = record, children = {}, links = {}, flaws = {} }
end

---@param snapshot savepoint.Snapshot
---@return savepoint.Graph
return function(snapshot)
  local objects, resources, stashes, nodes, by_id = {}, {}, {}, {}, {}
  local is_unreadable = false
  for position, record in ipairs(snapshot.objects) do
    local node = make_node(notation.record(record), record)
    objects[position], nodes[position] = node, node
    node.full_name = node.name .. notation.in_stash(record)
    if by_id[record.id] then
      add_flaw(node, false, "duplicate ID: it is also that of %s", by_id[record.id].full_name)
      node.is_duplicate, is_unreadable = true, true
    end
    by_id[record.id] = by_id[record.id] or node
  end
  for position, name in ipairs(tables.sorted_keys(snapshot.resources or {})) do
    resources[position] = make_node("resource " .. core.quote(name), { id = name, data = snapshot.resources[name] })
    nodes[#nodes + 1] = resources[position]
  end
  for position, stash in ipairs(stash_list(snapshot)) do
    local record = { id = stash.name, stash = stash.name, data = { with = stash.with } }
    stashes[position] = make_node("stash " .. core.quote(stash.name), record)
    nodes[#nodes + 1], stashes[position].is_stash = stashes[position], true
  end
  connect(nodes, by_id, snapshot)
  local owning = infer_owning_keys(objects, snapshot.partial and snapshot.partial.traits)
  find_owners(objects, owning)
  find_rival_owners(objects, owning)
  is_unreadable = cut_rings(objects) or is_unreadable
  find_children(objects, snapshot.partial)
  return { objects = objects, resources = resources, stashes = stashes, nodes = nodes, is_unreadable = is_unreadable }
end
