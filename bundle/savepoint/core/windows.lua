-- package.loadlib and os.rename for UTF-8 paths. Lua's own take the local code page, which may lack a player's name.

local ffi = require("ffi")

-- Under names of their own, since a game may have declared these with other types.
ffi.cdef([[
  int savepoint_widen(unsigned, unsigned long, const char *, int, wchar_t *, int) __asm__("MultiByteToWideChar");
  void *savepoint_load_library(const wchar_t *) __asm__("LoadLibraryW");
  int savepoint_move(const wchar_t *, const wchar_t *, unsigned long) __asm__("MoveFileExW");
  unsigned long savepoint_last_error(void) __asm__("GetLastError");
]])

local CP_UTF8, MOVEFILE_REPLACE_EXISTING = 65001, 1

local windows = {}

---@param path string
local function widen(path)
  local wide = ffi.new("wchar_t[?]", #path + 1)
  ffi.C.savepoint_widen(CP_UTF8, 0, (path:gsub("/", "\\")), #path, wide, #path)
  return wide
end

--- Once a DLL is in the process, its bare name finds it.
---@param path string
---@param symbol string
function windows.loadlib(path, symbol)
  if ffi.C.savepoint_load_library(widen(path)) == nil then
    return nil, ("Windows cannot load it (error %d)"):format(ffi.C.savepoint_last_error())
  end
  return package.loadlib(path:match("[^/]*$"), symbol)
end

---@param from string
---@param to string
function windows.rename(from, to)
  ffi.C.savepoint_move(widen(from), widen(to), MOVEFILE_REPLACE_EXISTING)
end

return windows
