-- A load menu reads headers alone, so the size of the saves behind it should not matter.

local game = require("game")
local levels = require("levels")
local measure = require("measure")
local savepoint = require("savepoint")

local THUMBNAIL_BYTES = 8192

--- Stands for a PNG: no part of it repeats.
local function make_thumbnail()
  local bytes = {}
  for i = 1, THUMBNAIL_BYTES do
    bytes[i] = string.char(math.random(0, 255))
  end
  return table.concat(bytes)
end

--- Slots that all hold the same save, and its size.
---@param folder string
---@param count integer
---@param objects integer
---@param thumbnail string?
local function fill(folder, count, objects, thumbnail)
  local slots, world = savepoint.slots(folder), levels.with_hooks(game.build(objects))
  local report = assert(slots:save("slot_1", world, { meta = { played = 3600, thumbnail = thumbnail } }))
  local first = assert(io.open(assert(slots:path("slot_1")), "rb"))
  local bytes = first:read("*a")
  first:close()
  for number = 2, count do
    local copy = assert(io.open(assert(slots:path("slot_" .. number)), "wb"))
    assert(copy:write(bytes))
    assert(copy:close())
  end
  return slots, report.bytes
end

---@param bench savepoint.Bench
return function(bench)
  local count, objects, thumbnail = bench.quick and 10 or 500, bench.quick and 1000 or 20000, make_thumbnail()
  local function lister(slots)
    return function()
      local list = assert(slots:list())
      return #list == count and list[count].meta.played and list
    end
  end
  local large, large_bytes = fill(bench.folder .. "/large", count, objects, thumbnail)
  local seconds = measure.race({
    large = lister(large),
    small = lister((fill(bench.folder .. "/small", count, 10, thumbnail))),
    bare = lister((fill(bench.folder .. "/bare", count, 10))),
  }, measure.wall_time)

  local function row(name, small_seconds)
    local compared = measure.speed_row(name, seconds.large, small_seconds)
    compared.ratio, compared.unit = seconds.large / small_seconds, "times the time"
    bench.row(compared)
  end
  local title = "A load menu: %d saves of %s, each with a thumbnail of %s"
  bench.section(title:format(count, measure.size(large_bytes), measure.size(THUMBNAIL_BYTES)), "saves of 10 objects")
  row("list, where the small saves have thumbnails too", seconds.small)
  row("list, where they have none", seconds.bare)
end
