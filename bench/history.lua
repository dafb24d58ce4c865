-- A history of game.lua. Between marks 1% of the objects move, and one near the start comes or goes.

local game = require("game")
local levels = require("levels")
local measure = require("measure")

local MARKS = 600

--- A function that plays one frame.
---@param level table
---@param count integer
local function player(level, count)
  local seed, visitors = 7, 0
  local function random(limit)
    seed = seed * 48271 % 2147483647
    return seed % limit
  end
  return function()
    for _ = 1, count / 100 do
      local zone = level.children[random(#level.children) + 1]
      local position = zone.children[random(#zone.children) + 1].position
      position.x, position.y, position.z = random(1000000) / 97, random(10000) / 89, random(1000000) / 83
    end
    local first = level.children[1].children
    if first[1].save_id:find("^visitor") then
      table.remove(first, 1)
    else
      visitors = visitors + 1
      local visitor = { save_id = "visitor_" .. visitors, position = { x = 0, y = 0, z = 0 }, health = 1 }
      table.insert(first, 1, setmetatable(visitor, game.Actor))
    end
  end
end

local function heap()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count") * 1024
end

---@param name string
---@param bytes number
---@param save string
---@param most number? the target
local function beside_save(name, bytes, save, most)
  local row = measure.size_row(name, bytes, #save)
  row.ratio, row.unit, row.at_most = bytes / #save, "times the bytes", most
  return row
end

---@param bench savepoint.Bench
---@param count integer
---@param marks integer
local function run(bench, count, marks)
  local level = game.build(count)
  local world, play = levels.with_hooks(level), player(level, count)
  local history, first = world:history({ keep = marks }), game.digest(level)
  local save = assert(world:encode({ compress = false }))
  local heap_before = heap()
  for _ = 1, marks do
    assert(history:mark())
    play()
  end
  local heap_growth, _, _, bytes = math.max(heap() - heap_before, 0), history:marks()

  local function after(prepare, work)
    return { prepare = prepare, run = work }
  end
  local function go(number)
    return function()
      return assert(history:go(number))
    end
  end
  -- A load forgets the marks, so it has a world of its own.
  local other = levels.with_hooks(game.build(count))
  local seconds = measure.race({
    go = after(go(marks), go(1)),
    load = function()
      return other:restore(save)
    end,
  })
  assert(game.digest(level) == first, "the first mark is not the level as it was")
  assert(history:go(marks))

  local function mark()
    return history:mark()
  end
  local function undo()
    return history:undo()
  end
  local near = measure.race({
    encode = after(play, function()
      return world:encode()
    end),
    mark = after(play, mark),
    undo_play = after(play, undo),
    undo_mark = after(function()
      assert(mark())
      play()
      assert(mark())
    end, undo),
  })

  bench.section(("History: %d marks of game.lua at %d objects"):format(marks, count), "beside")
  bench.row(beside_save("the marks, beside one uncompressed save", bytes, save, 15))
  bench.row(beside_save("what Lua's heap grew by, beside the same", heap_growth, save))
  bench.row(measure.time_row("mark, beside encode", near.mark, near.encode, 1.5))
  bench.row(measure.time_row("undo after play, beside encode", near.undo_play, near.encode, 2))
  bench.row(measure.time_row("undo to the mark before, beside encode", near.undo_mark, near.encode, 2))
  bench.row(measure.time_row("go from the last mark to the first, beside a restore", seconds.go, seconds.load, 1))
end

---@param bench savepoint.Bench
return function(bench)
  run(bench, 2000, bench.quick and 20 or MARKS)
  if not bench.quick then
    run(bench, 100000, MARKS)
  end
end
