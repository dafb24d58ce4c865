-- A C++ exception in game code is a failure like any error. It runs in throwing_host.cpp.

local savepoint = require("savepoint")

local throw = rawget(_G, "throw_exception")
local passes, failures = 0, 0

local function game(where)
  local function hook(name, result)
    return function(...)
      return name == where and throw(...) or result and result(...)
    end
  end
  local function table_maker()
    return {}
  end
  local Vector, world = {}, savepoint.world({ version = 2, migrations = { [2] = hook("migration") } })
  world:type("Vector", { class = Vector, encode = hook("encode", tostring), decode = hook("decode", tostring) })
  world:kind("Toy", {
    new = hook("new", table_maker),
    validate = hook("validate", table_maker),
    get_save_data = hook("get_save_data", function()
      return { at = setmetatable({}, Vector) }
    end),
    apply_save_data = hook("apply_save_data"),
    after_load = hook("after_load"),
  })
  return world
end

local SAVE = '{"savepoint": 1, "version": 1, "objects": [{"id": 1, "kind": "Toy", "data": '
  .. '{"at": {"$type": "Vector", "value": 1}}}]}'

for where in ("get_save_data encode validate migration new decode apply_save_data after_load"):gmatch("%S+") do
  local world = game(where)
  local returned, result, message, code = pcall(world.restore, world, SAVE)
  if result then
    returned, result, message, code = pcall(world.encode, world)
  end
  local is_blamed = returned and not result and message:find(where .. "[ 2]* raised: .*C%+%+ exception")
  if is_blamed and code == (where == "after_load" and where or "hook") and world:clear() then
    passes = passes + 1
  else
    failures = failures + 1
    print(("FAILED %s: %s"):format(where, tostring(message or result)))
  end
end
print(("%d passed, %d failed"):format(passes, failures))
assert(failures == 0)
