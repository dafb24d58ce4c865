-- The property test, for a Lua that has no busted. From the top of the checkout:
--   lua spec/support/run_property.lua [COUNT [FIRST_SEED]]

package.path = "./?.lua;" .. package.path
local property = require("spec.support.property")

local count, first = tonumber(arg[1] or 200), tonumber(arg[2] or 1)
property.run(property.check_value, first, first + count - 1)
property.run(property.check_world, first, first + count - 1)
print(("%d values and %d worlds came back exactly under %s"):format(count, count, _VERSION))
