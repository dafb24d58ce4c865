-- A menu of three slots, written in the background, each with a screenshot in its header. panel.lua draws it.

local saving = require("saving")
local scene = require("scene")

local slots, world = saving.slots, saving.world
local NAMES = { "slot1", "slot2", "slot3" }

local menu = { COUNT = #NAMES, THUMBNAIL_SCALE = 0.3, chosen = 1, cards = {}, notice = "", notice_age = 0 }

local job

local function tell(text)
  menu.notice, menu.notice_age = text, 0
end

local function to_image(png)
  return love.graphics.newImage(love.filesystem.newFileData(png, "screenshot.png"))
end

--- Reads only the headers. Returns the number of the newest slot.
local function read_cards()
  local newest
  menu.cards = {}
  for _, header in ipairs(assert(slots:list())) do
    local number = tonumber(header.name:match("^slot(%d)$"))
    if number and NAMES[number] then
      newest = newest or number
      menu.cards[number] = header.error and { damaged = true }
        or { saved_at = header.saved_at, image = to_image(header.meta.screenshot) }
    end
  end
  return newest
end

local function finish_saving()
  if job then
    local report, message = job:wait()
    job = nil
    tell(report and "Saved." or "Not saved: " .. message)
    read_cards()
  end
end

function menu.open()
  menu.chosen = read_cards() or 1
end

function menu.save()
  finish_saving()
  local meta = { screenshot = scene.screenshot(menu.THUMBNAIL_SCALE) }
  job = slots:save_async(NAMES[menu.chosen], world, { meta = meta })
  tell("Saving…")
end

function menu.update(seconds)
  menu.notice_age = menu.notice_age + seconds
  if job and job:done() then
    finish_saving()
  end
end

function menu.load()
  finish_saving()
  local report, message, code = slots:load(NAMES[menu.chosen], world)
  if report then
    tell(report.recovered_from and "The save was damaged. Loaded its backup." or "Loaded.")
  else
    tell(code == "not_found" and "That slot is empty." or "Not loaded: " .. message)
  end
end

return menu
