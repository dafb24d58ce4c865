---@meta savepoint.core
-- The C core, for the type checker. csrc/module/ says what each function does.

---@class savepoint.core
---@field metatables table<string, table>
---@field [string] function
local core = {}

return core
