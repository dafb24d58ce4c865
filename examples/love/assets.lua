-- Images and sounds. They are made here, where a larger game would load them from files.

local art = require("art")

local graphics = love.graphics

local function new_image(width, height, draw)
  local canvas = graphics.newCanvas(width, height, { msaa = 4, dpiscale = 1 })
  graphics.push("all")
  graphics.setCanvas(canvas)
  draw()
  graphics.pop()
  return graphics.newImage(canvas:newImageData())
end

--- A row of frames, each 128 pixels square.
local function new_sprite(draw, frames)
  return new_image(128 * (frames or 1), 128, function()
    for frame = 1, frames or 1 do
      graphics.origin()
      graphics.translate(frame * 128 - 64, 64)
      graphics.scale(2.6)
      draw(frame)
    end
  end)
end

--- It fades out. `wave` gives the sample at a time.
local function new_sound(seconds, wave)
  local rate = 22050
  local count = math.floor(seconds * rate)
  local samples = love.sound.newSoundData(count, rate, 16, 1)
  for position = 0, count - 1 do
    samples:setSample(position, wave(position / rate) * 0.3 * (1 - position / count) ^ 2)
  end
  return love.audio.newSource(samples)
end

local assets = { images = {}, coin_frames = {}, sounds = {} }

assets.images.harbor = new_image(800, 520, art.harbor)
assets.images.coin = new_sprite(art.coin, 4)
for frame = 1, 4 do
  assets.coin_frames[frame] = graphics.newQuad(frame * 128 - 128, 0, 128, 128, assets.images.coin:getDimensions())
end
for _, name in ipairs({ "sailor", "crab", "crate", "grenade", "blast", "hook" }) do
  assets.images[name] = new_sprite(art[name])
end

assets.sounds.coin = new_sound(0.25, function(time)
  return math.sin(2 * math.pi * time * (time < 0.07 and 990 or 1320))
end)
assets.sounds.blast = new_sound(0.6, function(time)
  return love.math.noise(time * 700) * 2 - 1
end)

return assets
