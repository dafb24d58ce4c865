package.cpath = love.filesystem.getSourceBaseDirectory() .. "/?.so;" .. package.cpath
local savepoint = require("savepoint")

function love.load()
  local bytes = assert(savepoint.encode({ gold = 12 }, { compress = true }))
  print("gold: " .. savepoint.decode(bytes).gold)
  love.event.quit()
end
