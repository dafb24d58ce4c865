-- Names all that a table holds as constants, by path: "assets.images.hero", "assets.frames[3]".

local arguments = require("savepoint.base.arguments")
local binds = require("savepoint.value.binds")
local core = require("savepoint.core")
local earlier_names = require("savepoint.value.earlier_names")
local failure = require("savepoint.base.failure")
local refs = require("savepoint.value.refs")
local registry = require("savepoint.value.registry")
local tables = require("savepoint.base.tables")

---@class savepoint.TreeOptions
---@field skip? savepoint.Skip The keys to leave out, at any depth.
---@field tables? boolean False names only functions and userdata, for assets that lie among the game's state.

--- A value as it was when its tree was named. There can be far more paths than values, so a load follows the steps.
---@class savepoint.TreeNode
---@field value? any Nil unless it is a constant.
---@field path string The shortest.
---@field depth integer
---@field steps? table<string, savepoint.TreeNode> By ".hero" and "[3]".

---@class savepoint.Registry
---@field trees? table<string, savepoint.TreeNode[]> The nodes of each, nearest first.

local RULES = { skip = arguments.skip, tables = arguments.boolean }
local CAN_BE_NAMED = { table = true, ["function"] = true, userdata = true, cdata = true }
local NOTHING = {}

local trees = {}

local function escape(character)
  return ("\\%03d"):format(character:byte())
end

--- Nil for a key that has no spelling, such as a table. Every Lua and every locale spells a key alike.
---@param key any
---@return string?
local function spell_step(key)
  if type(key) == "string" and key:find("^[A-Za-z_][A-Za-z0-9_]*$") then
    return "." .. key
  elseif type(key) == "string" then
    return '["' .. key:gsub('["\\]', escape):gsub("[^ -~\128-\255]", escape) .. '"]'
  elseif type(key) == "number" or type(key) == "boolean" then
    return "[" .. core.quote(key) .. "]"
  end
end

---@param root savepoint.TreeNode
---@param path string
---@return any
local function follow(root, path)
  local node, at = path:sub(1, #root.path) == root.path and root or nil, #root.path + 1
  while node and at <= #path do
    local step = path:match("^%.[A-Za-z0-9_]+", at) or path:match('^%["[^"]*"%]', at) or path:match("^%[.-%]", at)
    node, at = (node.steps or NOTHING)[step], at + #(step or "")
  end
  return node and node.value
end

--- Lets a load find a constant by any of its paths.
---@param names savepoint.Registry
local function start_trees(names)
  names.trees = {}
  earlier_names.fall_back_on(names.constants, function(path)
    for _, name in ipairs(tables.sorted_keys(names.trees)) do
      local value = follow(names.trees[name][1], path)
      if value then
        return value
      end
    end
  end)
end

---@param first string
---@param second string
local function least(first, second)
  return core.sorted({ first, second })[1] -- by bytes, in any locale
end

---@param name string
---@param root table
---@param admits fun(key: any, value: any): any
---@return savepoint.TreeNode[]
local function explore(name, root, admits)
  local nodes = { { value = root, path = name, depth = 0, steps = {} } }
  local node_of = { [root] = nodes[1] }
  for _, holder in ipairs(nodes) do
    for key, value in next, holder.steps and holder.value or NOTHING do
      local step = CAN_BE_NAMED[type(value)] and spell_step(key)
      if step and admits(key, value) then
        local node, path = node_of[value], holder.path .. step
        if not node then
          local enters = type(value) == "table" and not rawequal(value, _G) and not rawequal(value, package)
          node = { value = value, path = path, depth = holder.depth + 1, steps = enters and {} or nil }
          node_of[value], nodes[#nodes + 1] = node, node
        elseif node.depth == holder.depth + 1 then
          node.path = least(node.path, path)
        end
        holder.steps[step] = node
      end
    end
  end
  return nodes
end

--- Whether the node's value should be saved under its path. A name that `constant` gave it stays.
---@param names savepoint.Registry
---@param node savepoint.TreeNode
local function is_best_name(names, node)
  local present = registry.name_of_constant(names, node.value)
  local depth = names.path_depths[present]
  return not present or depth and (node.depth < depth or node.depth == depth and least(node.path, present) ~= present)
end

---@param names savepoint.Registry
---@param name string
---@param nodes savepoint.TreeNode[]
local function enter(names, name, nodes)
  -- An earlier path keeps its value, which the game may still hold, unless it leads to another now.
  for _, earlier in ipairs(names.trees[name] or NOTHING) do
    if names.path_depths[earlier.path] then
      local value = follow(nodes[1], earlier.path)
      names.constants[earlier.path] = value or rawget(names.constants, earlier.path)
      names.path_depths[earlier.path] = value and earlier.depth or math.huge
    end
  end
  names.trees[name] = nodes
  for _, node in ipairs(nodes) do
    if node.value then
      names.constants[node.path], names.path_depths[node.path] = node.value, node.depth
    end
  end
  for _, node in ipairs(nodes) do
    if node.value and is_best_name(names, node) then
      registry.save_as_constant(names, node.value, node.path)
    end
  end
end

---@param names savepoint.Registry
---@param name string
---@param root table
---@param options savepoint.TreeOptions?
---@param is_object fun(value: any): boolean
function trees.add(names, name, root, options, is_object)
  arguments.check("constant_tree", "the name", name, arguments.name)
  local call = "constant_tree " .. core.quote(name)
  arguments.check(call, "its value", root, arguments.table)
  options = arguments.options(call, options, RULES)
  local names_tables, skip = options.tables ~= false, options.skip
  local picks = arguments.callable.accepts(skip) and skip --[[@as function]]
  local is_skipped = tables.set_of(not picks and skip --[[@as any[] ]] or NOTHING)
  local function is_state(value)
    return registry.is_resource(names, value) or refs.ref_id(value) or type(value) ~= "function" and is_object(value)
  end
  if names_tables and is_state(root) then
    failure.usage_error("%s: an object or a resource cannot be a constant: give tables = false", call)
  end
  local nodes = explore(name, root, function(key, value)
    return not (is_skipped[key] or picks and picks(key, value) or is_state(value))
  end)
  for _, node in ipairs(names_tables and NOTHING or nodes) do
    -- Among the game's state, a bind or a physics body is state too.
    if type(node.value) == "table" or binds.data(node.value) or registry.type_of(names, node.value) then
      node.value = nil
    end
  end
  if not names.trees then
    start_trees(names)
  end
  enter(names, name, nodes)
end

return trees
