-- Saves that cross from one Lua to another. From the top of the checkout:
--   crossing.lua write FOLDER               writes values and a level, in each format, under this Lua's name
--   crossing.lua read FOLDER WRITER...      loads what those wrote

package.path = "./?.lua;" .. package.path

local exact = require("spec.support.exact")
local game = require("bench.workloads.game")
local savepoint = require("savepoint")

local HAS_INTEGERS = math.type ~= nil
local THIS_LUA = HAS_INTEGERS and _VERSION:match("%S+$") or "luajit"
local EXTENSIONS = { "sav", "json" }

local action, folder = arg[1], arg[2]

local function path(writer, name, extension)
  return ("%s/%s-%s.%s"):format(folder, writer, name, extension)
end

--- As a Lua with integers reads them from `writer`: LuaJIT has no whole floats to write.
local function values(writer)
  local three = writer == "luajit" and 3 or 3.0
  local shared = { "twice" }
  local all = {
    integers = { 0, -1, 255, 65536, -2147483649, 9007199254740992, 4611686018427387904 },
    floats = { 0.1, -1 / math.huge, 5e-324, 1e308, 2 ^ 63, math.huge, -math.huge, 0 / 0 },
    three = three,
    mixed = { 1.5, three, 2.5, three, 4, 0.25, three, 7, 8.5, 9 },
    keys = { [true] = 1, [0.5] = 2, [4294967296] = 3, [-1] = 4, ["\0\255"] = "é" },
    holes = { 1, nil, 3 },
    shared = { shared, shared },
  }
  all.cycle = all
  return all
end

local function new_world()
  local world = savepoint.world()
  for _, name in ipairs({ "Area", "Actor", "Chest" }) do
    world:kind(name, { class = game[name] })
  end
  return world
end

local function write()
  local world = new_world()
  local level = world:add(game.build(2000))
  for _, extension in ipairs(EXTENSIONS) do
    assert(savepoint.write(path(THIS_LUA, "values", extension), values(THIS_LUA)))
    assert(savepoint.write(path(THIS_LUA, "widest", extension), math.maxinteger or 2 ^ 53))
    assert(world:save(path(THIS_LUA, "level", extension), { meta = { digest = game.digest(level) } }))
  end
end

local checks = {}

function checks.values(file, writer)
  exact.assert_same(values(writer), assert(savepoint.read(file)))
end

function checks.widest(file, writer)
  local integer, _, code = savepoint.read(file)
  if writer == "luajit" then
    exact.assert_same(9007199254740992, integer)
  else
    exact.assert_same(HAS_INTEGERS and { math.maxinteger } or { nil, "invalid" }, { integer, code })
  end
end

function checks.level(file)
  local world = new_world()
  local report = assert(world:load(file))
  exact.assert_same(report.meta.digest, game.digest(world:get("level")))
end

local function read()
  local passed, failed = 0, 0
  for position = 3, #arg do
    for name, check in pairs(checks) do
      for _, extension in ipairs(EXTENSIONS) do
        local file = path(arg[position], name, extension)
        local succeeded, message = pcall(check, file, arg[position])
        if succeeded then
          passed = passed + 1
        else
          failed = failed + 1
          print(("%s, read by %s: %s"):format(file, THIS_LUA, message))
        end
      end
    end
  end
  print(("%d passed, %d failed"):format(passed, failed))
  os.exit(failed == 0 and passed > 0)
end

if action == "write" then
  write()
else
  read()
end
