-- What marks take, by their own count.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local worlds = require("spec.support.worlds")

local function bytes_of(history)
  return (select(3, history:marks()))
end

describe("a history's memory", function()
  it("grows by what has changed, wherever the other objects now come in the walk", function()
    local game = worlds.game()
    local box, history = game.world:add(game.Box("box", { children = {} })), game.world:history()
    for id = 1, 600 do
      box.children[id] = game.Toy(id, { at = { id / 3, id / 7 }, friend = box.children[id - 1] })
    end
    assert(history:mark())
    local before = bytes_of(history)
    for id = 1, 20 do
      table.insert(box.children, 1, game.Toy(-id))
      assert(history:mark())
    end
    assert.is_true(bytes_of(history) - before < #game.world:encode())
  end)

  it("holds only the changes within a large record, and gives each mark back exactly", function()
    local world, random, copies = savepoint.world(), helpers.random_source(1), {}
    local map, history = world:resource("map", { tiles = {}, names = {} }), world:history()
    for position = 1, 5000 do
      map.tiles[position], map.names["name " .. position % 500] = random(1000), position
    end
    local before
    for number = 1, 40 do
      for _ = 1, 3 do
        map.tiles[random(#map.tiles)], map.names["name " .. random(600)] = random(100000), random(2) == 1 and 1 or nil
      end
      table.insert(map.tiles, random(#map.tiles), table.remove(map.tiles, random(#map.tiles)))
      copies[assert(history:mark())] = savepoint.encode(map, { sorted = true })
      before = number == 20 and bytes_of(history) or before
    end
    assert.is_true(bytes_of(history) - before < #copies[1] * 2)
    for _ = 1, 20 do
      local number = random(40)
      assert(history:go(number))
      assert.is_true(copies[number] == savepoint.encode(map, { sorted = true }))
    end
  end)

  it("goes when marks are forgotten, with the IDs, strings and objects that only they had", function()
    local game = worlds.game()
    local box, history = game.world:add(game.Box("box")), game.world:history({ keep = 3 })
    local function mark_with(count, label)
      box.children = {}
      for position = 1, count do
        local id = savepoint.uuid()
        box.children[position] = (position == 1 and label and game.Door or game.Toy)(id, { [id] = id:rep(2) })
      end
      assert(history:mark(label))
      return setmetatable({ label = label, door = box.children[1] }, { __mode = "v" })
    end
    for _ = 1, 5 do
      mark_with(2)
    end
    local small = bytes_of(history)
    local held = mark_with(1000, {})
    assert.is_true(bytes_of(history) > 20 * small)
    for _ = 1, 50 do
      mark_with(2)
      assert(history:undo())
      mark_with(2)
    end
    assert.is_true(bytes_of(history) < 3 * small)
    collectgarbage()
    collectgarbage()
    assert.is_nil(next(held))
  end)
end)
