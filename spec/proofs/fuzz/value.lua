-- A binary value, behind the checksum. An input is its values, and its pool and shapes.

local forgery = require("spec.proofs.support.forgery")
local inputs = require("spec.proofs.fuzz.inputs")
local laws = require("spec.proofs.fuzz.laws")

local traced = ...

inputs.seed("value", inputs.saved_values("binary"), function(save)
  local _, document = forgery.open(save)
  return inputs.of_parts(forgery.split(document))
end)

return function(input)
  local parts = inputs.parts(input)
  laws.decoding(traced, forgery.save(#parts == 2 and forgery.join(parts[1], parts[2]) or input))
end
