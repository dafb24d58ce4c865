-- A small game for the savepoint command's specs: a docker walks along a quay, picks up crates, and opens a gate.

local savepoint = require("savepoint")

local level = ... or "quay"
local world = savepoint.world({ version = 2, level = level })
local Docker, Crate, Gate, Colour = {}, {}, {}, {}

world:type("Colour", { class = Colour })
local fish = world:constant("fish", { smell = "strong" })
local score = world:resource("score", { points = 0 })
world:resource("weather", { wind = 3 })

world:kind("Crate", { class = Crate, fields = { x = "number", cargo = "any", paint = "Colour" } })
world:kind("Gate", { class = Gate, fields = { open = { type = "boolean", default = false } } })
world:kind("Docker", {
  class = Docker,
  children = "load",
  fields = {
    x = "number",
    health = { type = "integer", default = 100 },
    load = { type = "list", of = "link" },
    gate = "link",
    watching = { type = "link", weak = true },
  },
})

local function make_crate(id, x)
  local paint = setmetatable({ red = 1, green = 0.5 }, Colour)
  return setmetatable({ save_id = id, x = x, cargo = fish, paint = paint }, Crate)
end

local gate = world:add(setmetatable({ save_id = "gate", open = false }, Gate))
local docker = { save_id = "docker", x = 0.0, health = 100, load = { make_crate("first", 0) }, gate = gate }
world:add(setmetatable(docker, Docker))

local function step(tick, input, emit)
  docker.x = docker.x + 1 / 3
  if input == "lift" then
    local crate = make_crate(nil, tick)
    table.insert(docker.load, crate)
    score.points = score.points + 10
    emit("lifted", { crate = crate, score = score.points })
  elseif input == "open" then
    gate.open = true
    print("the gate creaks")
    emit("opened", gate)
  elseif input == "trip" then
    error("the docker fell in")
  end
end

return world, step
