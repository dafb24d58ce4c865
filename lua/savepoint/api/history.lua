-- `world:history`, and a history's methods.

local arguments = require("savepoint.base.arguments")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local going = require("savepoint.history.going")
local marks = require("savepoint.history.marks")
local state_of_world = require("savepoint.world.state")
local world_options = require("savepoint.world.options")

---@class savepoint.HistoryOptions
---@field keep? integer The most marks that it holds. Default 100.
---@field dangling? "error"|"drop"|"include" As for a save.

---@class savepoint.Mark
---@field number integer
---@field label? any

local DEFAULT_KEEP, MOST_KEPT = 100, 1000000000
local RULES = { keep = arguments.whole(1, MOST_KEPT), dangling = world_options.SAVE_RULES.dangling }
local NUMBER = arguments.rule("a whole number", function(value)
  return type(value) == "number" and core.to_id(value)
end)

-- A history keeps its state under this key, out of the game's reach.
local STATE = {}

--- Earlier states of one world, in memory.
---@class savepoint.History
local History = {}

local METATABLE = { __index = History, __name = "savepoint.history" }

---@param history any
---@param call string
---@return savepoint.HistoryState
local function state_of(history, call)
  return arguments.receiver_state(call, history, STATE, "a history")
end

function METATABLE.__tostring(history)
  local own = state_of(history, "tostring")
  local numbers, bytes = core.list_marks(own.marks)
  local at = numbers[1] and (", at mark %d"):format(core.nearby_marks(own.marks)) or ""
  return ("a history with %d of at most %d marks, in %d bytes%s"):format(#numbers, own.keep, bytes, at)
end

---@param history savepoint.History
---@param call string
---@param work function
---@param argument any
local function run(history, call, work, argument)
  local own = state_of(history, call)
  state_of_world.require_idle(own.world, call)
  local result, message, code = failure.catch(nil, state_of_world.exclusively, own.world, call, work, own, argument)
  if own.is_inexact and not own.world.job then -- an after_load hook may have begun one
    pcall(state_of_world.exclusively, own.world, call, marks.note_residue, own) -- the outcome stands without it
  end
  if result then
    return result
  end
  return nil, message, code
end

--- Remembers the world, and forgets the marks after the current one.
---@param label any
---@return integer? number
---@return string? message
---@return savepoint.Code? code
function History:mark(label)
  return run(self, "mark", marks.mark, label)
end

--- Gives the world the save data of a mark, which becomes the current one.
---@param number integer
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function History:go(number)
  state_of(self, "go")
  arguments.check("go", "the mark's number", number, NUMBER)
  return run(self, "go", going.go, core.to_id(number))
end

--- Goes to the current mark if the world differs from it, and marks the world for `redo`. Else to the mark before.
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function History:undo()
  return run(self, "undo", going.undo)
end

--- Goes to the mark after the current one.
---@return savepoint.LoadReport? report
---@return string? message
---@return savepoint.Code? code
function History:redo()
  return run(self, "redo", going.redo)
end

--- The marks, oldest first.
---@return savepoint.Mark[]
---@return integer? current the number of that mark
---@return integer bytes that they all take
function History:marks()
  local own, list = state_of(self, "marks"), {}
  local numbers, bytes = core.list_marks(own.marks)
  for position, number in ipairs(numbers) do
    list[position] = { number = number, label = own.labels[number] }
  end
  return list, (core.nearby_marks(own.marks)), bytes
end

--- A mark as a plain table.
---@param number integer
---@return savepoint.Snapshot? snapshot
---@return string? message
---@return savepoint.Code? code
function History:snapshot(number)
  state_of(self, "snapshot")
  arguments.check("snapshot", "the mark's number", number, NUMBER)
  return run(self, "snapshot", marks.snapshot, core.to_id(number))
end

---@class savepoint.World
local World = {}

--- Starts a history of this world, with no marks. A load or `clear` makes it forget those that it has.
---@param options savepoint.HistoryOptions?
---@return savepoint.History
function World:history(options)
  local world = state_of_world.of_idle(self, "history")
  local resolved = world_options.of_call(world, "history", options, RULES)
  local keep = core.to_id(options and options.keep or DEFAULT_KEEP)
  return setmetatable({ [STATE] = marks.new(world, resolved, keep) }, METATABLE)
end

return World
