-- savepoint and the baseline, each encoding and decoding one value.

local baseline = require("baseline")
local savepoint = require("savepoint")

---@param value any
---@param options savepoint.EncodeOptions?
---@return table<string, function> contenders
---@return string ours
---@return string theirs
return function(value, options)
  local ours, theirs = assert(savepoint.encode(value, options)), baseline.encode(value)
  local contenders = {
    encode = function()
      return savepoint.encode(value, options)
    end,
    their_encode = function()
      return baseline.encode(value)
    end,
    decode = function()
      return savepoint.decode(ours)
    end,
    their_decode = function()
      return baseline.decode(theirs)
    end,
  }
  return contenders, ours, theirs
end
