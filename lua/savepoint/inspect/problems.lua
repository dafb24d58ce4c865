-- Everything that would make a save fail. It is a save whose walk and check go on, where they would have stopped.

local checks = require("savepoint.image.checks")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local formats = require("savepoint.value.formats")
local headers = require("savepoint.image.headers")
local notation = require("savepoint.inspect.notation")
local saving = require("savepoint.save.saving")
local shelved = require("savepoint.save.shelved")
local state_of_world = require("savepoint.world.state")
local views = require("savepoint.image.views")
local walks = require("savepoint.world.walks")

---@class savepoint.Problem
---@field kind? string For a resource, "resource" and its name.
---@field path string In the save data; empty if it is about the object as a whole. `[]` stands for several keys.
---@field count integer How often it comes.
---@field id? savepoint.Id Of the first object that has it.
---@field message string What a save would say of that one, with the fix.

--- What the core notes, one after another in a list.
---@class savepoint.Complaint
---@field entry? integer
---@field message string
---@field path? string
---@field cause? string The rest of the message after the path, or else after the object's name.

local MOST_WIDTH = 40
-- Each problem's cause, for printing.
local CAUSES = setmetatable({}, { __mode = "k" })

local METATABLE = { __name = "savepoint.problems" }

---@param problems savepoint.Problem[]
function METATABLE.__tostring(problems)
  local rows, widths = { { "kind", "path", "count", "cause and fix" } }, { 0, 0, 0 }
  for position, problem in ipairs(problems) do
    local kind, cause = failure.label(problem.kind or ""), failure.label(CAUSES[problem] or problem.message)
    rows[position + 1] = { kind, problem.path, ("%d"):format(problem.count), cause }
  end
  for _, row in ipairs(rows) do
    for column = 1, #widths do
      widths[column] = math.min(math.max(widths[column], #row[column]), MOST_WIDTH)
    end
  end
  local lines = { problems[1] and notation.count(#problems, "problem") or "no problems" }
  local pattern = ("  %%s%%s  %%s%%s  %%%ds  %%s"):format(widths[3])
  for _, row in ipairs(problems[1] and rows or {}) do
    local kind_gap, path_gap = (" "):rep(widths[1] - #row[1]), (" "):rep(widths[2] - #row[2])
    lines[#lines + 1] = pattern:format(row[1], kind_gap, row[2], path_gap, row[3], row[4])
  end
  return table.concat(lines, "\n")
end

--- Calls `work`, and makes a complaint of its failure.
---@param complaints savepoint.Complaint[]
---@param work function
---@return any
local function attempt(complaints, work, ...)
  local result, message = failure.catch(nil, work, ...)
  complaints[#complaints + 1] = message and { message = message }
  return result
end

---@param call savepoint.Call
---@param state savepoint.State
---@param options savepoint.Options
---@param live savepoint.View
---@param complaints savepoint.Complaint[]
local function check(call, state, options, live, complaints)
  if state.shelf then
    attempt(complaints, shelved.mark, state.shelf, live)
  end
  for entry in pairs(live.broken) do
    live.fates[entry] = "stashed" -- it has no record to check, and links to it are sound
  end
  local drops = options.dangling == "drop"
  checks.run(call, live, { purpose = "save", strict = options.strict, drops_dangling = drops, complaints = complaints })
  local is_faulty = {}
  for _, complaint in ipairs(complaints) do
    is_faulty[complaint.entry or false] = true
  end
  local read = checks.has_validate(live) and views.reader(call, live, state.registry, live.image:ids(), true)
  for _, entry in ipairs(read and views.order(live) or {}) do
    if not (is_faulty[entry] or live.fates[entry]) then
      local objection, message = failure.catch(nil, checks.objection, live, read, entry)
      local subject = live.image:describe(entry) .. ": "
      message = objection and subject .. objection or message
      complaints[#complaints + 1] = message and { entry = entry, message = message, cause = message:sub(#subject + 1) }
    end
  end
end

--- The cause without what differs from one object to the next: IDs, values and the traceback.
---@param cause string
local function sort_of(cause)
  if cause:find("^cannot save") then
    return cause
  end
  return (cause:gsub("\\.", ""):gsub('%b""', "#"):gsub("%-?%d[%d.e+-]*", "#"))
end

---@param live savepoint.View?
---@param entry integer?
---@return string? kind
---@return savepoint.Id? id
local function name_subject(live, entry)
  if not (live and entry) then
    return nil
  elseif entry <= live.image:counts() then
    return "resource " .. live.image:id(entry)
  end
  return views.kind(live, entry).name, live.image:id(entry)
end

---@param live savepoint.View?
---@param complaints savepoint.Complaint[]
---@return savepoint.Problem[]
local function group(live, complaints)
  local problems, by_sort, is_counted = {}, {}, {}
  for _, complaint in ipairs(complaints) do
    local kind, id = name_subject(live, complaint.entry)
    local path, message = complaint.path or "", complaint.message:match("^(.-)\nstack traceback:") or complaint.message
    local cause = message:sub(#complaint.message - #(complaint.cause or complaint.message) + 1)
    local general_path = path:gsub("%[[%d.e+-]+%]", "[]")
    local sort = table.concat({ kind or "", general_path, sort_of(cause) }, "\0")
    local problem = by_sort[sort] or { kind = kind, path = path, count = 0, id = id, message = message }
    problems[#problems + 1] = not by_sort[sort] and problem or nil
    by_sort[sort], CAUSES[problem] = problem, CAUSES[problem] or cause
    -- The walk and the check may both find it.
    local occurrence = ("%s\0%s\0%s"):format(complaint.entry or message, path, sort)
    problem.count, is_counted[occurrence] = problem.count + (is_counted[occurrence] and 0 or 1), true
    problem.path = problem.path == path and path or general_path
  end
  return setmetatable(problems, METATABLE)
end

---@param call savepoint.Call
---@param state savepoint.State
---@param options savepoint.Options
local function find(call, state, options)
  local complaints = {}
  local live = attempt(complaints, walks.to_save, call, state, options, complaints)
  if live then
    attempt(complaints, check, call, state, options, live, complaints)
  end
  attempt(complaints, headers.pack, { meta = options.meta }, state.registry, options.limits)
  if not complaints[1] then -- what is left shows only in the save as a whole, such as its size
    local draft = attempt(complaints, saving.make_draft, call, state, options, formats.choose(options))
    if draft and draft.json then
      attempt(complaints, core.frame, draft)
    elseif draft then
      core.free(draft.body)
    end
  end
  return group(live, complaints)
end

---@param state savepoint.State
---@param options savepoint.Options
---@return savepoint.Problem[]
return function(state, options)
  return (state_of_world.exclusively(state, "problems", find, options))
end
