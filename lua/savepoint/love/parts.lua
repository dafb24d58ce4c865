-- A World's parts are its bodies, fixtures and joints. The World saves them all, each under a number, and any other
-- mention of a part is saved as its World and that number. So all parts of one World load into one World.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local notes_of = require("savepoint.love.notes")
local properties = require("savepoint.love.properties")

local parts = {}

parts.NUMBER = arguments.whole(1)

--- LÖVE lists the newest first. Built in the order that they were made, parts are listed and solved as before.
---@param list any[]
---@return any[] list
function parts.oldest_first(list)
  for position = 1, math.floor(#list / 2) do
    list[position], list[#list + 1 - position] = list[#list + 1 - position], list[position]
  end
  return list
end

--- Numbers the parts that are new. The others keep their numbers, so that two saves differ only where the game does.
---@param world any
---@return table<integer, any> parts
function parts.survey(world)
  local by_number, new = {}, {}
  local function note(part)
    local number = notes_of(part).number
    if number then
      by_number[number] = part
    else
      new[#new + 1] = part
    end
  end
  for _, body in ipairs(parts.oldest_first(world:getBodies())) do
    note(body)
    for _, fixture in ipairs(parts.oldest_first(body:getFixtures())) do
      note(fixture)
    end
  end
  for _, joint in ipairs(parts.oldest_first(world:getJoints())) do
    note(joint)
  end
  local free = 1
  for _, part in ipairs(new) do
    while by_number[free] do
      free = free + 1
    end
    by_number[free], notes_of(part).number = part, free
  end
  notes_of(world).parts = by_number
  return by_number
end

--- Files a part that a load has built under the number in its data, and returns it.
---@param world any
---@param part any
---@param data table
---@return any part
function parts.add(world, part, data)
  local by_number, number = notes_of(world).parts or {}, properties.take(data, "number", parts.NUMBER)
  if by_number[number] then
    failure.raise("invalid", "number: %d is also the number of a %s", number, by_number[number]:type())
  end
  local notes = notes_of(part)
  by_number[number], notes.number, notes.world = part, number, world
  return part
end

---@param world any
---@param number any
---@param type_name string? as `typeOf` takes it
---@return any part
function parts.find(world, number, type_name)
  local part = (notes_of(world).parts or {})[number]
  if not (part and part:typeOf(type_name or "Object")) then
    failure.raise("invalid", "the World has no %s with the number %s", type_name or "part", core.quote(number))
  end
  return part
end

--- The World of a part that is not destroyed.
---@param part any
---@return any world
function parts.world_of(part)
  local body = part:typeOf("Body") and part or part:typeOf("Fixture") and part:getBody() or part:getBodies()
  return body:getWorld()
end

return parts
