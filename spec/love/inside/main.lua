-- LÖVE runs this folder, from the top of the checkout, to run the checks in it with busted.

_G.arg = { [0] = "busted", "--pattern=_check", "spec/love/inside", unpack(love.arg.parseGameArguments(arg)) }
require("busted.runner")({ standalone = false })
love.event.quit()
