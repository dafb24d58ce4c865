-- A server loop that autosaves, and a load menu that shows each save's thumbnail from its header alone.

local savepoint = require("savepoint")

-- A real server would use a lasting folder, such as savepoint.user_dir("ferry").
local folder = savepoint.uuid()
local slots = savepoint.slots(folder)

local world = savepoint.world()
world:kind("Ferry", { fields = { mile = "integer" } })
local ferry = world:add({ save_kind = "Ferry", mile = 0 })
local clock = world:resource("clock", { tick = 0 })

-- Any bytes will do: a game with graphics puts a PNG here.
local function thumbnail()
  return ("~"):rep(ferry.mile) .. "\\_/" .. ("~"):rep(20 - ferry.mile)
end

local function run_until(last_tick)
  while clock.tick < last_tick do
    clock.tick = clock.tick + 1
    ferry.mile = math.floor(clock.tick / 30)
    if clock.tick % 100 == 0 then
      assert(slots:autosave(world, { keep = 3, meta = { tick = clock.tick, thumbnail = thumbnail() } }))
    end
  end
end

run_until(550)
print(("The server stops at tick %d, mile %d. Of five autosaves, it has kept:"):format(clock.tick, ferry.mile))

local menu = assert(slots:list())
for i, slot in ipairs(menu) do
  print(("  %d. %s  tick %d"):format(i, slot.meta.thumbnail, slot.meta.tick))
end

assert(slots:load(menu[1].name, world))
print(("It goes on from the newest: tick %d, mile %d."):format(clock.tick, ferry.mile))

for _, slot in ipairs(menu) do
  assert(slots:delete(slot.name))
end
assert(os.execute("rmdir " .. folder)) -- on Windows, os.remove takes only files
