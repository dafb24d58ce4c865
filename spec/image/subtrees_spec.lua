local random_source = require("spec.support.random_source")
local subtrees = require("savepoint.save.subtrees")
local worlds = require("spec.support.worlds")

describe("a snapshot of some roots", function()
  local function count_reads(game, ids)
    local reads = {}
    for _, id in ipairs(ids) do
      game.on["get " .. id] = function()
        reads[#reads + 1] = id
      end
    end
    return reads
  end

  local function by_whole_walk(world, options)
    local walk = subtrees.walk
    subtrees.walk = function() end
    local snapshot, message = world:snapshot(options)
    subtrees.walk = walk
    return snapshot, message
  end

  it("reads only those objects, and the owners of them and of what they link to", function()
    local game = worlds.game()
    local Box, Toy = game.Box, game.Toy
    local target = Toy("target")
    game.world:add(Box("level", { children = {
      Box("here", { children = { Toy("actor", { to = target }) } }),
      Box("there", { children = { target, Toy("neighbour") } }),
      Box("far", { children = { Toy("stranger") } }),
    } }))
    game.world:add(Toy("other root"))
    local expected = assert(game.world:snapshot({ roots = { "here" } }))
    local reads = count_reads(game, {
      "level", "here", "actor", "there", "target", "neighbour", "far", "stranger", "other root",
    })
    assert.are.same(expected, game.world:snapshot({ roots = { "here" } }))
    assert.are.same({ "actor", "here", "level", "there" }, worlds.sorted(reads))
  end)

  it("is what a walk of the whole world gives, whatever has changed since the last one", function()
    local quick, compared = 0, 0
    for seed = 1, 60 do
      local random, all = random_source(seed), {}
      local game = worlds.game({ dangling = seed % 2 == 0 and "include" or "drop" })
      local witness = count_reads(game, { "witness" })
      game.world:add(game.Toy("witness"))
      local goal, owner_of = game.world:resource("goal", {}), {}
      local function detach(object)
        game.world:remove(object)
        for position, child in ipairs(owner_of[object] and owner_of[object].children or {}) do
          if child == object then
            table.remove(owner_of[object].children, position)
          end
        end
        owner_of[object] = nil
      end
      --- Owners are older than their children, so there is no circle.
      local function attach(number)
        local owner = all[random(number)]
        if owner == all[number] then
          game.world:add(owner)
        else
          owner_of[all[number]] = owner
          table.insert(owner.children, all[number])
        end
      end
      for _ = 1, 40 do
        local roll, number = #all < 5 and 1 or random(8), random(math.max(#all, 1))
        if roll <= 2 then
          all[#all + 1] = ({ game.Box, game.Box, game.Door })[random(3)]("o" .. #all, { children = {} })
          attach(#all)
        elseif roll <= 4 then
          (random(5) == 1 and goal or all[number]).to = all[random(#all)]
        elseif roll == 5 then
          detach(all[number])
          attach(number)
        elseif roll == 6 and random(2) == 1 then
          detach(all[number])
        end
        local options, reads = { roots = { all[number], all[random(#all)] } }, #witness
        local part, message = game.world:snapshot(options)
        quick = quick + (#witness == reads and 1 or 0)
        local whole, whole_message = nil, ""
        if random(3) == 1 then -- not each time, since it brings the index up to date
          whole, whole_message = by_whole_walk(game.world, options)
        end
        if whole then
          compared = compared + 1
          assert(part, message)
          -- A fixed object that died elsewhere is not known to be gone yet.
          for _, id in ipairs(part.gone) do
            assert.is_truthy((table.concat(whole.gone, ",") .. ","):find(id .. ",", 1, true))
          end
          part.gone, part.savepoint = whole.gone, whole.savepoint
          assert.are.same(whole, part)
        elseif whole_message:find("roots[", 1, true) then
          assert.is_nil(part)
        end
      end
    end
    assert.is_true(quick > 300 and compared > 300)
  end)
end)
