-- In a long run of objects, a load looks for hooks and IDs in place. So the odd one here is the last of many.

local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

describe("a load over many objects of one kind", function()
  local Crab, crabs, last, world, save, log

  local function logger(name)
    return function(crab)
      log[#log + 1] = name .. " " .. crab.save_id
    end
  end

  before_each(function()
    Crab, crabs, world, log = helpers.class(), {}, savepoint.world(), {}
    function Crab:get_save_data()
      return { size = self.size }
    end
    function Crab:apply_save_data(data)
      self.size = data.size
    end
    world:kind("Crab", { class = Crab })
    for id = 1, 40 do
      crabs[id] = world:add(setmetatable({ save_id = id % 2 == 0 and "crab " .. id or id, size = id }, Crab))
    end
    last, save = crabs[40], assert(world:encode())
  end)

  it("calls the hooks that only one of them has", function()
    last.before_load, last.after_load = logger("before"), logger("after")
    assert(world:restore(save))
    assert.are.same({ "before crab 40", "after crab 40" }, log)
  end)

  it("calls a hook that is a callable table, or that an __index function gives", function()
    crabs[39].after_load = setmetatable({}, {
      __call = function(_, crab)
        logger("table")(crab)
      end,
    })
    setmetatable(Crab, {
      __index = function(_, key)
        return key == "before_load" and logger("made") or nil
      end,
    })
    assert(world:restore(save))
    assert.are.same({ 41, "made crab 40", "table 39" }, { #log, log[40], log[41] })
  end)

  it("calls an after_load that an earlier apply_save_data has set", function()
    crabs[1].apply_save_data = function()
      last.after_load = logger("after")
    end
    assert(world:restore(save))
    assert.are.same({ "after crab 40" }, log)
  end)

  for _, hook in ipairs({ false, "text", {} }) do
    it("changes nothing if one has a " .. type(hook) .. " for apply_save_data", function()
      crabs[1].size, last.apply_save_data = 100, hook
      crabs[1].before_load = logger("before")
      helpers.assert_fails("invalid", { '"crab 40": it has no apply_save_data' }, world:restore(save))
      assert.are.same({ 100, {} }, { crabs[1].size, log })
    end)
  end

  it("puts back the IDs that hooks change", function()
    for number, id in pairs({ [37] = 38, [38] = "crab 3", [39] = "39", [40] = 40 }) do
      crabs[number].apply_save_data = function(crab)
        crab.save_id = id
      end
    end
    assert(world:restore(save))
    assert.are.same({ 37, "crab 38", 39, "crab 40" }, {
      crabs[37].save_id, crabs[38].save_id, crabs[39].save_id, last.save_id,
    })
  end)

  it("goes on when hooks resize and collect the objects that come next", function()
    function Crab:apply_save_data(data)
      for number = data.size + 1, math.min(data.size + 13, 40) do
        crabs[number][data.size], crabs[number]["key " .. data.size] = {}, {}
      end
      self.size = -data.size
      collectgarbage()
    end
    assert(world:restore(save))
    assert.are.same({ -1, -40, "crab 40" }, { crabs[1].size, last.size, last.save_id })
  end)
end)
