-- Entities that are bare tables of components, as in an ECS: no classes, and no methods.

local savepoint = require("savepoint")

local SPRITES = { boat = { glyph = "B" }, buoy = { glyph = "o" } }

local world = savepoint.world({
  -- Asked about each plain table: those with a position are entities, and the rest are data.
  kind_of = function(value)
    return value.position and "Entity" or nil
  end,
})

local PAIR = { type = "record", fields = { x = "number", y = "number" } }
world:kind("Entity", {
  fields = {
    position = PAIR,
    velocity = { type = "record", fields = PAIR.fields, optional = true },
    tows = { type = "link", optional = true },
    sprite = "any",
  },
})

-- Sprites belong to the game, so a save holds only their names.
for name, sprite in pairs(SPRITES) do
  world:constant(name, sprite)
end

local function move()
  for _, entity in ipairs(world:roots()) do
    if entity.velocity then
      local position = entity.position
      position.x, position.y = position.x + entity.velocity.x, position.y + entity.velocity.y
    end
    if entity.tows then
      entity.tows.position = { x = entity.position.x - 1, y = entity.position.y }
    end
  end
end

local function show(title)
  local parts = {}
  for i, entity in ipairs(world:roots()) do
    parts[i] = ("%s at %g, %g"):format(entity.sprite.glyph, entity.position.x, entity.position.y)
  end
  print(("%-9s %s"):format(title, table.concat(parts, "; ")))
end

local buoy = world:add({ position = { x = 0, y = 0 }, sprite = SPRITES.buoy })
world:add({ position = { x = 1, y = 0 }, velocity = { x = 2, y = 0.5 }, tows = buoy, sprite = SPRITES.boat })

move()
local bytes = assert(world:encode())
show("Saved")
move()
show("Next tick")

assert(world:clear())
assert(world:restore(bytes))
show("Loaded")
move()
show("Next tick")
