-- What must hold for any bytes at all. A law raises if it is broken.

local difference = require("spec.support.exact").difference
local expect = require("spec.proofs.support.tally").expect
local expect_history = require("spec.proofs.fuzz.history_law")
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")

local LIMITS = { bytes = 1 << 20 }
local REFUSALS = { corrupt = true, invalid = true, limit = true, too_new = true, schema_mismatch = true, hook = true }

local LOAD_OPTIONS = {
  { limits = LIMITS },
  { limits = LIMITS, unknown = "keep" },
  { limits = LIMITS, dangling = "drop", fresh = true },
  { limits = LIMITS, absent = "keep", dangling = "drop", unknown = "keep" },
  { limits = LIMITS, strict = true },
  { limits = LIMITS, stashes = true, unknown_types = "error" },
}

local laws = {}

local function expect_refusal(message, code)
  expect(REFUSALS[code] and type(message) == "string", "it returned nil, %s, %s", message, code)
  expect(utf8.len(message) and not message:find("[%z\1-\8\11-\31\127]"), "the message is not plain text: %q", message)
  expect(not message:find("not enough memory$"), "it ran out of memory")
  expect(code ~= "hook" or message:find("the sample expected"), "the game is blamed: %s", message)
end

local function expect_round_trip(traced, value, format, names)
  local options = { format = format, types = names.types, constants = names.constants }
  local bytes, message, code = traced(savepoint.encode, value, options)
  if format == "json" and code == "limit" and message:find("nested") then
    return -- JSON holds less depth than binary does
  end
  expect(bytes, "it decodes, but does not encode as %s: %s", format, message)
  local again, problem = savepoint.decode(bytes, options)
  problem = problem or difference(value, again)
  expect(not problem, "it does not come back from %s: %s", format, problem)
end

--- Bytes are refused, or give a value that comes back exactly from both formats.
function laws.decoding(traced, bytes)
  local names = #bytes % 2 == 0 and sample.NAMES or {}
  local options = { limits = LIMITS, types = names.types, constants = names.constants }
  local value, message, code = traced(savepoint.decode, bytes, options)
  if message or code then
    expect(value == nil, "it returned a value and a failure")
    return expect_refusal(message, code)
  end
  expect_round_trip(traced, value, "binary", names)
  expect_round_trip(traced, value, "json", names)
end

-- By whether the game keeps its roots as entities.
local UNTOUCHED = { [false] = sample.at_round(1), [true] = sample.at_round(1, nil, true) }
local games = {}

local function expect_reloadable(traced, world, what)
  local saved, message = traced(world.encode, world, { dangling = "drop" })
  expect(saved, "%s, but the world cannot be saved: %s", what, message)
  local report, problem = sample.new().world:restore(saved, { unknown = "keep" })
  expect(report, "%s, but the world's next save does not load: %s", what, problem)
  return saved
end

--- A load need not open a stash, so this is where a forged one is found out. Each comes back, or is refused and stays.
local function expect_unstashing(traced, world, saved, options)
  for _, name in ipairs(world:stashes()) do
    local report, message, code = traced(world.unstash, world, name, { limits = LIMITS, unknown = options.unknown })
    if not report then
      expect_refusal(message, code)
      expect(code ~= "corrupt" or not options.stashes, "a load with stashes = true has passed this: %s", message)
      expect(world:encode({ dangling = "drop" }) == saved, "a refused unstash (%s) changed the world", message)
      report, message, code = traced(world.drop_stash, world, name)
    end
    if report then
      saved = expect_reloadable(traced, world, "a stash comes back or is dropped")
    else
      expect_refusal(message, code)
    end
  end
end

--- Bytes are refused and the world is as it was, or they load, and the world can be saved and loaded again.
function laws.loading(traced, bytes)
  local has_entities, options = #bytes % 5 == 0, LOAD_OPTIONS[#bytes % #LOAD_OPTIONS + 1]
  local game = games[has_entities] or sample.at_round(1, nil, has_entities)
  local world = game.world
  local passes, verdict = world:check(bytes, options)
  local report, message, code = traced(world.restore, world, bytes, options)
  games[has_entities] = not report and game or nil
  if report then
    expect(passes, "it loads, but a check says: %s", verdict)
    expect_reloadable(traced, world, "it loads")
    collectgarbage("stop") -- what follows compares states, and the collector may take entries out of weak tables
    -- That law removes the roots, and compares snapshots, which a forged stash does not give.
    if not has_entities and world:roots()[1] and savepoint.decode(bytes, { limits = LIMITS }) ~= nil then
      expect_history(traced, world)
    end
    expect_unstashing(traced, world, assert(world:encode({ dangling = "drop" })), options)
    collectgarbage("restart")
    return
  end
  expect_refusal(message, code)
  local changed = sample.difference(UNTOUCHED[has_entities], game)
  expect(not changed, "a refused load (%s) changed the world: %s", message, changed)
end

return laws
