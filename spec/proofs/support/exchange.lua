-- exchange.lua write|read PREFIX: writes the sample's values and world in both formats, and says on what sort of
-- machine; or reads them, and raises unless they are exact.

local difference = require("spec.support.exact").difference
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")

local action, prefix = ...

local function expect_same(found)
  assert(not found, found)
end

local game, values = sample.at_round(3, 300), sample.values()
local unstashed = sample.at_round(3, 300)
assert(unstashed.world:unstash("mine"))
values.newer, values.powers = sample.newer_values(), {}
for exponent = -300, 300, 7 do
  table.insert(values.powers, tonumber("1.2345678901234567e" .. exponent))
end

for _, format in ipairs({ "binary", "json" }) do
  local value_path, world_path = prefix .. "-value." .. format, prefix .. "-world." .. format
  local options = { types = sample.NAMES.types, constants = sample.NAMES.constants, sorted = true, compress = false }
  if action == "write" then
    assert(savepoint.write(value_path, values, options))
    assert(game.world:save_async(world_path):wait())
  else
    local loaded = sample.new()
    assert(loaded.world:load(world_path))
    expect_same(sample.difference(game, loaded))
    assert(loaded.world:unstash("mine"))
    expect_same(sample.difference(unstashed, loaded))
    expect_same(difference(values, assert(savepoint.read(value_path, options))))
    assert(savepoint.peek(world_path).fingerprint == game.world:fingerprint(), "the fingerprints differ")
  end
end

io.write(("%s-endian, %d-bit"):format(string.pack("I2", 1) == "\0\1" and "big" or "little", 8 * string.packsize("T")))
