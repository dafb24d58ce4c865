-- A function that gives the same integers in 1..limit on every run and every Lua.
return function(seed)
  seed = seed * 7919 % 2147483646 + 1
  return function(limit)
    seed = seed * 48271 % 2147483647
    return seed % limit + 1
  end
end
