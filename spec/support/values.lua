-- What the specs of values, JSON and the file format share.

local assert = require("luassert")
local exact = require("spec.support.exact")
local helpers = require("spec.support.helpers")
local savepoint = require("savepoint")

local values = {}

values.MINUS_ZERO = -1 / math.huge

--- A copy of `options` that asks for `format`.
function values.in_format(format, options)
  local copy = { format = format }
  for name, option in pairs(options or {}) do
    copy[name] = option
  end
  return copy
end

function values.encode(value, options)
  local bytes, message = savepoint.encode(value, options)
  assert.is_nil(message)
  return bytes
end

function values.decode(bytes, options)
  local value, message = savepoint.decode(bytes, options)
  assert.is_nil(message)
  return value
end

function values.json(value, options)
  return values.encode(value, values.in_format("json", options))
end

function values.round_trip(value, options)
  return values.decode(values.encode(value, options), options)
end

function values.assert_returns(value, options)
  exact.assert_same(value, values.round_trip(value, options))
end

function values.assert_reads(expected, bytes, options)
  exact.assert_same(expected, values.decode(bytes, options))
end

function values.assert_refused(code, parts, bytes, options)
  return helpers.assert_fails(code, parts, savepoint.decode(bytes, options))
end

--- `depth` tables, each at `key` of the one before, and the innermost.
function values.chain(depth, key)
  local innermost = {}
  local outermost = innermost
  for _ = 2, depth do
    outermost = { [key] = outermost }
  end
  return outermost, innermost
end

function values.list(count, item)
  local list = {}
  for i = 1, count do
    list[i] = item(i)
  end
  return list
end

return values
