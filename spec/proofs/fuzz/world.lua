-- A binary world, behind the checksums. An input is the two parts of its header, the two of its records, and its
-- directory.

local forgery = require("spec.proofs.support.forgery")
local inputs = require("spec.proofs.fuzz.inputs")
local laws = require("spec.proofs.fuzz.laws")

local traced = ...

inputs.seed("world", inputs.saved_worlds("binary"), function(save)
  local _, body, header = forgery.open(save)
  local document, directory = forgery.split(body)
  return inputs.of_parts(inputs.of_parts(forgery.split(header)), inputs.of_parts(forgery.split(document)), directory)
end)

return function(input)
  local parts = inputs.parts(input)
  local body = #parts == 5 and forgery.join(forgery.join(parts[3], parts[4]), parts[5]) or parts[#parts]
  local save = forgery.save(body, forgery.join(parts[1], parts[2] or ""))
  laws.decoding(traced, save)
  laws.loading(traced, save)
end
