-- A helper for busted: it reports the specs that skipped.lua names as pending, each with its reason.

local busted = require("busted")
local SKIPPED = require("spec.windows.skipped")

local blocks = {}

busted.subscribe({ "describe", "start" }, function(block)
  blocks[#blocks + 1] = block.name
  return nil, true
end)

busted.subscribe({ "describe", "end" }, function()
  blocks[#blocks] = nil
  return nil, true
end)

local function reason_to_skip(name)
  name = table.concat(blocks, " ") .. " " .. name
  for reason, parts in pairs(SKIPPED) do
    for _, part in ipairs(parts) do
      if name:find(part, 1, true) then
        return reason
      end
    end
  end
end

busted.subscribe({ "register", "it" }, function(name)
  local reason = reason_to_skip(name)
  if reason then
    busted.pending(("%s [%s]"):format(name, reason), function() end)
  end
  return nil, not reason
end, { priority = 1 })
