-- Small games for the specs of declared fields, versions and snapshots.

local assert = require("luassert")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local schema = {}

--- Registers a kind whose save data is whatever its instances have in `data`, and returns its class.
function schema.hooked_kind(world, name, spec)
  spec = spec or {}
  spec.class = helpers.class({
    get_save_data = function(self)
      return self.data
    end,
    apply_save_data = function(self, data)
      self.data = data
    end,
  })
  world:kind(name, spec)
  return spec.class
end

--- A world with a hooked kind for each entry of `specs`, and `new(kind, id, data)`, which makes an object.
function schema.game(specs, options)
  local world, classes = savepoint.world(options), {}
  for name, spec in pairs(specs) do
    classes[name] = schema.hooked_kind(world, name, spec)
  end
  return world, function(kind, id, data)
    return setmetatable({ save_id = id, data = data or {} }, classes[kind])
  end
end

--- A world with one kind, Actor, that declares `fields`; and with the Actor "a", if there is `data` for it.
function schema.actor_world(fields, data, options)
  local world, new = schema.game({ Actor = { fields = fields } }, options)
  return world, data and world:add(new("Actor", "a", data)), new
end

function schema.record(snapshot, id)
  for position, record in ipairs(snapshot.objects) do
    if record.id == id then
      return record, position
    end
  end
end

function schema.ids(snapshot)
  local ids = {}
  for position, record in ipairs(snapshot.objects) do
    ids[position] = record.id
  end
  return ids
end

--- The bytes of a save that has one Actor, "a", and no declarations.
function schema.actor_save(format, data)
  local snapshot = { savepoint = 1, objects = { { id = "a", kind = "Actor", data = data } } }
  return assert(savepoint.encode(snapshot, { format = format }))
end

--- Asserts that `check` and `restore` both refuse the source, and that the world is as it was.
function schema.assert_refused(world, code, parts, source, options)
  local before, roots = assert(world:encode({ sorted = true })), world:roots()
  local message = helpers.assert_fails(code, parts, world:restore(source, options))
  helpers.assert_fails(code, parts, world:check(source, options))
  assert.are.equal(before, world:encode({ sorted = true }))
  for position, root in ipairs(roots) do
    assert.are.equal(root, world:roots()[position])
  end
  return message
end

return schema
