-- Worlds that one process saves and another loads. Each gives a world, its root, and a check of a loaded root.

local savepoint = require("savepoint")

local large = {}

function large.level()
  local game, world = dofile("bench/workloads/game.lua"), savepoint.world()
  for _, name in ipairs({ "Area", "Actor", "Chest" }) do
    world:kind(name, { class = game[name] })
  end
  return world, game
end

--- Penlight classes that inherit their hooks, and a function that builds them from ISO 3166-2 (Debian's iso-codes).
function large.atlas()
  local class, world = require("pl.class"), savepoint.world()
  local Place = class()
  function Place:_init(id, rows)
    self.save_id, self.rows, self.children = id, rows, {}
  end
  function Place:get_save_data()
    return { rows = self.rows, children = self.children }
  end
  function Place:apply_save_data(data)
    self.rows, self.children = data.rows, data.children
  end
  local Atlas, Country = class(Place), class(Place)
  world:kind("Atlas", { class = Atlas })
  world:kind("Country", { class = Country })
  return world, function()
    local rows = assert(savepoint.read("/usr/share/iso-codes/json/iso_3166-2.json"))["3166-2"]
    local atlas = Atlas("atlas", rows)
    for _, row in ipairs(rows) do
      local code = row.code:sub(1, 2)
      atlas.children[code] = atlas.children[code] or Country(code, {})
      table.insert(atlas.children[code].rows, row)
    end
    return atlas
  end
end

return large
