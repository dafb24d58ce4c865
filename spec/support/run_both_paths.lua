-- Compares the two ways of reading tables, in a Lua that may have no busted. From the top of the checkout:
--   lua spec/support/run_both_paths.lua fast|api [COUNT]
-- The first word is the path that this Lua must have taken.

package.path = "./?.lua;" .. package.path
local both_paths = require("spec.support.both_paths")
local property = require("spec.support.property")
local savepoint = require("savepoint")

local path, count = savepoint.fast_path and "fast" or "api", tonumber(arg[2] or 30)
assert(path == arg[1], "savepoint took the other path")
for _, check in ipairs({ "check_value", "check_world", "check_plain_data", "check_hostile_world" }) do
  property.run(both_paths[check], 1, count)
end
property.run(property.check_world, 1, count)
print(("%d seeds passed on the %s path under %s"):format(count, path, _VERSION))
