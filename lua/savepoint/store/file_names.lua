-- Slot names to and from file names that Windows, macOS and Linux all accept.
--
-- A part that needs it is written with %XX escapes. To tell it from a name that was typed that way, it gets an ending
-- that no name may have. Escapes can make it too long for one file name, so it may continue through folders.

local file_names = {}

local LAST_PIECE, CONTINUED = ".bak0", ".bak00"
local LONGEST_PIECE = 200
local CHARACTER = "[^\128-\191][\128-\191]*"

local REFUSED = {
  '[\1-\31\127<>:"\\|?*]',
  -- macOS refuses what Unicode has not assigned. These are the noncharacters, and the planes that are empty.
  "\239\183[\144-\175]",
  "\239\191[\190\191]",
  "[\240-\244][\143\159\175\191]\191[\190\191]",
  "[\241\242]",
  "\243[\128-\159]",
}

local DEVICES = { con = true, prn = true, aux = true, nul = true, ["conin$"] = true, ["conout$"] = true }
for digit in ("0123456789¹²³"):gmatch(CHARACTER) do
  DEVICES["com" .. digit], DEVICES["lpt" .. digit] = true, true
end

---@param text string
local function has_refused(text)
  for _, pattern in ipairs(REFUSED) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end

--- Windows takes a device's name for the device, whatever its extension. macOS keeps a file's extras in "._" files.
---@param text string
local function starts_badly(text)
  local first = text:match("^[^.]*"):match("^(.-) *$"):gsub("[A-Z]", function(letter)
    return string.char(letter:byte() + 32) -- `lower` depends on the locale
  end)
  return DEVICES[first] or text:sub(1, 2) == "._"
end

---@param text string
local function escape(text)
  return (text:gsub(".", function(byte)
    return ("%%%02X"):format(byte:byte())
  end))
end

---@param part string
---@param is_folder boolean
---@return string
local function encode_part(part, is_folder)
  if not (has_refused(part) or starts_badly(part) or is_folder and part:find("[. ]$")) then
    return part
  end
  local pieces = { "" }
  for character in part:gmatch(CHARACTER) do
    local written = (character == "%" or has_refused(character)) and escape(character) or character
    if #pieces[#pieces] + #written > LONGEST_PIECE then
      pieces[#pieces + 1] = ""
    end
    pieces[#pieces] = pieces[#pieces] .. written
  end
  for i, piece in ipairs(pieces) do
    -- A leading dot would hide it, or make it look like a temporary file.
    pieces[i] = (starts_badly(piece) or piece:sub(1, 1) == ".") and escape(piece:sub(1, 1)) .. piece:sub(2) or piece
  end
  return table.concat(pieces, CONTINUED .. "/") .. LAST_PIECE
end

--- The path, below the slots' folder and less any extension, of a valid name. "/" separates its parts.
---@param name string
---@param is_folder boolean?
---@return string
function file_names.encode(name, is_folder)
  return (name:gsub("([^/]+)(/?)", function(part, slash)
    return encode_part(part, is_folder or slash == "/") .. slash
  end))
end

--- The name that such a path stands for. One that `encode` did not make stands for itself.
---@param stored string
---@return string
function file_names.decode(stored)
  if not stored:find(LAST_PIECE, 1, true) then
    return stored
  end
  local name = stored:gsub("%" .. CONTINUED .. "/", ""):gsub("[^/]+", function(part)
    return part:sub(-#LAST_PIECE) == LAST_PIECE
      and part:sub(1, -#LAST_PIECE - 1):gsub("%%(%x%x)", function(digits)
        return string.char(tonumber(digits, 16))
      end)
  end)
  return file_names.encode(name) == stored and name or stored
end

return file_names
