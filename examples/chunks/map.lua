-- An endless map. The nine chunks around the player are in play, and every other that has been seen is stashed.

local savepoint = require("savepoint")
local things = require("things")

local Map = {}
Map.__index = Map

local function name_of(x, y)
  return ("chunk %d,%d"):format(x, y)
end

function Map.new()
  local world = savepoint.world()
  world:kind("Chunk", { all_fields = true })
  things.register(world)
  return setmetatable({
    world = world,
    player = world:resource("player", { x = 0, y = 0 }),
    clock = world:resource("clock", { now = 0, timers = {} }),
  }, Map)
end

-- A timer knows the chunk of its object, so that it can leave play with it.
function Map:after(seconds, thing, method)
  local timer = { due = self.clock.now + seconds, chunk = thing.chunk, callback = savepoint.bind(thing, method) }
  table.insert(self.clock.timers, timer)
end

-- Takes the timers that `is_chosen` picks off the clock, and returns them.
function Map:take_timers(is_chosen)
  local chosen, others = {}, {}
  for _, timer in ipairs(self.clock.timers) do
    table.insert(is_chosen(timer) and chosen or others, timer)
  end
  self.clock.timers = others
  return chosen
end

function Map:wait(seconds)
  self.clock.now = self.clock.now + seconds
  for _, timer in ipairs(self:take_timers(function(timer) return timer.due <= self.clock.now end)) do
    timer.callback()
  end
end

function Map:put_away(chunk)
  local timers = self:take_timers(function(timer) return timer.chunk == chunk end)
  assert(self.world:stash(chunk.save_id, { chunk }, { with = timers }))
end

-- Timers are due at a time, not after one, so those that fell due meanwhile go off at once.
function Map:bring_back(name)
  for _, timer in ipairs(assert(self.world:unstash(name)).with) do
    table.insert(self.clock.timers, timer)
  end
  self:wait(0)
end

-- The chunk at that place: in play already, brought back, or new.
function Map:chunk(x, y)
  local name = name_of(x, y)
  if self.world:stash_of(name) then
    self:bring_back(name)
  end
  return self.world:get(name) or self.world:add({ save_kind = "Chunk", save_id = name, x = x, y = y, children = {} })
end

function Map:place(thing, x, y)
  thing.chunk = self:chunk(x, y)
  table.insert(thing.chunk.children, thing)
  return thing
end

-- A link into a stashed chunk is a ref. This brings the chunk back, which makes the link an object again.
function Map:follow(holder, key)
  local name = self.world:stash_of(holder[key])
  if name then
    self:bring_back(name)
  end
  return holder[key]
end

function Map:move_to(x, y)
  self.player.x, self.player.y = x, y
  for _, chunk in ipairs(self.world:roots()) do
    if math.abs(chunk.x - x) > 1 or math.abs(chunk.y - y) > 1 then
      self:put_away(chunk)
    end
  end
  for near_x = x - 1, x + 1 do
    for near_y = y - 1, y + 1 do
      self:chunk(near_x, near_y)
    end
  end
end

return Map
