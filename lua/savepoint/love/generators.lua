-- Random generators, to and from plain data.

local arguments = require("savepoint.base.arguments")
local properties = require("savepoint.love.properties")

-- A generator whose state is 0 gives 0 for ever.
local STATE = arguments.rule('"0x" and 16 hex digits, not all 0', function(value)
  return type(value) == "string" and #value == 18 and value:find("^0x0*[1-9a-fA-F]%x*$")
end)

-- Setting the seed sets the state too, so it comes first.
local PROPERTIES = {
  { key = "seed", rule = properties.list(2, arguments.whole(0, 0xFFFFFFFF)), get = "getSeed", set = "setSeed" },
  { key = "state", rule = STATE, get = "getState", set = "setState" },
}

local generators = {}

--- love.math's own generator, with a RandomGenerator's methods.
generators.SHARED = {}
for method, name in pairs({
  getSeed = "getRandomSeed", setSeed = "setRandomSeed", getState = "getRandomState", setState = "setRandomState",
}) do
  generators.SHARED[method] = function(_, ...)
    return love.math[name](...)
  end
end

---@param generator any
---@return table
function generators.describe(generator)
  return properties.read(generator, PROPERTIES, {})
end

---@param generator any
---@param data any
---@return any generator
function generators.restore(generator, data)
  properties.check(PROPERTIES, data)
  properties.write(generator, PROPERTIES, data)
  return generator
end

return generators
