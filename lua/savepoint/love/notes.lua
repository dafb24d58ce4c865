-- What this module remembers about a LÖVE value. It is kept in the userdata's environment, where it lives exactly as
-- long as the value: LuaJIT never clears an entry of a weak table whose value leads back to its key.

---@diagnostic disable-next-line: deprecated
local get_environment, set_environment = debug.getfenv, debug.setfenv

---@class savepoint.love.Notes
---@field number? integer Of a body, fixture or joint: its name within its World.
---@field parts? table<integer, any> Of a World: its bodies, fixtures and joints, by number.
---@field world? any Of a part that a load built: its World, which LÖVE would not keep alive for it.
---@field fixture? any Of a shape: the fixture that it belongs to, or false.
---@field fixed? table Of a joint or a polygon: the saved form of what cannot change.

local IS_NOTES = {}

---@param value userdata
---@return savepoint.love.Notes
return function(value)
  local notes = get_environment(value)
  if not rawget(notes, IS_NOTES) then
    notes = { [IS_NOTES] = true }
    set_environment(value, notes)
  end
  return notes
end
