-- Run by host.c: `host game.lua SAVE`. Each run loads the ship, sails it on, and saves it in the background.

local savepoint = require("savepoint")

local path = ...

local world = savepoint.world()
world:type("Body", {
  class = engine.Body,
  encode = function(body)
    return { engine.position(body) }
  end,
  decode = function(position)
    return engine.new_body(position[1], position[2])
  end,
})
world:kind("Ship", { fields = { body = "Body" } })

local ship = world:add({ save_id = "ship", save_kind = "Ship", body = engine.new_body(0, 0) })

local report, message, code = world:load(path)
assert(report or code == "not_found", message)

local x, y = engine.position(ship.body)
print(("%s: the ship is at %g, %g"):format(report and "loaded" or "new game", x, y))

ship.body = engine.new_body(x + 1.5, y - 2)
world:save_async(path)
