-- The harbor as a game file, for `savepoint run` and `savepoint check --game`:
--   savepoint run game.lua --steps 4 --every 1 --script script.json --snapshot open,bites --events all

local level = require("level")
local world = level.build()

return world, function(_, input, emit)
  if input then
    local action = assert(level.actions[input], "the input must be flip, bite, plug or crate")
    action(world)
    emit(input)
  end
end
