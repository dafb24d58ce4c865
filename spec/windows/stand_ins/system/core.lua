-- As much of lua-system's C module as busted uses.
return {
  gettime = os.time,
  monotime = os.clock, -- on Windows that is the time since the program began
  sleep = function(seconds)
    require("windows").sleep(math.floor(seconds * 1000))
  end,
}
