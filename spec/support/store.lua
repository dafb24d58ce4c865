-- For the specs of files, slots and background saves.

local assert = require("luassert")
local busted = require("busted")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local tally = require("spec.support.tally")

local store = {}

local PRELUDE = [[
local savepoint, tally, folder = require("savepoint"), require("spec.support.tally"), os.getenv("SHIM_FOLDER")
local slots, shim = savepoint.slots(folder), tally.shim
local result = (function() %s
end)()
io.write(result ~= nil and "result " .. assert(savepoint.encode(result, { format = "json" })) or "")
]]

--- Gives each spec of the enclosing block an empty `folder`, and `slots` there, in the table that it returns.
function store.sandbox()
  local here = {}
  busted.before_each(function()
    here.folder = helpers.make_folder()
    here.slots = savepoint.slots(here.folder)
  end)
  busted.after_each(function()
    helpers.remove_folder(here.folder)
  end)

  function here.path(name)
    return here.folder .. "/" .. name
  end

  --- Runs a shell command in the folder.
  function here.shell(command)
    local output, status = helpers.shell("cd " .. helpers.shell_quote(here.folder) .. " && " .. command)
    assert.are.equal(0, status, output)
    return output
  end

  --- Changes a byte near the end of a file: its header stays good.
  function here.damage(name)
    local bytes = helpers.read_file(here.path(name))
    helpers.write_file(here.path(name), bytes:sub(1, -7) .. string.char((bytes:byte(-6) + 1) % 256) .. bytes:sub(-5))
  end

  function here.read(name)
    return helpers.read_file(here.path(name))
  end

  function here.write(name, bytes)
    helpers.write_file(here.path(name), bytes)
  end

  --- The bytes of every file, by its name.
  function here.contents()
    local contents = {}
    for _, file in ipairs(tally.files(here.folder)) do
      contents[file] = here.read(file)
    end
    return contents
  end

  --- The value in every file, or the code of the failure to read it, by its name.
  function here.values()
    local values = {}
    for _, file in ipairs(tally.files(here.folder)) do
      values[file] = tally.in_file(here.path(file))
    end
    return values
  end

  --- Runs Lua in a new process that has `savepoint`, `tally`, `folder`, `slots` and `shim`, and checks how it exits.
  --- Returns what the source returns, and what it printed.
  function here.run(source, options)
    options = options or {}
    local command = ("SHIM_FOLDER=%s %s %s timeout --foreground 60 %s -e %s; exit $?"):format(
      helpers.shell_quote(here.folder),
      here.shim and ('LD_PRELOAD="$LD_PRELOAD %s"'):format(here.shim) or "",
      options.prefix or "",
      helpers.lua(),
      helpers.shell_quote("package.path = './?.lua;' .. package.path " .. PRELUDE:format(source))
    )
    local output, status = helpers.shell(command)
    assert.are.equal(options.status or 0, status, output)
    local printed, result = output:match("^(.-)result (.*)$")
    return result and assert(savepoint.decode(result)), printed or output
  end

  return here
end

--- The same, and the processes that it runs have spec/support/shim.c preloaded, after any sanitizer.
function store.shimmed_sandbox()
  local here, folder = store.sandbox(), nil
  if helpers.ON_WINDOWS then -- where the first call of `shim` loads it
    return here
  end
  busted.lazy_setup(function()
    folder = helpers.make_folder()
    here.shim = folder .. "/shim.so"
    local output, status = helpers.shell(("LD_PRELOAD= cc -shared -fPIC -o %s spec/support/shim.c"):format(here.shim))
    assert.are.equal(0, status, output)
  end)
  busted.lazy_teardown(function()
    helpers.remove_folder(folder)
  end)
  return here
end

--- The calls that the shim logged, as { call, path, amount }. Every temporary file is called "temporary".
function store.calls(printed)
  local calls = {}
  for call, path, amount in printed:gmatch("call (%S+) /?(%S*) (%d+)\n") do
    calls[#calls + 1] = { call = call, path = path:gsub("%.savepoint%-.*", "temporary"), amount = tonumber(amount) }
  end
  return calls
end

--- A save of a tally world as a later format would have it.
function store.later_format(format, value)
  local bytes = assert(tally.world(value):encode({ format = format }))
  if format == "json" then
    return (bytes:gsub('"savepoint":%d+', '"savepoint":99'))
  end
  return "\137SAV\99\1\0\0\0" .. "\110\39\250\232" .. bytes -- a head, and its checksum
end

--- The `name` of each slot in a list.
function store.names(list)
  local names = {}
  for i, slot in ipairs(list) do
    names[i] = slot.name
  end
  return names
end

return store
