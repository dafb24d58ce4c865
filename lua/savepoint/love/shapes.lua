-- The four shapes of love.physics, to and from plain data. The meter must be at 1.

local arguments = require("savepoint.base.arguments")
local failure = require("savepoint.base.failure")
local new_polygon = require("savepoint.love.polygons")
local notes_of = require("savepoint.love.notes")
local properties = require("savepoint.love.properties")
local tables = require("savepoint.base.tables")

local unpack = table.unpack or unpack ---@diagnostic disable-line: deprecated

local FINITE, POINT = properties.FINITE, properties.POINT
local COORDINATES = properties.list(nil, FINITE)
local TYPE = arguments.one_of("circle", "polygon", "edge", "chain")
-- A neighbour that an edge or a chain lacks is an empty list.
local NEIGHBOUR = {
  expected = "a point or an empty list",
  accepts = function(list)
    return COORDINATES.accepts(list) and (#list == 0 or #list == 2)
  end,
  is_list = true,
}

---@param least integer
---@param most number
local function points(least, most)
  local count = least .. (most == math.huge and " or more" or " to " .. most)
  return arguments.rule(("the x and y of %s points, from -1e12 to 1e12"):format(count), function(list)
    return COORDINATES.accepts(list) and #list % 2 == 0 and #list >= 2 * least and #list <= 2 * most
  end)
end

local PREVIOUS = { key = "previous", rule = NEIGHBOUR, get = "getPreviousVertex", set = "setPreviousVertex" }
local NEXT = { key = "next", rule = NEIGHBOUR, get = "getNextVertex", set = "setNextVertex" }

local PROPERTIES = {
  circle = { { key = "center", rule = POINT, get = "getPoint" }, { key = "radius", rule = FINITE, get = "getRadius" } },
  polygon = { { key = "points", rule = points(3, 8) } },
  edge = { { key = "points", rule = properties.list(4, FINITE), get = "getPoints" }, PREVIOUS, NEXT },
  chain = { { key = "points", rule = points(2, math.huge) }, PREVIOUS, NEXT },
}

local MAKERS = {}

function MAKERS.circle(data)
  return love.physics.newCircleShape(data.center[1], data.center[2], data.radius)
end

function MAKERS.polygon(data)
  return new_polygon(data.points) or failure.raise("invalid", "points: they enclose no area")
end

function MAKERS.edge(data)
  return love.physics.newEdgeShape(unpack(data.points))
end

--- A loop lists its first point again at the end. Only a loop may have a closing edge of no length.
function MAKERS.chain(data)
  local list, count = data.points, #data.points
  local is_loop = count >= 8 and list[1] == list[count - 1] and list[2] == list[count]
  if is_loop then
    list = tables.append({}, list)
    list[count], list[count - 1] = nil, nil
  end
  return love.physics.newChainShape(is_loop, list)
end

local shapes = {}

---@param shape any
---@param holder any the shape, or its fixture
---@return table
function shapes.describe(shape, holder)
  local data = { type = shape:getType() }
  if data.type == "polygon" then
    data.points = tables.append({}, notes_of(holder).fixed or { shape:getPoints() })
  elseif data.type == "chain" then
    data.points = {}
    for position = 1, shape:getVertexCount() do -- a long chain's points do not fit on Lua's stack
      data.points[2 * position - 1], data.points[2 * position] = shape:getPoint(position)
    end
  end
  return properties.read(shape, PROPERTIES[data.type], data)
end

---@param data any
---@return any shape
function shapes.build(data)
  local list = PROPERTIES[properties.take(data, "type", TYPE)]
  properties.check(list, data)
  local shape = MAKERS[data.type](data)
  properties.write(shape, list, data)
  return shape
end

--- A turned rectangle or a sliver is not built exactly as it was saved. This has the next save repeat the last one.
---@param holder any the shape that was built, or its fixture
---@param data table
function shapes.remember(holder, data)
  if data.type == "polygon" then
    notes_of(holder).fixed = tables.append({}, data.points)
  end
end

return shapes
