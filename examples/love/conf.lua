function love.conf(config)
  config.identity = "savepoint-harbor"
  config.window.title = "Harbor"
  config.window.width, config.window.height = 1072, 560
  config.window.msaa = 4
end
