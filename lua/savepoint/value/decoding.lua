-- Makes the typed values that the core's reader cannot make alone (csrc/value/reader_typed.c).
--
-- A value with identity is made once for its saved table. In a cycle it is mentioned before that table is full, and so
-- before it can be decoded. The mention gets a placeholder, which is replaced later. A decode waits for the
-- placeholders that lie directly in its data, and is a placeholder itself meanwhile.

local binds = require("savepoint.value.binds")
local core = require("savepoint.core")
local failure = require("savepoint.base.failure")

--- One value to decode. It serves as its own placeholder.
---@class savepoint.Decode
---@field registered savepoint.Type
---@field data any
---@field value? any Nil until it is done.
---@field waits? integer For how many others. Nil until its data is full.
---@field waiters? savepoint.Decode[] Nil unless it has been given out as a placeholder.

---@class savepoint.Decoder
---@field names savepoint.Registry|true|nil What binds are checked against.
---@field binds? any[]
---@field made table<any, table<table, any>> For each type, by saved table.
---@field placeholders savepoint.Decode[]
---@field unready integer How many of those are not done.
---@field holders table<table, true> The tables that have any.
---@field to_finish savepoint.Decode[]
local Decoder = {}
Decoder.__index = Decoder

local DECODE = { __name = "placeholder" }

local decoding = {}

---@param names savepoint.Registry|true
---@param is_trusted boolean
---@param found any[]? gets the entry and the data of each bind
---@return savepoint.Decoder
function decoding.new(names, is_trusted, found)
  local decoder = { names = not is_trusted and names or nil, binds = found, made = {} }
  decoder.placeholders, decoder.unready, decoder.holders, decoder.to_finish = {}, 0, {}, {}
  return setmetatable(decoder, Decoder)
end

local function is_placeholder(value)
  return debug.getmetatable(value) == DECODE
end

local function is_unready(value)
  return is_placeholder(value) and rawequal(value.value, nil)
end

local function resolve(value)
  if is_placeholder(value) and not rawequal(value.value, nil) then
    return value.value
  end
  return value
end

---@param holder table
local function patch(holder)
  local keys = {}
  for key, value in next, holder do
    rawset(holder, key, resolve(value))
    keys[#keys + 1] = is_placeholder(key) and key or nil
  end
  for _, key in ipairs(keys) do
    local real, value = resolve(key), rawget(holder, key)
    if not rawequal(real, real) then
      failure.raise("invalid", "type %s: decode returned NaN for a key", key.registered.quoted_name)
    end
    rawset(holder, key, nil)
    rawset(holder, real, value)
  end
end

---@param sort savepoint.Type|"bind"
---@return table<table, any>
function Decoder:made_of(sort)
  self.made[sort] = self.made[sort] or {}
  return self.made[sort]
end

--- Decodes a value, and then all that waited only for it.
---@param first savepoint.Decode
function Decoder:run(first)
  local ready = { first }
  for _, job in ipairs(ready) do
    if self.holders[job.data] then
      patch(job.data)
    end
    job.value, job.data = core.call_decode(job.registered, resolve(job.data))
    self.to_finish[#self.to_finish + 1] = job.registered.finish and job or nil
    for _, waiter in ipairs(job.waiters or {}) do
      waiter.waits = waiter.waits - 1
      ready[#ready + 1] = waiter.waits == 0 and waiter or nil
    end
    self.unready = self.unready - (job.waiters and 1 or 0)
  end
  if self.unready == 0 and self.placeholders[1] then
    for holder in next, self.holders do
      patch(holder)
    end
    self.placeholders, self.holders = {}, {}
  end
end

---@param job savepoint.Decode
local function await(job, value)
  if is_unready(value) then
    job.waits = job.waits + 1
    table.insert(value.waiters, job)
  end
end

--- For a value whose data is full.
---@param job savepoint.Decode
function Decoder:start(job)
  job.waits = 0
  await(job, job.data)
  if self.holders[job.data] then
    for key, value in next, job.data do
      await(job, key)
      await(job, value)
    end
  end
  if job.waits == 0 then
    self:run(job)
  end
end

---@param registered savepoint.Type
---@param data any
---@param is_repeat boolean its table was read before, or is still being read
---@return any value
---@return boolean is_placeholder
function Decoder:decode(registered, data, is_repeat)
  local made = registered.identity and type(data) == "table" and self:made_of(registered)
  local job = made and made[data] or setmetatable({ registered = registered, data = data }, DECODE)
  if made then
    made[data] = job
  end
  if not (job.waits or made and is_repeat) then
    self:start(job)
  end
  if is_unready(job) and not job.waiters then
    job.waiters, self.unready = {}, self.unready + 1
    table.insert(self.placeholders, job)
  end
  return resolve(job), is_unready(job)
end

--- An instance of a class whose library must make it. A cycle gets it before it is full.
---@param registered savepoint.Type
---@param data any
---@param is_repeat boolean
---@return table
function Decoder:instantiate(registered, data, is_repeat)
  local call = "type " .. registered.quoted_name
  if debug.getmetatable(data) then
    failure.raise("invalid", "%s: expected its value to be a plain table", call)
  end
  local made = self:made_of(registered)
  if made[data] and is_repeat then
    return made[data]
  end
  local instance = made[data] or failure.call_hook(call .. ": its class's allocator", registered.allocate)
  made[data], self.holders[instance] = instance, self.holders[data]
  for key, value in next, data do
    if not registered.library_keys[key] then
      rawset(instance, key, value)
    end
  end
  return instance
end

--- A bind needs nothing of its data until it is called, so it never waits.
---@param data table
---@param entry integer the record at hand
---@return function
function Decoder:bind(data, entry)
  local made, found = self:made_of("bind"), self.binds
  if not made[data] then
    made[data] = binds.from_data(data, self.names)
    if found then
      found[#found + 1] = entry
      found[#found + 1] = data
    end
  end
  return made[data]
end

---@param holder table
function Decoder:note_holder(holder)
  self.holders[holder] = self.unready > 0 or nil
end

--- Ends the work on an outermost value, and returns that.
---@param outermost any
---@return any
function Decoder:finish(outermost)
  for _, job in ipairs(self.placeholders) do
    if not job.waits then -- its table was first read as plain data, which only an edit can cause
      self:start(job)
    end
  end
  for _, job in ipairs(self.placeholders) do
    if is_unready(job) then
      local name = job.registered.quoted_name
      failure.raise("invalid", "type %s: values with identity lie directly in each other's data", name)
    end
  end
  local jobs = self.to_finish
  self.to_finish = jobs[1] and {} or jobs
  for _, job in ipairs(jobs) do
    core.call_finish(job.registered, job.value, job.data)
  end
  return resolve(outermost)
end

--- Drops what a failed read left undone, so that a later mention starts afresh.
function Decoder:forget()
  for _, job in ipairs(self.placeholders) do
    job.waiters, job.waits = nil, not is_unready(job) and 0 or nil
  end
  self.placeholders, self.unready, self.holders, self.to_finish = {}, 0, {}, {}
end

core.built_in.decoding = decoding

return decoding
