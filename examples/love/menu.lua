-- A menu of three slots, written in the background and loaded across frames, each with a screenshot in its header.
-- panel.lua draws it.

local rewind = require("rewind")
local saving = require("saving")
local scene = require("scene")

local slots, world = saving.slots, saving.world
local NAMES = { "slot1", "slot2", "slot3" }
local EXCUSES = { not_found = "That slot is empty.", cancelled = "Cancelled." }

local menu = { COUNT = #NAMES, THUMBNAIL_SCALE = 0.3, chosen = 1, cards = {}, notice = "", notice_age = 0 }

-- How much of each frame a load may take. A game this small needs only a frame or two.
menu.LOAD_SECONDS = 0.002

--- While a slot loads: its `job`, the `fraction` that is done, and a `picture` of the harbor as it was.
menu.loading = nil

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

function menu.load()
  finish_saving()
  local picture = scene.to_canvas(1)
  menu.loading = { job = slots:begin_load(NAMES[menu.chosen], world), fraction = 0, picture = picture }
  tell("")
end

function menu.cancel_load()
  menu.loading.job:cancel()
end

local function finish_loading()
  local report, message, code = menu.loading.job:wait()
  menu.loading = nil
  if report then
    rewind.start()
    tell(report.recovered_from and "The save was damaged. Loaded its backup." or "Loaded.")
  else
    tell(EXCUSES[code] or "Not loaded: " .. message)
  end
end

function menu.update(seconds)
  menu.notice_age = menu.notice_age + seconds
  if job and job:done() then
    finish_saving()
  end
  if menu.loading then
    local finished, fraction = menu.loading.job:step(menu.LOAD_SECONDS)
    menu.loading.fraction = fraction
    if finished then
      finish_loading()
    end
  end
end

return menu
