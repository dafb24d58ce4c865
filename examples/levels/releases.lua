-- The game's levels as it first shipped, and after a patch.

local function levels()
  return {
    harbor = {
      fixed = { { kind = "Door", name = "gate", state = "shut" } },
      items = { "lamp", "rope" },
    },
    mine = {
      fixed = { { kind = "Door", name = "hatch", state = "shut" }, { kind = "Boss", name = "troll", state = "awake" } },
      items = { "ore" },
    },
    lighthouse = {
      fixed = { { kind = "Boss", name = "keeper", state = "asleep" } },
      items = { "oil" },
    },
  }
end

local first = { version = 1, levels = levels() }

local patched = { version = 2, levels = levels(), migrations = {} }
table.insert(patched.levels.mine.fixed, { kind = "Door", name = "vault", state = "locked" })
patched.levels.harbor.items = { "lamp", "chain" }

-- A migration sees every record, in whichever level it waits.
patched.migrations[2] = function(snapshot)
  for _, record in ipairs(snapshot.objects) do
    if record.kind == "Item" and record.data.name == "rope" then
      record.data.name = "chain"
    end
  end
end

return { first = first, patched = patched }
