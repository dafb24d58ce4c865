-- Lets a table of types, constants or resources answer to names that are not in it: the earlier names that `was`
-- gives, and the other paths of a tree of constants. A name that is in it always comes first.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local tables = require("savepoint.base.tables")

local NONE = { heirs = {} }

local earlier_names = {}

local function look_further(values, name)
  local further = getmetatable(values)
  return rawget(values, further.heirs[name]) or further.find and further.find(name) or nil
end

--- The table's metatable, which holds the rest. Most tables never need one.
---@param values table<string, any>
---@return { heirs: table<string, string>, find: function? }
local function further_of(values)
  return getmetatable(values) or getmetatable(setmetatable(values, { __index = look_further, heirs = {} }))
end

--- The name that stands today for one in a save.
---@param values table<string, any>
---@param name string
---@return string
function earlier_names.present(values, name)
  return not rawget(values, name) and (getmetatable(values) or NONE).heirs[name] or name
end

--- A private list of the names, none of which another may have claimed.
---@param values table<string, any>
---@param call string
---@param name string
---@param was string|string[]?
---@return string[]
function earlier_names.check(values, call, name, was)
  local list, heirs = type(was) == "table" and tables.merge(was) or { was }, (getmetatable(values) or NONE).heirs
  for _, earlier in ipairs(list) do
    local heir = heirs[earlier]
    if heir and heir ~= name and not tables.set_of(list)[heir] then
      failure.usage_error("%s: %s also was %s", call, core.quote(heir), core.quote(earlier))
    end
  end
  return list
end

---@param values table<string, any>
---@param name string
---@param was string[]
function earlier_names.add(values, name, was)
  for _, earlier in ipairs(was) do
    further_of(values).heirs[earlier] = name
  end
end

--- Gives the table a function to ask last.
---@param values table<string, any>
---@param find fun(name: string): any
function earlier_names.fall_back_on(values, find)
  further_of(values).find = find
end

return earlier_names
