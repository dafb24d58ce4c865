-- Hot reload: take a snapshot, run the changed script, and restore into new instances of its classes.

local savepoint = require("savepoint")

local folder = arg[0]:gsub("[^/\\]*$", "")
local world = savepoint.world()

local function run_script(name)
  local Guard = dofile(folder .. name)
  world:kind("Guard", { class = Guard, fields = Guard.FIELDS })
  return Guard
end

local Guard = run_script("guard.lua")
world:add(setmetatable({ save_id = "gate", steps = 12, hat = "tin" }, Guard))
print("Before: " .. world:get("gate"):report())

local snapshot = assert(world:snapshot())
run_script("guard_edited.lua")
local report = assert(world:restore(snapshot, { fresh = true }))

print("After:  " .. world:get("gate"):report())
print("No longer exists: " .. table.concat(report.unknown_fields, ", "))
