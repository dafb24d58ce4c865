-- The options of world:snapshot. They edit a snapshot that nothing else holds.

local core = require("savepoint.core")
local failure = require("savepoint.base.failure")
local limits = require("savepoint.base.limits")
local members = require("savepoint.world.members")
local refs = require("savepoint.value.refs")
local tables = require("savepoint.base.tables")

local filter = tables.filter

--- The IDs of the given objects, and the set of those with all that they own.
---@param state savepoint.State
---@param image savepoint.Image
---@param roots any[]
---@return savepoint.Id[]
---@return table<savepoint.Id, true>
local function find_subtrees(state, image, roots)
  local ids, inside = {}, {}
  for position, root in ipairs(roots) do
    local id = core.to_id(root) or members.id(state, root)
    if not image:find(id) then
      failure.raise("invalid", "roots[%d]: %s is not in the world", position, core.quote(id or root))
    else
      ids[position], inside[id] = id, true
    end
  end
  for _, entry in ipairs(image:order()) do
    local parent = image:parent(entry)
    if parent and inside[image:id(parent)] then
      inside[image:id(entry)] = true
    end
  end
  return ids, inside
end

--- Adds to `inside` the included objects that it leads to, with all that those own and lead to in turn.
---@param snapshot savepoint.Snapshot
---@param inside table<savepoint.Id, true>
local function add_included(snapshot, inside)
  local records, waiting, seen, any_included = {}, {}, {}, false
  for _, record in ipairs(snapshot.objects) do
    records[record.id], any_included = record, any_included or record.included == true
    waiting[#waiting + 1] = inside[record.id] and record or nil
  end
  while any_included and waiting[1] do
    for key, value in next, table.remove(waiting) do
      for _, item in ipairs({ key, value }) do
        local record = records[refs.ref_id(item)]
        if record and not inside[record.id] and (record.included or inside[record.parent]) then
          inside[record.id], waiting[#waiting + 1] = true, record
        elseif type(item) == "table" and not seen[item] then
          seen[item], waiting[#waiting + 1] = true, item
        end
      end
    end
  end
end

--- Removes the other keys.
---@param data table
---@param traits table<string, true>
---@return boolean has_any
local function keep_traits(data, traits)
  for key in next, data do
    if not traits[key] then
      data[key] = nil
    end
  end
  return not rawequal(next(data), nil)
end

--- A kept record goes only with its owner. Alone, a restore would spawn it, and so take it from that owner.
---@param image savepoint.Image
---@param is_kept table<savepoint.Id, true>
---@param chosen table<savepoint.Id, any>
local function leave_out_strays(image, is_kept, chosen)
  for _, entry in ipairs(image:order()) do
    local id, parent = image:id(entry), image:parent(entry)
    if is_kept[id] and parent and not chosen[image:id(parent)] then
      chosen[id] = nil
    end
  end
end

---@param state savepoint.State
---@param snapshot savepoint.Snapshot
---@param image savepoint.Image
---@param options savepoint.Options
local function select_objects(state, snapshot, image, options)
  local root_ids, inside, chosen = nil, nil, {}
  if options.roots then
    root_ids, inside = find_subtrees(state, image, options.roots)
    add_included(snapshot, inside)
  end
  local kinds, traits = options.kinds and tables.set_of(options.kinds), options.traits and tables.set_of(options.traits)
  for _, record in ipairs(snapshot.objects) do
    local is_wanted = (not inside or inside[record.id]) and (not kinds or kinds[record.kind])
    chosen[record.id] = is_wanted and (not traits or keep_traits(record.data, traits))
  end
  if snapshot.unclaimed then
    leave_out_strays(image, tables.set_of(snapshot.unclaimed), chosen)
  end
  snapshot.objects = filter(snapshot.objects, function(record)
    return chosen[record.id]
  end)
  local function was_chosen(id)
    return chosen[id]
  end
  snapshot.roots = filter(snapshot.roots, was_chosen)
  snapshot.unclaimed = snapshot.unclaimed and filter(snapshot.unclaimed, was_chosen)
  snapshot.partial = {
    traits = options.traits and tables.merge(options.traits),
    kinds = options.kinds and tables.merge(options.kinds),
    roots = root_ids,
  }
end

---@param snapshot savepoint.Snapshot
---@param wanted false|string[]
local function select_resources(snapshot, wanted)
  local all = snapshot.resources or {}
  snapshot.resources = {}
  for _, name in ipairs(wanted or {}) do
    if not all[name] then
      failure.raise("invalid", "resources: the world has no resource %s", core.quote(name))
    end
    snapshot.resources[name] = all[name]
  end
end

---@param snapshot savepoint.Snapshot
---@param decimals integer
local function round_floats(snapshot, decimals)
  local scale, waiting, seen = 10 ^ decimals, { snapshot.resources, snapshot.stashes }, {}
  for _, record in ipairs(snapshot.objects) do
    waiting[#waiting + 1] = record.data
  end
  while waiting[1] do
    local holder = table.remove(waiting)
    for key, value in next, holder do
      if type(value) == "table" and not seen[value] then
        seen[value], waiting[#waiting + 1] = true, value
      elseif type(value) == "number" and value % 1 ~= 0 and math.abs(value * scale) < 2 ^ 52 then
        local rounded = math.floor(math.abs(value) * scale + 0.5) / scale
        holder[key] = value < 0 and rounded > 0 and -rounded or rounded
      end
    end
  end
end

--- Equal values give equal sorted bytes, which makes this exact for 3 against 3.0, and for types and constants.
---@param value any
local function canonical(value)
  return (core.pack(value, nil, limits.NONE, true))
end

--- Whether a value is the field's default. `verdicts` remembers that for tables, which records may share.
---@param verdicts table<savepoint.Field, table>
---@param field savepoint.Field
---@param value any
---@return boolean
local function is_default(verdicts, field, value)
  local packed = field.packed_default
  if type(value) ~= "table" or not packed then
    return rawequal(value, field.default) and canonical(value) == canonical(field.default)
  end
  local known = verdicts[field] or { default = canonical(core.unpack(packed, nil, limits.NONE)) }
  if known[value] == nil then
    verdicts[field], known[value] = known, canonical(value) == known.default
  end
  return known[value]
end

---@param record savepoint.Field
---@param data table
---@param verdicts table<savepoint.Field, table>
local function omit_defaults(record, data, verdicts)
  for name, field in pairs(record.fields) do
    local value = data[name]
    if field.has_default and is_default(verdicts, field, value) then
      data[name] = nil
    end
    if field.fields and data[name] then
      data[name] = tables.merge(value) -- another record may share it, and have other defaults
      omit_defaults(field, data[name], verdicts)
    end
  end
end

---@param state savepoint.State
---@param snapshot savepoint.Snapshot
---@param image savepoint.Image the one that it was read from
---@param options savepoint.Options
---@return savepoint.Snapshot
return function(state, snapshot, image, options)
  if options.traits or options.kinds or options.roots then
    select_objects(state, snapshot, image, options)
  end
  if options.resources ~= nil and options.resources ~= true then
    select_resources(snapshot, options.resources --[[@as false|string[] ]])
  end
  if options.omit_defaults and not options.strict then -- a strict load would refuse a snapshot that lacks a field
    local verdicts, is_kept = {}, tables.set_of(snapshot.unclaimed or {})
    for _, record in ipairs(snapshot.objects) do
      local kind = state.kinds[record.kind]
      if kind and kind.record and not is_kept[record.id] then
        omit_defaults(kind.record, record.data, verdicts)
      end
    end
  end
  if options.precision then
    round_floats(snapshot, options.precision)
  end
  return snapshot
end
