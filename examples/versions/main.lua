-- One save, taken through three versions of a game. Each file beside this one is one release.

package.path = (arg[0]:match("^.*[/\\]") or "") .. "?.lua;" .. package.path

local function show(title, world)
  print(title)
  for _, record in ipairs(assert(world:snapshot()).objects) do
    print(("  %-8s %-6s %s"):format(record.kind, record.id, world:get(record.id):describe()))
  end
end

local function load(release, save)
  local world = require(release)()
  local report = assert(world:restore(save))
  local title = "%s loads a save of version %d, with migrations {%s}:"
  show(title:format(release, report.version, table.concat(report.migrations, ", ")), world)
  return assert(world:encode())
end

local world, Soldier = require("version_1")()
world:add(setmetatable({ save_id = "ada", hp = 80, weapon = "bow" }, Soldier))
world:add(setmetatable({ save_id = "bert", hp = 35, weapon = "sword" }, Soldier))
show("version_1 saves:", world)
local first = assert(world:encode())

local second = load("version_2", first)
local third = load("version_3", second)
load("version_3", first) -- a player who skipped a patch

print("version_1 refuses the latest save:")
local _, message, code = world:restore(third)
print(("  %s: %s"):format(code, message))
