-- As much of lua-term's C module as busted uses.
return {
  isatty = function()
    return false
  end,
}
