-- Why the core cannot save a value, and what would let it. Most often its class is nearly a registered one.

local classes = require("savepoint.value.classes")
local core = require("savepoint.core")
local tables = require("savepoint.base.tables")

--- What each registered class, and its instances' metatable, is registered as.
---@alias savepoint.Classes table<table, { sort: "kind"|"type", name: string }>

-- Where class libraries keep the way to a class's parent.
local PARENT_KEYS = { "__index", "super", "_base", "__includes" }
local MOST_ANCESTORS = 100
local LOVE_STATE = { "RandomGenerator", "Transform", "Quad", "World", "Body", "Shape", "Fixture", "Joint" }

local advice = {}

local function describe(registered)
  return registered.sort .. " " .. core.quote(registered.name)
end

--- The metatable as Lua source, for the game to copy.
---@param metatable table
---@param registered table
local function spell_metatable(metatable, registered)
  local entries = { "__index = " .. (registered.name:match("^[A-Za-z_][A-Za-z0-9_]*$") or "Class") }
  for _, key in ipairs(tables.sorted_keys(metatable)) do
    entries[#entries + 1] = key ~= "__index" and key .. " = ..." or nil
  end
  return "metatable = { " .. table.concat(entries, ", ") .. " }"
end

---@param value table
---@param known savepoint.Classes
local function find_ancestor(value, known)
  local found, is_found = {}, {}
  local function add(class)
    if type(class) == "table" and not is_found[class] and #found < MOST_ANCESTORS then
      found[#found + 1], is_found[class] = class, true
    end
  end
  add(debug.getmetatable(value))
  add(rawget(value, "class"))
  for _, class in ipairs(found) do
    if known[class] then
      return known[class]
    end
    add(debug.getmetatable(class))
    for _, key in ipairs(PARENT_KEYS) do
      add(rawget(class, key))
    end
  end
end

--- The key under which an instance holds its class, where that is a kind's and the metatable does not tell.
---@param value table
---@param known savepoint.Classes
local function find_class_key(value, known)
  for _, key in ipairs({ "class", "_class", "__class", "proto", "_proto", "__proto", "prototype" }) do
    local registered = known[rawget(value, key)]
    if registered and registered.sort == "kind" then
      return key, registered
    end
  end
end

--- What keeps a table from being of the registered class that it leads to; nil if it leads to none.
---@param value any
---@param known savepoint.Classes?
---@return string?
local function near_miss(value, known)
  local metatable = type(value) == "table" and debug.getmetatable(value)
  if not (metatable and known) then
    return nil
  end
  local indexed = known[rawget(metatable, "__index")]
  if indexed and classes.has_only_metamethods(metatable) then
    local pattern = "its metatable only leads to the class of %s: register that %s with %s"
    return pattern:format(describe(indexed), indexed.sort, spell_metatable(metatable, indexed))
  end
  local key, held = find_class_key(value, known)
  if key then
    local pattern = "its field %s holds the class of %s, but its metatable is one that classes share: "
      .. "give the class save_kind = %s, and the kind a new that makes an instance"
    return pattern:format(core.quote(key), describe(held), core.quote(held.name))
  end
  local ancestor = find_ancestor(value, known)
  local pattern = "its class is an unregistered subclass of %s: register it as a %s of its own"
  return ancestor and pattern:format(describe(ancestor), ancestor.sort)
end

local function is_love(value, type_name)
  local asked, is_one = pcall(function()
    return value:typeOf(type_name)
  end)
  return asked and is_one == true
end

local function for_userdata(value)
  if not (type(value) == "userdata" and core.class_name(value) and is_love(value, "Object")) then
    return "register a type with encode and decode for it, or register it as a constant"
  end
  if is_love(value, "Contact") then
    return "it lasts only until the next step of its World, so leave it out"
  end
  for _, type_name in ipairs(LOVE_STATE) do
    if is_love(value, type_name) then
      return 'call require("savepoint.love").register(world), or register it as a constant'
    end
  end
  return "LÖVE's images, fonts, sounds and other assets are constants: register it as a constant, "
    .. "or the table that holds it with constant_tree"
end

--- What follows "cannot save a table", or whatever the value is.
---@param value any
---@param known savepoint.Classes?
---@param for_table string
local function for_foreign(value, known, for_table)
  if type(value) == "function" or type(value) == "thread" then
    return ": leave it out, or register it as a constant"
  elseif type(value) ~= "table" then
    return ": " .. for_userdata(value)
  end
  return " with an unregistered metatable: " .. (near_miss(value, known) or for_table)
end

---@param value any
---@param known savepoint.Classes
---@return string
function advice.in_world(value, known)
  return for_foreign(value, known, "register its class as a kind or a type, or the table as a constant")
end

---@param value any
---@param known savepoint.Classes?
---@return string
function advice.in_value(value, known)
  local for_table = "register its class as a type, or the table as a constant; "
    .. "for a world's object, put its ID or a savepoint.ref here"
  return for_foreign(value, known, for_table)
end

--- For an object that has no kind; nil unless it nearly has one.
---@param value any
---@param known savepoint.Classes
---@return string?
function advice.for_kindless(value, known)
  local missed = near_miss(value, known)
  return missed and (core.class_name(value) and "it is " .. core.quote(value) .. ", and " or "") .. missed
end

--- For a root that is no object.
---@param value any
---@param known savepoint.Classes
---@return string
function advice.for_root(value, known)
  local metatable, usual = debug.getmetatable(value), "register its kind, or give it a get_save_data"
  local registered = known[metatable]
  if registered and registered.sort == "type" then
    return ("it is a value of %s: register its class as a kind instead"):format(describe(registered))
  elseif not metatable then
    return usual
  end
  local pattern = "it is %s, whose metatable is no kind's: %s. If its library gives every class that one metatable, "
    .. "give the class a save_kind, and the kind a new"
  return advice.for_kindless(value, known) or pattern:format(core.quote(value), usual)
end

core.built_in.advice = advice

return advice
