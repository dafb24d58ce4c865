local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local store = require("spec.support.store")

local TWO = { backups = 2 }

for _, file in ipairs({ "settings.sav", "settings.json" }) do
  describe("the backups of " .. file, function()
    local here = store.sandbox()

    local function write(...)
      for _, value in ipairs({ ... }) do
        assert.is_true(savepoint.write(here.path(file), { volume = value }, TWO))
      end
    end

    local function volumes()
      local found = {}
      for name in pairs(here.contents()) do
        local value, _, code = savepoint.read(here.path(name))
        found[name:sub(#file + 1)] = code or value.volume
      end
      return found
    end

    it("are its earlier values", function()
      write(1, 2, 3, 4)
      assert.are.same({ [""] = 4, [".bak1"] = 3, [".bak2"] = 2 }, volumes())
      assert.are.same({ { volume = 4 } }, { savepoint.read(here.path(file), TWO) })
    end)

    it("stand in for a damaged or missing file, when they are asked for", function()
      write(1, 2, 3)
      here.shell("truncate -s -3 " .. file)
      helpers.assert_fails("corrupt", {}, savepoint.read(here.path(file)))
      local backup = here.path(file .. ".bak1")
      assert.are.same({ { volume = 2 }, nil, nil, backup }, { savepoint.read(here.path(file), TWO) })
      here.shell(("rm %s; : > %s.bak1"):format(file, file))
      assert.are.same({ volume = 1 }, (savepoint.read(here.path(file), TWO)))
      helpers.assert_fails("not_found", { file .. ": " }, savepoint.read(here.path(file), { backups = 1 }))
    end)

    it("are not displaced by a damaged or foreign file, which is set aside", function()
      write(1, 2, 3)
      here.shell("truncate -s -3 " .. file)
      write(4)
      here.write(file, "volume = 5")
      write(6)
      assert.are.same(
        { [""] = 6, [".bak1"] = 2, [".bak2"] = 1, [".damaged-1"] = "corrupt", [".foreign-1"] = "corrupt" },
        volumes()
      )
    end)

    it("do not stand in for a later format", function()
      write(1, 2)
      here.write(file, store.later_format(file:match("json") or "binary", 1))
      helpers.assert_fails("too_new", {}, savepoint.read(here.path(file), TWO))
      write(3, 4, 5, 6)
      assert.are.same({ [""] = 6, [".bak1"] = 5, [".bak2"] = 4, [".newer-1"] = "too_new" }, volumes())
    end)

    it("can hold a table that is a little like a snapshot", function()
      for place = 7, 8 do
        assert(savepoint.write(here.path(file), { savepoint = place, volume = place }, TWO))
      end
      assert.are.same({ [""] = 8, [".bak1"] = 7 }, volumes())
    end)

    it("can hold false", function()
      assert(savepoint.write(here.path(file), false, TWO) and savepoint.write(here.path(file), true, TWO))
      here.write(file, "")
      assert.is_false((savepoint.read(here.path(file), TWO)))
    end)
  end)
end
