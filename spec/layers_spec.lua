-- Each folder may use only itself and those before it, so that no two depend on each other.

local helpers = require("spec.support.helpers")

local LUA_FOLDERS = "base value schema image world save load history inspect store api love cli"
local C_FOLDERS = "base system store value json schema image stash snapshot check identity world history module"

--- Lines of the form "file: folder" that break the order.
local function find_breaches(folders, uses)
  local ranks, breaches, count = {}, {}, 0
  for folder in folders:gmatch("%S+") do
    count = count + 1
    ranks[folder] = count
  end
  for _, use in ipairs(uses) do
    if not (ranks[use.from] and ranks[use.to] and ranks[use.to] <= ranks[use.from]) then
      breaches[#breaches + 1] = use.file .. ": " .. use.to
    end
  end
  return breaches
end

local function find_uses(files, pattern)
  local uses = {}
  for file in helpers.shell("ls " .. files):gmatch("[^\r\n]+") do
    for used in helpers.read_file(file):gmatch(pattern) do
      local folder = file:match("^lua/savepoint/(%w+)") or file:match("^csrc/(%w+)")
      uses[#uses + 1] = { file = file, from = folder, to = used }
    end
  end
  assert(#uses > 100)
  return uses
end

describe("the folders", function()
  it("of lua/savepoint require one way", function()
    local uses = find_uses("lua/savepoint/*/*.lua lua/savepoint/*/*/*.lua", 'require[ (]*"savepoint%.(%w+)%.')
    assert.are.same({}, find_breaches(LUA_FOLDERS, uses))
  end)

  it("of csrc include one way", function()
    assert.are.same({}, find_breaches(C_FOLDERS, find_uses("csrc/*/*.[ch]", '#include "(%w+)/')))
  end)

  it("are held to that by a check that sees a later folder, and an unlisted one", function()
    local uses = { { file = "a", from = "save", to = "load" }, { file = "b", from = "cli", to = "new" } }
    assert.are.same({ "a: load", "b: new" }, find_breaches(LUA_FOLDERS, uses))
  end)
end)
