function love.conf(config)
  config.window.width, config.window.height = 64, 64
end

-- LÖVE's own handler would show the error in the window, and wait.
function love.errorhandler(message)
  print(debug.traceback(tostring(message), 2))
  os.exit(1)
end
