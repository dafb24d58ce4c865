-- Builds a polygon again from the corners that it reported. `newPolygonShape` alone will not do: it puts a rectangle's
-- corners in another order, and may refuse a sliver that it once took. The meter must be at 1.

local hulls = require("savepoint.love.hulls")
local tables = require("savepoint.base.tables")

local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated
local atan2 = math.atan2 ---@diagnostic disable-line: deprecated

local SLIVER_WIDTH = 0.001

--- The rectangle with these corners, in this order; nil if they are no rectangle's.
---@param corners number[]
local function as_rectangle(corners)
  local x1, y1, x2, y2, x3, y3 = unpack(corners, 1, 6)
  local is_upright = y1 == y2 and x2 == x3
  local angle = is_upright and 0 or x1 == x2 and y1 == y2 and atan2(x2 - x3, y3 - y2) or atan2(y2 - y1, x2 - x1)
  local cos, sin = math.cos(angle), math.sin(angle)
  local width, height = (x2 - x1) * cos + (y2 - y1) * sin, (y3 - y2) * cos - (x3 - x2) * sin
  local shape = love.physics.newRectangleShape((x1 + x3) / 2, (y1 + y3) / 2, width, height, angle)
  local size = math.abs(x1) + math.abs(y1) + math.abs(x3) + math.abs(y3)
  for position, coordinate in ipairs({ shape:getPoints() }) do
    if math.abs(coordinate - corners[position]) > size * 1e-4 then
      return nil
    end
  end
  return shape
end

--- The two corners that are farthest apart, and their distance.
---@param corners number[]
---@return number[] ends
---@return number length
local function find_span(corners)
  local first, second, longest = 1, 1, 0
  for a = 1, #corners, 2 do
    for b = a + 2, #corners, 2 do
      local square = (corners[a] - corners[b]) ^ 2 + (corners[a + 1] - corners[b + 1]) ^ 2
      if square > longest then
        first, second, longest = a, b, square
      end
    end
  end
  return { corners[first], corners[first + 1], corners[second], corners[second + 1] }, math.sqrt(longest)
end

--- The polygon of these corners; nil if Box2D refuses them, or cuts it short of this length.
---@param corners number[]
---@param length number
local function as_polygon(corners, length)
  if hulls.closes(corners) then
    local is_made, polygon = pcall(love.physics.newPolygonShape, corners)
    return is_made and select(2, find_span({ polygon:getPoints() })) >= length - SLIVER_WIDTH and polygon or nil
  end
end

--- The position of the corner that adds the least to the polygon's area, and the most that any corner adds.
---@param corners number[]
---@return integer flattest
---@return number most
local function find_flattest(corners)
  local flattest, least, most = 1, math.huge, 0
  for position = 1, #corners, 2 do
    local before, after = (position - 3) % #corners + 1, (position + 1) % #corners + 1
    local x, y = corners[position], corners[position + 1]
    local x1, y1, x2, y2 = corners[before] - x, corners[before + 1] - y, corners[after] - x, corners[after + 1] - y
    local area = math.abs(x1 * y2 - y1 * x2)
    if area < least then
      flattest, least = position, area
    end
    most = math.max(most, area)
  end
  return flattest, most
end

--- The polygon without the flat corners that Box2D stumbles over. Failing that, a thin rectangle of its length.
---@param corners number[]
local function simplified(corners)
  local rest, ends, length = tables.append({}, corners), find_span(corners)
  while #rest > 6 do
    local flattest = find_flattest(rest)
    table.remove(rest, flattest)
    table.remove(rest, flattest)
    local polygon = as_polygon(rest, length)
    if polygon then
      return polygon
    end
  end
  local x1, y1, x2, y2 = unpack(ends)
  return love.physics.newRectangleShape((x1 + x2) / 2, (y1 + y2) / 2, length, SLIVER_WIDTH, atan2(y2 - y1, x2 - x1))
end

---@param corners number[]
---@return any? shape nil if the corners are all in a line, and are no rectangle's
return function(corners)
  local polygon = as_polygon(corners, (select(2, find_span(corners))))
  local x, y = unpack(polygon and { polygon:getPoints() } or {})
  local rectangle = #corners == 8 and (x ~= corners[1] or y ~= corners[2]) and as_rectangle(corners)
  return rectangle or polygon or select(2, find_flattest(corners)) > 0 and simplified(corners) or nil
end
