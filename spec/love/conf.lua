-- LÖVE runs this folder, from the top of the checkout, to play examples/love by script.

package.path = "examples/love/?.lua;" .. package.path
dofile("examples/love/conf.lua")

-- LÖVE's own handler would show the error in the window, and wait.
function love.errorhandler(message)
  print(debug.traceback(tostring(message), 2))
  os.exit(1)
end
