-- Several threads require savepoint at once, before the game does, and each makes a background save.

local THREAD = [[
  local number = ...
  local world = require("savepoint").world()
  world:resource("purse", { gold = number })
  assert(world:save_async(("%s/%d.sav"):format(os.getenv("SAVES"), number)):wait())
]]

love.filesystem.setRequirePath(love.filesystem.getRequirePath() .. ";lib/?.lua;lib/?/init.lua")

function love.load()
  local threads, gold = {}, 0
  for number = 1, tonumber(os.getenv("THREADS")) do
    threads[number] = love.thread.newThread(THREAD)
    threads[number]:start(number)
  end
  for _, thread in ipairs(threads) do
    thread:wait()
    assert(not thread:getError(), thread:getError())
  end
  local savepoint = require("savepoint")
  for number in ipairs(threads) do
    gold = gold + assert(savepoint.read(("%s/%d.sav"):format(os.getenv("SAVES"), number))).resources.purse.gold
  end
  print("gold: " .. savepoint.decode(assert(savepoint.encode(gold))))
  love.event.quit()
end
