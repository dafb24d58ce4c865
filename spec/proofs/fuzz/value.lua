-- A binary value, behind the checksum. An input is its values, and its pool and shapes; a third part makes it format 2.

local forgery = require("spec.proofs.support.forgery")
local inputs = require("spec.proofs.fuzz.inputs")
local laws = require("spec.proofs.fuzz.laws")

local traced = ...

inputs.seed("value", inputs.saved_values("binary"), function(save)
  local is_format_2, document = forgery.take_stashes(save)
  local input = inputs.of_parts(forgery.split(document))
  return is_format_2 and inputs.of_parts(input, "") or input
end)

-- An earlier finding that only this Lua's checks can see: numbers that run out when they have filled its stack.
inputs.seed("cut-short", { inputs.of_parts("\x83\x64" .. ("\1"):rep(99) .. "\x80", "\0\0") })

-- Another: deep records, which take more of its stack, after lists that are as deep.
local lists, records = ("\x80\1"):rep(90) .. "\x80\0", ("\x88"):rep(90) .. "\x80\0"
inputs.seed("deep", { inputs.of_parts("\x80\2" .. lists .. records, "\1\1k\1\1\0") })

return function(input)
  local parts = inputs.parts(input)
  local document = parts[2] and forgery.join(parts[1], parts[2]) or input
  laws.decoding(traced, forgery.save(document, nil, nil, parts[3] and {}))
end
