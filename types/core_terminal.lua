---@meta
-- What the C core does for the command, for the type checker: csrc/module/terminal.c.

---@class savepoint.core
---@field print fun(text: string, as_error?: boolean): boolean
---@field use_terminal fun(): boolean
---@field argument_as_utf8 fun(given: string, from_end: integer): string
