-- The ground of the level. It is part of the game, so no save holds it.

local ROWS = {
  "~~~~~~~~~~~~~~~~~~~~",
  "~..........#######~~",
  "~..........#_____#~~",
  "~..........#_____#~~",
  "~..........______#~~",
  "~..........#_____#~~",
  "~..........#######~~",
  "~.................~~",
  "~~~==~~~~=~~~~~~==~~",
  "~~~==~~~~~~~~~~~==~~",
  "~~~==~~~===~~~~~==~~",
  "~~~~~~~~===~~~~~~~~~",
  "~~~~~~~~~~~~~~~~~~~~",
}

local GROUND = { ["."] = "quay", ["="] = "pier", ["#"] = "wall", ["_"] = "floor" }

local map = { WIDTH = #ROWS[1], HEIGHT = #ROWS }

function map.ground(x, y)
  return GROUND[(ROWS[y] or ""):sub(x, x)] or "water"
end

return map
