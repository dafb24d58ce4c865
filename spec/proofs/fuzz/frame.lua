-- A whole binary file, as it is and with its checksums put right; from a string and from the disk.

local expect = require("spec.proofs.support.tally").expect
local forgery = require("spec.proofs.support.forgery")
local helpers = require("spec.support.helpers")
local inputs = require("spec.proofs.fuzz.inputs")
local laws = require("spec.proofs.fuzz.laws")
local savepoint = require("savepoint")

local traced = ...

local OPTIONS = { limits = { bytes = 1 << 20 } }

inputs.seed("value", inputs.saved_values("binary", false))
inputs.seed("compressed-value", inputs.saved_values("binary", true))
inputs.seed("world", inputs.saved_worlds("binary", false))
inputs.seed("compressed-world", inputs.saved_worlds("binary", true))

local scratch = setmetatable({ path = os.tmpname() }, {
  __gc = function(self)
    os.remove(self.path)
  end,
})

local function expect_file_reads_alike(save)
  os.remove(scratch.path) -- truncating it would make some file systems wait for the disk
  helpers.write_file(scratch.path, save)
  local header, message, code = traced(savepoint.peek, scratch.path)
  expect(header or message and code, "peek returned nil, %s, %s", message, code)
  local _, _, from_file = traced(savepoint.read, scratch.path, OPTIONS)
  local _, _, from_string = savepoint.decode(save, OPTIONS)
  expect(from_file == from_string, "read says %s, and decode says %s", from_file, from_string)
end

return function(input)
  local repaired = forgery.seal(forgery.open(input))
  for _, save in ipairs({ input, repaired ~= input and repaired or nil }) do
    laws.decoding(traced, save)
    expect_file_reads_alike(save)
  end
end
