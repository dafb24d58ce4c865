function love.conf(config)
  config.identity = "savepoint-harbor"
  config.window.title = "Harbor"
  config.window.width, config.window.height = 1072, 560
  config.window.msaa = 4
  config.modules.audio, config.modules.sound, config.modules.physics = false, false, false
end
