-- What `--stash` and `--live` pick. An object's place is the name of its stash, or nil if it is live.

local core = require("savepoint.core")
local notation = require("savepoint.inspect.notation")
local stash_list = require("savepoint.inspect.stash_list")
local tables = require("savepoint.base.tables")

local ROOM = 400

--- Raises for a name that no stash has.
---@param snapshot savepoint.Snapshot
---@param wanted string[]
local function expect_stashes(snapshot, wanted)
  local names = {}
  for position, stash in ipairs(stash_list(snapshot)) do
    names[position] = stash.name
  end
  local is_present = tables.set_of(names)
  for _, name in ipairs(wanted) do
    if not is_present[name] then
      local others = names[1] and "there are: " .. notation.items(names, ROOM) or "there are none"
      error(("no stash has the name %s (%s)"):format(core.quote(name), others), 0)
    end
  end
end

---@param snapshot savepoint.Snapshot
---@param given { stash: string[], live: boolean? }
---@return fun(stash: string?): boolean is_wanted
return function(snapshot, given)
  if given.stash[1] then
    expect_stashes(snapshot, given.stash)
  end
  local is_named, wants_all = tables.set_of(given.stash), not (given.stash[1] or given.live)
  return function(stash)
    return wants_all or is_named[stash] or not stash and given.live or false
  end
end
