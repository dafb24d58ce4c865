function love.conf(settings)
  for _, module in ipairs({ "audio", "graphics", "joystick", "window" }) do
    settings.modules[module] = false
  end
end

function love.errorhandler(message)
  print(message)
  os.exit(1)
end
