-- Box2D finds a polygon's corners by wrapping its points: from the rightmost, it goes to the point that has all others
-- on its left, until it is back. Among points that are nearly in a line, rounding can keep it from getting back, and it
-- then writes past its arrays. So the walk is rehearsed here, in the same 32-bit arithmetic.

-- Box2D takes points that are closer than this for one.
local WELDED = 0.0025

local cell

---@param number number
local function float(number)
  cell = cell or require("ffi").new("float[1]")
  cell[0] = number
  return cell[0]
end

local function square(x, y)
  return float(float(x * x) + float(y * y))
end

---@param coordinates number[]
---@return { x: number, y: number }[]
local function distinct_points(coordinates)
  local points = {}
  for position = 1, #coordinates, 2 do
    local x, y, is_new = float(coordinates[position]), float(coordinates[position + 1]), true
    for _, other in ipairs(points) do
      is_new = is_new and square(float(x - other.x), float(y - other.y)) >= float(float(WELDED) ^ 2)
    end
    points[#points + 1] = is_new and { x = x, y = y } or nil
  end
  return points
end

local function next_corner(points, from)
  local best = points[1]
  for position = 2, #points do
    local point = points[position]
    local best_x, best_y = float(best.x - from.x), float(best.y - from.y)
    local x, y = float(point.x - from.x), float(point.y - from.y)
    local turn = float(best_x * y) - float(best_y * x)
    if best == from or turn < 0 or turn == 0 and square(x, y) > square(best_x, best_y) then
      best = point
    end
  end
  return best
end

local hulls = {}

--- Whether `newPolygonShape` would come to an end, be it a refusal, with the meter at 1.
---@param coordinates number[]
---@return boolean
function hulls.closes(coordinates)
  local points = distinct_points(coordinates)
  local start = points[1]
  for _, point in ipairs(points) do
    start = (point.x > start.x or point.x == start.x and point.y < start.y) and point or start
  end
  local corner = start
  for _ = 1, #points do
    corner = next_corner(points, corner)
    if corner == start then
      return true
    end
  end
  return false
end

return hulls
