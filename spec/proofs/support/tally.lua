-- Counts a proof's checks, and ends it.

local SHOWN_OF_ONE_NAME = 3

local tally = {}

local passed, failed, failed_by_name = 0, 0, {}

--- Calls `check`, which fails by raising.
function tally.check(name, check, ...)
  local succeeded, problem = pcall(check, ...)
  if succeeded then
    passed = passed + 1
    return
  end
  failed, failed_by_name[name] = failed + 1, (failed_by_name[name] or 0) + 1
  if failed_by_name[name] <= SHOWN_OF_ONE_NAME then
    print(("FAILED %s: %s"):format(name, tostring(problem)))
  end
end

function tally.finish()
  print(("%d passed, %d failed"):format(passed, failed))
  os.exit(failed == 0 and passed > 0, true)
end

--- Raises unless `holds`.
function tally.expect(holds, pattern, ...)
  if not holds then
    error(pattern:format(...), 0)
  end
end

io.stdout:setvbuf("line")

return tally
