-- Draws the load menu beside the harbor, and the status line below it.

local harbor = require("harbor")
local paint = require("paint")
local saves = require("saves")
local scene = require("scene")

local graphics = love.graphics

local PANEL, EMPTY, TEXT, FAINT, GOLD = 0x14202e, 0x1f3044, 0xf0ead8, 0x8ea3b8, 0xffd447
local WIDTH, HEIGHT = scene.WIDTH * saves.THUMBNAIL_SCALE, scene.HEIGHT * saves.THUMBNAIL_SCALE
local LEFT, GAP = scene.WIDTH + 16, 16
local NOTICE_SECONDS = 4
local font = graphics.newFont(13)

local menu = {}

local function top_of(number)
  return GAP + (number - 1) * (HEIGHT + GAP)
end

local function write(rgb, text, x, y, width, align)
  paint.color(rgb)
  graphics.printf(text, font, x, y, width, align)
end

local function draw_card(number)
  local card, top = saves.cards[number], top_of(number)
  if number == saves.chosen then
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
  write(number == saves.chosen and GOLD or TEXT, "Slot " .. number, LEFT + 8, caption_top, WIDTH)
end

local function status()
  local left = #harbor.all("Coin")
  local coins = ("%d of %d coins"):format(harbor.player.coins, harbor.player.coins + left)
  return left > 0 and coins or ("All coins, in %d steps!"):format(harbor.player.steps)
end

function menu.draw()
  local width, height = graphics.getDimensions()
  paint.box(PANEL, scene.WIDTH, 0, width, height)
  paint.box(PANEL, 0, scene.HEIGHT, width, height)
  for number = 1, saves.COUNT do
    draw_card(number)
  end
  local keys = "Arrows  walk and push      1 2 3  choose a slot      F2  save      F3 or click  load"
  write(GOLD, status(), GAP, scene.HEIGHT + 12, scene.WIDTH)
  write(FAINT, keys, 0, scene.HEIGHT + 12, scene.WIDTH - GAP, "right")
  if saves.notice_age < NOTICE_SECONDS then
    write(TEXT, saves.notice, GAP, 12, scene.WIDTH - 2 * GAP, "center")
  end
end

function menu.slot_at(x, y)
  for number = 1, saves.COUNT do
    if x >= LEFT and x < LEFT + WIDTH and y >= top_of(number) and y < top_of(number) + HEIGHT then
      return number
    end
  end
end

return menu
