-- Draws the load menu beside the harbor, the status line below it, and the loading screen in its place.

local game = require("game")
local menu = require("menu")
local paint = require("paint")
local rewind = require("rewind")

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

local function draw_bar(rgb, share, x, y, width, height)
  paint.box(EMPTY, x, y, width, height)
  paint.box(rgb, x, y, width * share, height)
end

local function draw_loading(loading)
  local left, top, width = game.WIDTH / 2 - 150, 70, 300
  paint.color(0xffffff)
  graphics.draw(loading.picture)
  paint.box(PANEL, left - GAP, top - GAP, width + 2 * GAP, 68, 6, 0.92)
  write(TEXT, ("Loading slot %d: %d%%"):format(menu.chosen, loading.fraction * 100), left, top - 4, width)
  write(FAINT, "Esc  cancel", left, top - 4, width, "right")
  draw_bar(GOLD, loading.fraction, left, top + 22, width, 14)
end

local function draw_status()
  local top = game.HEIGHT + 12
  if not menu.loading then
    write(GOLD, "Coins: " .. game.coins, GAP, top, game.WIDTH)
  end
  local keys = "Arrows  walk and jump      Space  throw      1 2 3  choose a slot      F2  save      F3 or click  load"
  write(FAINT, keys, 0, top, game.WIDTH - GAP, "right")
  write(rewind.is_active and GOLD or FAINT, "Hold R  rewind", LEFT, top, WIDTH)
  draw_bar(rewind.is_active and GOLD or FAINT, rewind.share(), LEFT + 104, top + 4, WIDTH - 104, 8)
end

function panel.draw()
  local width, height = graphics.getDimensions()
  if menu.loading then
    draw_loading(menu.loading)
  end
  paint.box(PANEL, game.WIDTH, 0, width, height)
  paint.box(PANEL, 0, game.HEIGHT, width, height)
  for number = 1, menu.COUNT do
    draw_card(number)
  end
  draw_status()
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
