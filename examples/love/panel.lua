-- Draws the load menu beside the harbor, and the status line below it.

local game = require("game")
local menu = require("menu")
local paint = require("paint")

local graphics = love.graphics

local PANEL, EMPTY, TEXT, FAINT, GOLD = 0x14202e, 0x1f3044, 0xf0ead8, 0x8ea3b8, 0xffd447
local WIDTH, HEIGHT = game.WIDTH * menu.THUMBNAIL_SCALE, game.HEIGHT * menu.THUMBNAIL_SCALE
local LEFT, GAP = game.WIDTH + 16, 16
local NOTICE_SECONDS = 4
local font = graphics.newFont(13)

local panel = {}

local function top_of(number)
  return GAP + (number - 1) * (HEIGHT + GAP)
end

local function write(rgb, text, x, y, width, align)
  paint.color(rgb)
  graphics.printf(text, font, x, y, width, align)
end

local function draw_card(number)
  local card, top = menu.cards[number], top_of(number)
  if number == menu.chosen then
    paint.box(GOLD, LEFT - 3, top - 3, WIDTH + 6, HEIGHT + 6, 4)
  end
  paint.box(EMPTY, LEFT, top, WIDTH, HEIGHT)
  local caption_top = top + HEIGHT - 20
  if card and card.image then
    paint.color(0xffffff)
    graphics.draw(card.image, LEFT, top)
    paint.box(PANEL, LEFT, caption_top - 4, WIDTH, 24, 0, 0.8)
    write(TEXT, os.date("%d %b, %H:%M:%S", card.saved_at), LEFT, caption_top, WIDTH - 8, "right")
  else
    write(FAINT, card and "damaged" or "empty", LEFT, top + HEIGHT / 2 - 8, WIDTH, "center")
  end
  write(number == menu.chosen and GOLD or TEXT, "Slot " .. number, LEFT + 8, caption_top, WIDTH)
end

function panel.draw()
  local width, height = graphics.getDimensions()
  paint.box(PANEL, game.WIDTH, 0, width, height)
  paint.box(PANEL, 0, game.HEIGHT, width, height)
  for number = 1, menu.COUNT do
    draw_card(number)
  end
  local keys = "Arrows  walk and jump      Space  throw      1 2 3  choose a slot      F2  save      F3 or click  load"
  write(GOLD, "Coins: " .. game.coins, GAP, game.HEIGHT + 12, game.WIDTH)
  write(FAINT, keys, 0, game.HEIGHT + 12, game.WIDTH - GAP, "right")
  if menu.notice_age < NOTICE_SECONDS then
    write(PANEL, menu.notice, GAP, 12, game.WIDTH - 2 * GAP, "center")
  end
end

function panel.slot_at(x, y)
  for number = 1, menu.COUNT do
    if x >= LEFT and x < LEFT + WIDTH and y >= top_of(number) and y < top_of(number) + HEIGHT then
      return number
    end
  end
end

return panel
