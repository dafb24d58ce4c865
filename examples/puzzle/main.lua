-- Push the crates ($) onto the goals (.), with undo and redo. Type one or more keys, then Enter.

local savepoint = require("savepoint")

local MAP = {
  "#######",
  "#     #",
  "#@$ . #",
  "# $ . #",
  "#######",
}
local STEPS = { a = { -1, 0 }, d = { 1, 0 }, w = { 0, -1 }, s = { 0, 1 } }

local world = savepoint.world()
world:kind("Piece", { all_fields = true })
local score = world:resource("score", { moves = 0 })

local function tile(x, y)
  return MAP[y]:sub(x, x)
end

local player
for y = 1, #MAP do
  for x, sign in MAP[y]:gmatch("()([@$])") do
    local piece = world:add({ save_kind = "Piece", sign = sign, x = x, y = y })
    player = sign == "@" and piece or player -- an undo reuses objects, so this stays good
  end
end

local history = world:history()
assert(history:mark())

local function piece_at(x, y)
  for _, piece in ipairs(world:roots()) do
    if piece.x == x and piece.y == y then
      return piece
    end
  end
end

local function push(piece, dx, dy)
  local x, y = piece.x + dx, piece.y + dy
  local crate = piece_at(x, y)
  if tile(x, y) == "#" or crate and not (piece == player and push(crate, dx, dy)) then
    return false
  end
  piece.x, piece.y = x, y
  return true
end

local function press(key)
  if key == "u" or key == "r" then
    local report, message = (key == "u" and history.undo or history.redo)(history)
    if not report then
      print("Sorry, " .. message .. ".")
    end
  elseif not STEPS[key] then
    print("No such key: " .. key)
  elseif push(player, STEPS[key][1], STEPS[key][2]) then
    score.moves = score.moves + 1
    assert(history:mark())
  end
end

--- Returns whether every goal has a crate.
local function draw()
  local is_solved = true
  for y, row in ipairs(MAP) do
    print((row:gsub("()([^#])", function(x, sign)
      local piece = piece_at(x, y)
      is_solved = is_solved and (sign ~= "." or piece ~= nil and piece ~= player)
      return piece and piece.sign or sign == "." and "." or " "
    end)))
  end
  print(("%s: %d"):format(is_solved and "Solved! Moves" or "Moves", score.moves))
  return is_solved
end

print("w a s d move, u undo, r redo, q quit")
draw()
for line in io.lines() do
  for key in line:lower():match("^[^q]*"):gmatch("%w") do
    press(key)
  end
  if line:find("[qQ]") or draw() then
    break
  end
end
