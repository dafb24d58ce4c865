local assets = require("assets")
local bind = require("savepoint").bind
local easing = require("lib.tweens").easing

local REACH = 90

local Blast = require("entities.entity"):extend("Blast")

function Blast:init(game, x, y)
  Blast.super.init(self, game, x, y, assets.images.blast)
  game.tweens:to(self, 0.3, { scale = REACH / 30 }, easing.slow_down)
  game.tweens:to(self, 0.5, { alpha = 0 }, easing.linear, bind(self, "kill"))
  game.shake = 6
  game.tweens:to(game, 0.4, { shake = 0 }, easing.slow_down)
  for _, entity in ipairs(game.entities) do
    local dx, dy = entity.x - x, entity.y - y
    if entity.body and dx * dx + dy * dy < REACH * REACH then
      entity.body:applyLinearImpulse(dx * 4, dy * 2 - 300)
      entity:hurt()
    end
  end
end

return Blast
