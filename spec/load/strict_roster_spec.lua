local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")
local schema = require("spec.support.schema")

local function harbor()
  local world = savepoint.world({
    strict = true, level = "harbor", version = 2, limits = { objects = 1000, id = 64, bytes = 1048576 },
  })
  local Prop = helpers.class()
  world:kind("Prop", { class = Prop, spawn = false, fields = {
    position = { type = "list", of = "number", length = 3 },
    health = { type = "integer", min = 0, max = 100, default = 100 },
    target = { type = "link", optional = true },
  } })
  local door = world:add(setmetatable({ save_id = "door", position = { 1, 2, 3 }, health = 100 }, Prop))
  world:add(setmetatable({ save_id = "switch", position = { 4, 5.5, 6 }, health = 50, target = door }, Prop))
  return world, door
end

-- Each edits a snapshot, given the door's record and the switch's.
local FAULTS = {
  { "too_new", "from version 3", function(snapshot) snapshot.version = 3 end },
  { "wrong_level", 'of level "mine", not of "harbor"', function(snapshot) snapshot.level = "mine" end },
  { "wrong_level", "of no level", function(snapshot) snapshot.level = nil end },
  { "invalid", 'Prop "switch": missing ID', function(snapshot) snapshot.objects[2] = nil end },
  { "invalid", 'Prop "gate": extra ID', function(snapshot, door)
    snapshot.objects[3] = { id = "gate", kind = "Prop", data = door.data }
  end },
  { "invalid", 'not blank, got " "', function(_, door) door.id = " " end },
  { "invalid", "duplicate ID", function(_, _, switch) switch.id = "door" end },
  { "invalid", "unknown kind", function(_, _, switch) switch.kind = "Lever" end },
  { "invalid", 'Prop "door": colour: unknown field', function(_, door) door.data.colour = "red" end },
  { "invalid", 'Prop "door": health: missing field', function(_, door) door.data.health = nil end },
  { "invalid", "position: expected a list of 3, got a list of 2", function(_, door) door.data.position[3] = nil end },
  { "invalid", "position[2]: expected a finite number", function(_, door) door.data.position[2] = 0 / 0 end },
  { "invalid", "expected an integer from 0 to 100, got 101", function(_, _, switch) switch.data.health = 101 end },
  { "invalid", 'target: links to object "nowhere"', function(_, _, switch)
    switch.data.target = savepoint.ref("nowhere")
  end },
  { "limit", "64 bytes", function(_, _, switch) switch.id = ("x"):rep(65) end },
  { "limit", "1048576 bytes", function(snapshot) snapshot.meta = ("x"):rep(1048577) end },
  { "limit", "limit of 1000", function(snapshot)
    for id = 3, 1001 do
      snapshot.objects[id] = { id = id }
    end
  end },
}

for _, format in ipairs(helpers.FORMATS) do
  describe("a strict harbor, in " .. format, function()
    it("loads what it saves, in place and in a new process's level", function()
      local world, door = harbor()
      door.health = 12
      local bytes = assert(world:encode({ format = format }))
      assert(world:restore(bytes))
      local other, other_door = harbor()
      local report = assert(other:restore(bytes))
      assert.are.equal(12, other_door.health)
      assert.are.equal(other_door, other:get("switch").target)
      assert.are.same({ {}, {}, {} }, { report.spawned, report.removed, report.kept })
    end)

    it("saves nothing that it would refuse", function()
      local world, door = harbor()
      assert(world:restore(assert(savepoint.encode(world:snapshot({ omit_defaults = true }), { format = format }))))
      door.health = nil
      helpers.assert_fails("invalid", { "health: missing field" }, world:encode({ format = format }))
    end)

    for _, fault in ipairs(FAULTS) do
      it("refuses a save with its own message, and is unchanged: " .. fault[2], function()
        local world, door = harbor()
        local snapshot = assert(world:snapshot())
        door.health = 12
        fault[3](snapshot, snapshot.objects[1], snapshot.objects[2])
        local bytes, message, code = savepoint.encode(snapshot, { format = format })
        if bytes then
          schema.assert_refused(world, fault[1], { fault[2] }, bytes)
        else -- no such file can be written, but by hand
          helpers.assert_fails(fault[1], { fault[2] }, nil, message, code)
          snapshot.savepoint = "1"
          local text = assert(savepoint.encode(snapshot, { format = "json" })):gsub('("savepoint": ?)"1"', "%11")
          schema.assert_refused(world, fault[1], { fault[2] }, text)
        end
      end)
    end
  end)
end
