-- XXH64 with seed 0, for Lua 5.4 and later, so that specs can check and forge checksums without the core.

local P1, P2, P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
local P4, P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5

local function rotate(word, bits)
  return word << bits | word >> (64 - bits)
end

local function round(lane, word)
  return rotate(lane + word * P2, 31) * P1
end

return function(bytes)
  local at, sum = 1, P5
  local function take(size)
    at = at + size
    return (("<I" .. size):unpack(bytes, at - size))
  end
  local function has(size)
    return at + size <= #bytes + 1
  end
  if has(32) then
    local lanes = { P1 + P2, P2, 0, -P1 }
    while has(32) do
      for i, lane in ipairs(lanes) do
        lanes[i] = round(lane, take(8))
      end
    end
    sum = rotate(lanes[1], 1) + rotate(lanes[2], 7) + rotate(lanes[3], 12) + rotate(lanes[4], 18)
    for _, lane in ipairs(lanes) do
      sum = (sum ~ round(0, lane)) * P1 + P4
    end
  end
  sum = sum + #bytes
  while has(8) do
    sum = rotate(sum ~ round(0, take(8)), 27) * P1 + P4
  end
  if has(4) then
    sum = rotate(sum ~ take(4) * P1, 23) * P2 + P3
  end
  while has(1) do
    sum = rotate(sum ~ take(1) * P5, 11) * P1
  end
  sum = (sum ~ sum >> 33) * P2
  sum = (sum ~ sum >> 29) * P3
  return sum ~ sum >> 32
end
