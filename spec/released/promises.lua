-- promises.lua RELEASED: runs the programs of the release in that folder against today's library, and passes saves
-- between the two. From the top of the checkout.

local examples = require("spec.support.examples")
local helpers = require("spec.support.helpers")

local released, quote = arg[1], helpers.shell_quote
local top, folder = helpers.shell("pwd"):gsub("\n$", ""), helpers.make_folder()
local passes, failures = 0, 0

local function report(name, passed, problem)
  print(passed and "ok      " .. name or ("FAILED  %s: %s"):format(name, problem))
  passes, failures = passes + (passed and 1 or 0), failures + (passed and 0 or 1)
end

for main in helpers.shell("ls " .. quote(released) .. "/examples/*/main.lua"):gmatch("[^\n]+") do
  local example = main:gsub("/main%.lua$", "")
  if not examples.exists(example .. "/conf.lua") then
    report("its " .. example:match("examples/[^/]*$"), examples.check_folder(example))
  end
end
for page in helpers.shell(("ls %s/README.md %s/docs/*.md"):format(quote(released), quote(released))):gmatch("[^\n]+") do
  report("the code of its " .. page:sub(#released + 2), examples.check_page(page))
end

local WITH_RELEASE = "LUA_PATH='lua/?.lua;;' LUA_CPATH='build/?.so' "

--- Runs a script from the release's folder, so that what it requires of the specs is the release's too.
local function run(library, script, arguments)
  local command = ("cd %s && %s%s %s %s"):format(quote(released), library, helpers.lua(), script, arguments)
  local output, status = helpers.shell(command)
  return status == 0, output
end

local DIRECTIONS = { ["from the release"] = { WITH_RELEASE, "" }, ["to the release"] = { "", WITH_RELEASE } }
local THIS_LUA = helpers.HAS_INTEGERS and _VERSION:match("%S+$") or "luajit"
local GAMES = {
  { "a level and values", "spec/support/crossing.lua", "write %s", "read %s " .. THIS_LUA },
  { "slots, kept records and narrowed snapshots", quote(top .. "/spec/released/modded.lua"), "write %s", "read %s" },
  helpers.HAS_INTEGERS and { "the sample game", "spec/proofs/support/exchange.lua", "write %s/a", "read %s/a" } or nil,
}

for number, game in ipairs(GAMES) do
  local name, script, write, read = game[1], game[2], game[3], game[4]
  for direction, libraries in pairs(DIRECTIONS) do
    local place = quote(("%s/%d %s"):format(folder, number, direction))
    helpers.shell("mkdir " .. place)
    local passed, output = run(libraries[1], script, write:format(place))
    if passed then
      passed, output = run(libraries[2], script, read:format(place))
    end
    report(("%s, %s"):format(name, direction), passed, output)
  end
end

local script, place = quote(top .. "/spec/released/later_format.lua"), quote(folder .. "/later")
local passed, output = run("", script, "write " .. place)
if passed then
  passed, output = run(WITH_RELEASE, script, ("read %s %s"):format(place, quote(top .. "/spec/fixtures/format-2")))
end
report("format 2 is too new for the release, and a game with no stash left is not", passed, output)

helpers.remove_folder(folder)
print(("%d passed, %d failed"):format(passes, failures))
os.exit(failures == 0 and passes > 0 and 0 or 1)
