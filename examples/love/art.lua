-- How each thing looks, around 0, 0.

local paint = require("paint")

local box, line, oval = paint.box, paint.line, paint.oval

local art = {}

function art.sailor()
  box(0x22304a, -7, 8, 6, 12, 2)
  box(0x22304a, 1, 8, 6, 12, 2)
  box(0xffffff, -11, -5, 22, 16, 5)
  box(0x2b5797, -11, -1, 22, 3)
  box(0x2b5797, -11, 5, 22, 3)
  oval(0xf2c29b, 0, -11, 9)
  oval(0x22262e, -1, -9, 1.3)
  oval(0x22262e, 5, -9, 1.3)
  box(0xffffff, -10, -23, 20, 8, 4)
  box(0x22304a, -9, -17, 21, 3.5, 1)
end

function art.crab()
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

function art.crate()
  box(0x8a5a2b, -17, -17, 34, 34, 3)
  box(0xd9a259, -13, -13, 26, 26)
  line(0x8a5a2b, 3, -13, -13, 13, 13)
  line(0x8a5a2b, 3, -13, 13, 13, -13)
end

function art.coin(frame)
  local width = ({ 8, 5.5, 2, 5.5 })[frame]
  oval(0xc98a12, 0, 0, width + 1.5, 9.5)
  oval(0xffd447, 0, 0, width, 8)
  box(0xfff2b3, -1, -4.5, 2, 9, 1)
end

function art.grenade()
  line(0xd9cfb6, 2, 0, -6, 3, -11)
  oval(0xffb347, 4, -12, 2.5)
  oval(0x22262e, 0, 0, 7.5)
  oval(0x5b6573, -2.5, -2.5, 2)
end

function art.blast()
  oval(0xff7a3d, 0, 0, 23)
  oval(0xffc247, 0, 0, 17)
  oval(0xfff6d6, 0, 0, 10)
end

function art.hook()
  oval(0x3d4852, 0, 0, 8)
  oval(0xdfe5e8, 0, 0, 3)
end

--- The sky, the town, the crane's tower, the quay and the water: 800 by 520, from the top left.
function art.harbor()
  box(0x8ecbe6, 0, 0, 800, 420)
  for band = 1, 20 do
    box(0xffe9c4, 0, 100 + band * 14, 800, 420, 0, 0.07)
  end
  oval(0xfff6d6, 150, 110, 34)
  for _, cloud in ipairs({ { 280, 90 }, { 60, 190 }, { 440, 170 } }) do
    box(0xf2f9fc, cloud[1] - 50, cloud[2], 110, 24, 12)
    oval(0xf2f9fc, cloud[1], cloud[2] + 2, 28, 18)
  end
  for house = 0, 12 do
    local left, top = house * 64 - 10, 330 - house * 37 % 50
    box(house % 2 == 0 and 0xa9bcc6 or 0xb7c6cb, left, top, 62, 420 - top)
    box(0x94a6b4, left - 2, top - 8, 66, 10, 3)
    box(0xe6e8dc, left + 12, top + 16, 10, 14)
    box(0xe6e8dc, left + 38, top + 16, 10, 14)
  end
  for y = 110, 400, 31 do
    line(0xc2622d, 3, 738, y, 766, y + 31)
  end
  line(0xe07b39, 6, 738, 420, 738, 96)
  line(0xe07b39, 6, 766, 420, 766, 96)
  line(0x3d4852, 2, 590, 96, 752, 52, 790, 96)
  line(0xe07b39, 6, 752, 96, 752, 50)
  box(0xe07b39, 575, 92, 220, 14, 3)
  box(0x8a806d, 0, 420, 800, 60)
  for stone = 0, 41 do
    local row = stone % 2
    box(stone % 3 == 0 and 0xd1c6ab or 0xbfb398, math.floor(stone / 2) * 40 - row * 20 + 1, 421 + row * 24, 38, 22, 3)
  end
  box(0x2a7fa3, 0, 474, 800, 46)
  for wave = 0, 15 do
    box(0x7cc4d8, wave * 52, 482 + wave * 13 % 30, 22, 2.5, 1, 0.6)
  end
end

return art
