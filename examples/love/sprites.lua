-- How each ground and each kind of thing looks, on a square 40 wide with its centre at 0, 0.

local map = require("map")
local paint = require("paint")

local box, line, oval = paint.box, paint.line, paint.oval

local sprites = {}

local function shadow(width)
  oval(0x000000, 0, 14, width, 5, 0.2)
end

function sprites.water(x, y, time)
  local above = map.ground(x, y - 1)
  if above == "pier" then
    box(0x10405c, -20, -20, 40, 12, 0, 0.5)
    box(0x5c3d26, -17, -20, 6, 13, 2)
    box(0x5c3d26, 11, -20, 6, 13, 2)
  elseif above ~= "water" then
    box(0x10405c, -20, -20, 40, 19, 0, 0.4)
    box(0x8a806d, -20, -20, 40, 11)
    box(0xd9f1f5, -20, -9, 40, 2 + math.sin(time * 2 + x), 0, 0.6)
  elseif (x * 3 + y * 5) % 4 == 0 then
    local drift = math.sin(time + x * 2 + y) * 4
    box(0x7cc4d8, drift - 10, -3, 16, 2.5, 1, 0.55)
    box(0x7cc4d8, -drift, 4, 10, 2.5, 1, 0.35)
  end
end

local STONES = { 0xd9cfb6, 0xd4c9af, 0xddd3bc, 0xd1c6ab }

function sprites.quay(x, y)
  box(0xc2b79d, -20, -20, 40, 40)
  for i = 0, 3 do
    local shade = STONES[math.floor(love.math.noise(x * 3.7 + i * 0.9, y * 5.3 + i) * 3.99) + 1]
    box(shade, i % 2 * 20 - 19.5, math.floor(i / 2) * 20 - 19.5, 19, 19, 3)
  end
end

function sprites.pier(x, y)
  box(0x6b482c, -20, -20, 40, 40)
  for i = 0, 3 do
    box((x + y + i) % 3 == 0 and 0xa87a4c or 0xb58655, -20, i * 10 - 20, 40, 9)
  end
end

function sprites.floor(x)
  box(0x5f4a3c, -20, -20, 40, 40)
  box(x % 2 == 0 and 0x7a6150 or 0x755c4b, -20, -20, 19, 40)
  box(0x7f6654, 0, -20, 19, 40)
end

function sprites.wall(x, y)
  box(0xa34936, -20, -20, 40, 40)
  for i = 0, 15 do
    box((i * 7 + x + y) % 5 == 0 and 0xc2624a or 0xb5543f, i % 4 * 10 - 20, math.floor(i / 4) * 10 - 20, 9, 9, 2)
  end
  if map.ground(x, y + 1) ~= "wall" then
    box(0x6e2f26, -20, 2, 40, 18)
    box(0x8c3d30, -19, 3, 18, 7)
    box(0x8c3d30, 1, 3, 18, 7)
    box(0x8c3d30, -20, 12, 9, 7)
    box(0x8c3d30, -9, 12, 18, 7)
    box(0x8c3d30, 11, 12, 9, 7)
  end
end

function sprites.Door(door)
  box(0x2f6f5e, -8, -20, 16, door.open and 5 or 40, 2)
  if not door.open then
    box(0x3f8f79, -5, -16, 10, 14, 1)
    box(0x3f8f79, -5, 2, 10, 14, 1)
  end
  oval(door.open and 0x7ee08a or 0xffb199, 0, -30, 4.5)
end

function sprites.Switch(switch)
  local lean = switch.door.open and 10 or -10
  shadow(14)
  line(0xdfe5e8, 4, 0, 8, lean, -10)
  box(0x3d4852, -13, 4, 26, 11, 4)
  oval(switch.door.open and 0x5fd070 or 0xe5533d, lean, -11, 6)
end

function sprites.Crate(crate)
  local dark, light = 0x8a5a2b, 0xd9a259
  if crate.afloat then
    dark, light = 0x5d5638, 0x9a8a58
    box(0xd9f1f5, -20, -19, 40, 39, 6, 0.5)
  else
    box(0x000000, -15, -12, 35, 32, 4, 0.2)
  end
  box(dark, -17, -17, 34, 34, 3)
  box(light, -13, -13, 26, 26)
  line(dark, 3, -13, -13, 13, 13)
  line(dark, 3, -13, 13, 13, -13)
end

function sprites.Coin(coin, time)
  local width = 7.5 + 1.5 * math.sin(time * 4 + coin.x)
  shadow(7)
  oval(0xc98a12, 0, 0, width + 1.5, 10.5)
  oval(0xffd447, 0, 0, width, 9)
  box(0xfff2b3, -1.5, -5, 3, 10, 1)
end

function sprites.Crab()
  for side = -1, 1, 2 do
    line(0xb83a28, 2, side * 6, 5, side * 14, 6, side * 15, 11)
    line(0xb83a28, 2, side * 5, 8, side * 10, 13)
    line(0xb83a28, 2, side * 7, 2, side * 12, -4)
    oval(0xe5533d, side * 12, -6, 4)
  end
  oval(0xe5533d, 0, 4, 10, 7)
  for side = -1, 1, 2 do
    oval(0xffffff, side * 3.5, -3, 2.8)
    oval(0x22262e, side * 3.5, -3, 1.3)
  end
end

function sprites.Player()
  shadow(12)
  box(0x22304a, -7, 8, 6, 9, 2)
  box(0x22304a, 1, 8, 6, 9, 2)
  box(0xffffff, -11, -5, 22, 16, 5)
  box(0x2b5797, -11, -1, 22, 3)
  box(0x2b5797, -11, 5, 22, 3)
  oval(0xf2c29b, 0, -11, 9)
  oval(0x22262e, -3.5, -9, 1.3)
  oval(0x22262e, 3.5, -9, 1.3)
  box(0xffffff, -10, -23, 20, 8, 4)
  box(0x22304a, -9, -17, 18, 3.5, 1)
end

return sprites
