-- The smallest game that can tell one save from another: its world holds one value. Child processes load this too,
-- so it needs nothing of busted.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local tally = {}

--- A world that holds `value`, and the table that it is in.
function tally.world(value, options)
  local world = savepoint.world(options)
  return world, world:resource("tally", { value = value })
end

--- A world whose saves hold what `hook` returns.
function tally.hooked(hook)
  local world = savepoint.world()
  world:resource("tally", {}, {
    get_save_data = function()
      return { value = hook() }
    end,
    apply_save_data = function() end,
  })
  return world
end

--- The value in a file, or the code of the failure to read it.
function tally.in_file(path)
  local snapshot, _, code = savepoint.read(path)
  return code or snapshot.resources.tally.value
end

--- The value that a slot loads, and the report; or the code of the failure.
function tally.in_slot(slots, name)
  local world, held = tally.world()
  local report, _, code = slots:load(name, world)
  return code or held.value, report
end

--- Saves each value to the slot in turn.
function tally.save(slots, name, ...)
  for _, value in ipairs({ ... }) do
    assert(slots:save(name, (tally.world(value))))
  end
end

--- Every file under the folder, sorted.
function tally.files(folder)
  local listed, status = helpers.shell(("cd %s && find . ! -type d"):format(helpers.shell_quote(folder)))
  assert(status == 0, listed)
  local files = {}
  for file in listed:gmatch("%./([^\n]+)") do
    files[#files + 1] = file
  end
  table.sort(files)
  return files
end

--- A value that calls `finalise` when it is collected. LuaJIT finalises only userdata.
function tally.finaliser(finalise)
  local newproxy = rawget(_G, "newproxy")
  if not newproxy then
    return setmetatable({}, { __gc = finalise })
  end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalise
  return proxy
end

--- The number of this process.
function tally.process()
  if helpers.ON_WINDOWS then
    return require("windows").process()
  end
  local file = assert(io.open("/proc/self/stat"))
  local number = file:read("*n")
  file:close()
  return number
end

--- Steers spec/support/shim.c, or its counterpart for Windows.
function tally.shim(setting, number)
  if helpers.ON_WINDOWS then
    return require("shim")(setting, number or 1)
  end
  assert(os.remove(("shim:%s %d"):format(setting, number or 1)))
end

return tally
