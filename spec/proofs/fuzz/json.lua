-- JSON text, as a value and as a world.

local inputs = require("spec.proofs.fuzz.inputs")
local laws = require("spec.proofs.fuzz.laws")

local traced = ...

inputs.seed("value", inputs.saved_values("json"))
inputs.seed("edited", { '// a note\n{"a": [1, /* 2, */ 3,], "b": {"$pairs": [[1, /**/ 2,],],},} // the end' })
inputs.seed("world", inputs.saved_worlds("json"))

return function(text)
  laws.decoding(traced, text)
  if text:find("objects", 1, true) then
    laws.loading(traced, text)
  end
end
