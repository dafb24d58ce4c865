-- Giving a slot, with its backups, another name. Each step renames one file, and the slot's own file goes last. So
-- after a crash its save is under one name or the other, and after a failure every step can be undone.

local aside = require("savepoint.store.aside")
local copying = require("savepoint.store.copying")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local names = require("savepoint.store.names")
local protection = require("savepoint.store.protection")
local slot_files = require("savepoint.store.slot_files")
local slot_writing = require("savepoint.store.slot_writing")
local tables = require("savepoint.base.tables")
local verdicts = require("savepoint.store.verdicts")

---@class savepoint.Renaming
---@field from savepoint.SlotPlace
---@field to savepoint.SlotPlace
---@field forced? boolean
---@field version integer Of the save that moves. The game's is not known here.
---@field moves { from: string, to: string }[]
---@field unwanted string[] The replaced slot's sound saves, to remove once all has moved.
---@field numbers table<string, integer> By reason: the last that a move sets a file aside under.

---@param plan savepoint.Renaming
---@param path string
---@return savepoint.FileVerdict
local function judge(plan, path)
  local verdict = (slot_files.judge(plan.to, path, plan.version) or { verdict = "unreadable" }).verdict
  local _, code = verdicts.try(function()
    local bytes = verdict == "sound" and core.read_file(path, limits.NONE.bytes)
    return bytes and verdicts.is_binary(bytes) and core.decode(bytes, nil, limits.NONE) -- for the body's checksum
  end)
  return code == "corrupt" and "damaged" or code and "unreadable" or verdict
end

---@param plan savepoint.Renaming
---@param from string
---@param to string
local function add_move(plan, from, to)
  plan.moves[#plan.moves + 1] = { from = from, to = to }
end

---@param plan savepoint.Renaming
---@param path string
---@param verdict savepoint.FileVerdict
local function move_aside(plan, path, verdict)
  local last = plan.numbers[verdict]
  plan.numbers[verdict] = last and last + 1 or core.next_aside(aside.stem(plan.to.stem), core.verdicts[verdict])
  local kept = aside.path(plan.to.stem, verdict, plan.numbers[verdict])
  add_move(plan, path, kept)
  plan.unwanted[#plan.unwanted + 1] = verdict == "sound" and kept or nil
end

---@param path string
local function has_extension(path)
  return names.has_extension(select(2, core.split(path)))
end

--- Plans to clear the new name. Its sound save stays until the last step replaces it, under that step's extension.
---@param plan savepoint.Renaming
---@param replaced string[]
---@param destinations string[]
local function clear(plan, replaced, destinations)
  local is_replaced = tables.set_of(replaced)
  for _, path in ipairs(destinations) do
    if not is_replaced[path] and core.file_info(path) == "file" then
      if not plan.forced then
        slot_writing.refuse_plain_value()
      end
      move_aside(plan, path, "foreign")
    end
  end
  for i = #replaced, 1, -1 do
    local verdict = judge(plan, replaced[i])
    if i > 1 or verdict ~= "sound" or not (has_extension(replaced[1]) and has_extension(destinations[1])) then
      move_aside(plan, replaced[i], verdict)
    elseif replaced[1] ~= destinations[1] then
      add_move(plan, replaced[1], destinations[1])
    end
  end
end

--- Whether the two names differ only in what the file system ignores, such as letter case.
---@param from savepoint.SlotPlace
---@param to savepoint.SlotPlace
local function is_respelling(from, to)
  local path = slot_files.all(to)[1]
  if not path or slot_files.identity(from) ~= slot_files.identity(to) then
    return false
  end
  local folder, file = core.split(path)
  return not tables.set_of(core.list_folder(folder))[file]
end

---@param plan savepoint.Renaming
local function plan_moves(plan)
  local from, to = plan.from, plan.to
  local is_same = is_respelling(from, to)
  local sources, replaced = copying.check(from, to, plan.forced or is_same)
  if not is_same and slot_files.identity(from) == slot_files.identity(to) then
    failure.raise("invalid", "%s and %s are one slot", core.quote(from.name), core.quote(to.name))
  end
  local destinations = {}
  for i, path in ipairs(sources) do
    destinations[i] = to.stem .. path:sub(#from.stem + 1)
    if core.is_link(path) and core.split(path) ~= core.split(destinations[i]) then
      failure.raise("invalid", "%s is a symbolic link, which a move may break: use copy", failure.label(path))
    end
  end
  plan.version = (verdicts.of_file(sources[1]) or {}).version or 0
  core.make_folders((core.split(to.stem)))
  if not is_same then
    clear(plan, replaced, destinations)
  end
  for i = #sources, 1, -1 do
    add_move(plan, sources[i], destinations[i])
  end
end

---@param plan savepoint.Renaming
---@param progress { done: integer }
local function carry_out(plan, progress)
  local moves = plan.moves
  for i = 1, #moves do
    core.move_file(moves[i].from, moves[i].to)
    progress.done = i
    if i < #moves then -- or a power cut could keep a later step and lose this one
      core.sync_beside(moves[i].to)
    end
  end
end

---@param plan savepoint.Renaming
local function finish(plan)
  core.sync_beside(plan.to.stem)
  core.sync_beside(plan.from.stem)
  for _, path in ipairs(plan.unwanted) do
    pcall(core.remove_file, path)
  end
end

---@param from savepoint.SlotPlace
---@param to savepoint.SlotPlace
---@param forced boolean?
---@return true? renamed
---@return string? message
---@return savepoint.Code? code
return function(from, to, forced)
  local plan = { from = from, to = to, forced = forced, version = 0, moves = {}, unwanted = {}, numbers = {} }
  local _, message, code = failure.catch(nil, plan_moves, plan)
  if code then
    return nil, message, code
  end
  local moved, lifted, progress = protection.find(from), protection.find(to), { done = 0 }
  local held = moved[1] and { slot = to, reason = false }
  local earlier = to.slots.protections[to.stem]
  to.slots.protections[to.stem] = earlier or held -- now, while failing for lack of memory is harmless
  _, message, code = failure.catch(plan.moves[#plan.moves].from, carry_out, plan, progress)
  if code then
    for i = progress.done, 1, -1 do
      if not pcall(core.move_file, plan.moves[i].to, plan.moves[i].from) then
        break -- the next step back could land on this file
      end
    end
    return nil, message, code
  end
  protection.lift(moved)
  protection.lift(lifted)
  if held then
    held.reason, to.slots.protections[to.stem] = moved[1].reason, held
  end
  _, message, code = failure.catch(plan.moves[#plan.moves].to, finish, plan)
  if code then
    return nil, message .. " (the slot is renamed, but that may not outlast a power cut)", code
  end
  return true
end
