-- What must hold for any bytes at all. A law raises if it is broken.

local difference = require("spec.support.exact").difference
local expect = require("spec.proofs.support.tally").expect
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
}

local laws = {}

local function expect_refusal(message, code)
  expect(REFUSALS[code] and type(message) == "string", "it returned nil, %s, %s", message, code)
  expect(utf8.len(message) and not message:find("[%z\1-\8\11-\31\127]"), "the message is not plain text: %q", message)
  expect(not message:find("not enough memory$"), "it ran out of memory")
  expect(code ~= "hook" or message:find("a colour's digits"), "the game is blamed: %s", message)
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

local UNTOUCHED, game = sample.at_round(1), sample.at_round(1)

local function expect_reloadable(traced)
  local saved, message = traced(game.world.encode, game.world, { dangling = "drop" })
  expect(saved, "it loads, but the world cannot be saved: %s", message)
  local report, problem = sample.new().world:restore(saved, { unknown = "keep" })
  expect(report, "it loads, but the world's next save does not: %s", problem)
end

--- Bytes are refused and the world is as it was, or they load, and the world can be saved and loaded again.
function laws.loading(traced, bytes)
  local world, options = game.world, LOAD_OPTIONS[#bytes % #LOAD_OPTIONS + 1]
  local passes, verdict = world:check(bytes, options)
  local report, message, code = traced(world.restore, world, bytes, options)
  if report then
    expect(passes, "it loads, but a check says: %s", verdict)
    expect_reloadable(traced)
    game = sample.at_round(1)
    return
  end
  expect_refusal(message, code)
  local changed = sample.difference(UNTOUCHED, game)
  expect(not changed, "a refused load (%s) changed the world: %s", message, changed)
end

return laws
