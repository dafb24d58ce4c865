-- Finding the slots in a folder and in those below it.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local file_names = require("savepoint.store.file_names")
local names = require("savepoint.store.names")

---@class savepoint.Visit
---@field prefix string The folder's path below the slots' own, and a slash; or nothing.
---@field identity? string
---@field parent? savepoint.Visit

---@class savepoint.Search
---@field slots savepoint.SlotsState
---@field queue savepoint.Visit[]
---@field found table<string, true> By name.
---@field left number How many more files it may look at.

--- Links can form a circle.
---@param visit savepoint.Visit?
---@param identity string?
local function is_inside(visit, identity)
  while visit and visit.identity ~= identity do
    visit = visit.parent
  end
  return visit ~= nil
end

---@param search savepoint.Search
---@param visit savepoint.Visit
---@return true
local function search_folder(search, visit)
  local folder, seen = core.join(search.slots.dir, visit.prefix), {}
  visit.identity = visit.identity or select(3, core.file_info(folder))
  for _, file in ipairs(core.list_folder(folder)) do
    local stem = names.slot_of(file, search.slots.legacy_extension)
    if not seen[names.slot_of(file)] and search.left > 0 then
      search.left = search.left - 1
      local sort, _, identity = core.file_info(core.join(folder, file))
      if sort == "folder" and not is_inside(visit, identity) then
        search.queue[#search.queue + 1] = { prefix = visit.prefix .. file .. "/", identity = identity, parent = visit }
      elseif stem and sort ~= "folder" and sort ~= "other" then
        search.found[file_names.decode(visit.prefix .. stem)], seen[stem] = true, true
      end
    end
  end
  return true
end

--- The names of the slots, as a set, and the folders that it looked in. Those nearest the top come first. It raises
--- if a folder that it was given cannot be listed; one below them is passed over.
---@param slots savepoint.SlotsState
---@param prefixes string[]
---@param most_files number?
---@return table<string, true> names
---@return savepoint.Visit[] visits
return function(slots, prefixes, most_files)
  local search = { slots = slots, queue = {}, found = {}, left = most_files or math.huge }
  for i, prefix in ipairs(prefixes) do
    search.queue[i] = { prefix = prefix }
  end
  for _, visit in ipairs(search.queue) do
    if search.left <= 0 then
      break
    end
    local _, message, code = failure.catch(nil, search_folder, search, visit)
    if code == "limit" or code == "io" and not visit.parent then
      failure.raise(code, "%s", message)
    end
  end
  return search.found, search.queue
end
