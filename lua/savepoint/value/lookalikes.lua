-- Many classes give each instance a metatable of its own: setmetatable({}, { __index = Camera }). A registered
-- metatable that holds only metamethods stands for every unregistered one with the same contents.

local classes = require("savepoint.value.classes")

---@class savepoint.Registry
---@field models? table<any, table[]> The metatables that stand for others, by their __index, latest first.

local NONE = {}

local lookalikes = {}

local function holds_all_of(first, second)
  for key, value in next, second do
    if not rawequal(rawget(first, key), value) then
      return false
    end
  end
  return true
end

---@param metatable table
local function index_of(metatable)
  return rawget(metatable, "__index") or false
end

---@param names savepoint.Registry
---@param metatable any
---@return table?
local function find_model(names, metatable)
  local is_unregistered = type(metatable) == "table" and not names.classes[metatable]
  for _, model in ipairs(is_unregistered and names.models[index_of(metatable)] or NONE) do
    if holds_all_of(metatable, model) and holds_all_of(model, metatable) then
      return model
    end
  end
  return nil
end

--- Makes a map by metatable answer for the lookalikes of this one too, if it can have any.
---@param names savepoint.Registry
---@param by_metatable table<table, any>
---@param model table
function lookalikes.add(names, by_metatable, model)
  if not classes.has_only_metamethods(model) then
    return
  end
  names.models = names.models or {}
  local models = names.models[index_of(model)] or {}
  names.models[index_of(model)] = models
  table.insert(models, 1, model)
  setmetatable(by_metatable, {
    __mode = rawget(getmetatable(by_metatable) or {}, "__mode"),
    __index = function(_, metatable)
      return rawget(by_metatable, find_model(names, metatable))
    end,
  })
end

return lookalikes
