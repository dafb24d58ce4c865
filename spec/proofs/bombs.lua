-- bombs.lua STRIDE SEED: small files that claim or inflate to much. Each is read by a process with a cap on its memory
-- and CPU time. Of those under the limits, it takes one in every STRIDE.

local claims = require("spec.proofs.bombs.claims")
local helpers = require("spec.support.helpers")
local processes = require("processes")
local repeats = require("spec.proofs.bombs.repeats")
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")
local tally = require("spec.proofs.support.tally")

local stride, seed = tonumber(arg[1]), tonumber(arg[2])
local expect = tally.expect

local MIB = 1 << 20
local AT_ONCE, IN_PROPORTION = { bytes = 48 * MIB, seconds = 1 }, { bytes = 256 * MIB, seconds = 10 }

local folder = helpers.make_folder()
local path = folder .. "/bomb"

local function run_capped(cap, work, ...)
  local arguments = table.pack(...)
  local status, seconds, bytes = processes.wait(processes.start(function()
    processes.cap(cap.bytes, cap.seconds)
    work(table.unpack(arguments, 1, arguments.n))
  end))
  expect(status == 0, "it ended with status %d, after %.2f s and at %d MiB", status, seconds, bytes // MIB)
  cap.most_seconds, cap.most_bytes = math.max(cap.most_seconds or 0, seconds), math.max(cap.most_bytes or 0, bytes)
end

--- In a process of its own, so that this one stays small.
local function write_bomb(make)
  run_capped(IN_PROPORTION, function()
    local bytes, size = make()
    expect(#bytes < 2 * MIB, "the file is not small: it has %d bytes", #bytes)
    helpers.write_file(path, bytes)
    assert(not size or os.execute(("truncate -s %d %s"):format(size, helpers.shell_quote(path))))
  end)
end

local function expect_refusal(claim, result, message, code)
  local is_refused = result == nil and code == claim.code and not message:find("memory")
  expect(is_refused, "expected %s, got %s: %s", claim.code, code, message)
end

local function refuse(claim)
  local options = { limits = claim.limits }
  expect_refusal(claim, savepoint.read(path, options))
  if claim.is_world then
    expect_refusal(claim, sample.new().world:load(path, options))
  end
end

for _, claim in ipairs(claims) do
  tally.check(claim.name, function()
    write_bomb(claim.make)
    run_capped(AT_ONCE, refuse, claim)
  end)
end

-- JSON spells every mention out, and a link to nowhere is refused. Nothing else here may fail.
local function settled(result, message)
  expect(result or message:find("than the limit") or message:find("links to") or message:find("nested"), "%s", message)
  return result
end

local function loading(options, afterwards)
  return function()
    local world = sample.at_round(1).world
    local report = settled(world:load(path, options))
    if report then
      afterwards(world, report)
    end
  end
end

local function reading(afterwards)
  return function()
    afterwards(assert(savepoint.read(path)))
  end
end

local USES = {
  peek = function()
    settled(savepoint.peek(path))
  end,
  ["load, and save"] = loading({ dangling = "drop" }, function(world, report)
    settled(tostring(report) and world:encode({ dangling = "drop" }))
  end),
  ["load, keeping what is unknown, and load again"] = loading({ unknown = "keep" }, function(world)
    assert(world:encode())
    assert(world:load(path))
  end),
  ["load, and take a rounded snapshot"] = loading({ dangling = "drop" }, function(world)
    settled(world:snapshot({ precision = 2, omit_defaults = true }))
  end),
  import = function()
    settled(sample.new().world:import(helpers.read_file(path), { dangling = "drop" }))
  end,
  ["read, and encode sorted"] = reading(function(value)
    settled(savepoint.encode(value, { sorted = true }))
  end),
  ["read, and encode as JSON"] = reading(function(value)
    settled(savepoint.encode(value, { format = "json", pretty = true, limits = { bytes = 32 * MIB } }))
  end),
  ["read, compare and print"] = reading(function(snapshot)
    settled(tostring(snapshot) and tostring(savepoint.diff(snapshot, assert(savepoint.read(path)))))
  end),
}

local taken = 0
for i = seed % stride + 1, #repeats, stride do
  local bomb = repeats[i]
  taken = taken + 1
  tally.check(bomb.name, write_bomb, bomb.make)
  for name, use in pairs(USES) do
    tally.check(bomb.name .. ": " .. name, run_capped, IN_PROPORTION, use)
  end
end

local SUMMARY = "%d files %s: at most %.2f s and %d MiB"
print(SUMMARY:format(#claims, "past the limits", AT_ONCE.most_seconds, AT_ONCE.most_bytes // MIB))
print(SUMMARY:format(taken, "under the limits", IN_PROPORTION.most_seconds, IN_PROPORTION.most_bytes // MIB))
helpers.remove_folder(folder)
tally.finish()
