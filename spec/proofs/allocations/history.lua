-- The scenarios of the allocation proof for histories, and for loads across frames.

local expect = require("spec.proofs.support.tally").expect
local sample = require("spec.proofs.support.sample")
local savepoint = require("savepoint")

local HAS_STEPS = true

local function bytes_of(snapshot)
  snapshot.next_id = nil -- the counter never falls
  return assert(savepoint.encode(snapshot, { sorted = true }))
end

local function present(game)
  return bytes_of(assert(game.world:snapshot()))
end

--- A game that has been marked twice and has played on, its history, and the three states.
local function played(keep)
  local game = sample.at_round(1)
  local history, states = game.world:history({ keep = keep }), { present(game) }
  assert(history:mark("first"))
  local children = game.world:get("hall").children
  local chest = table.remove(children, 2)
  game.world:remove(game.door)
  game.switch.door, game.score.round = nil, ("a long text "):rep(4)
  states[2] = present(game)
  assert(history:mark())
  children[#children + 1], game.clock.ticks = chest, 0.5
  game.world:add(game.door)
  states[3] = present(game)
  return game, history, states
end

local function expect_marks(game, history, states, count)
  local marks = history:marks()
  expect(#marks == count, "it has %d marks", #marks)
  for _, mark in ipairs(marks) do
    expect(bytes_of(assert(history:snapshot(mark.number))) == states[mark.number], "mark %d is damaged", mark.number)
  end
  assert(history:go(marks[1].number))
  expect(present(game) == states[marks[1].number], "the world is not its oldest mark")
end

local function first_mark()
  local game = sample.at_round(1)
  local history, states = game.world:history(), { present(game) }
  return function()
    return history:mark("first")
  end, function(result)
    assert(result or history:mark())
    expect_marks(game, history, states, 1)
  end
end

--- `call` leads to the state of that number, and leaves that many marks.
local function scenario(call, keep, state, count)
  return function()
    local game, history, states = played(keep)
    return function()
      return call(history)
    end, function(result, code)
      local is_done = result or code == "after_load"
      expect(code == "rollback" or present(game) == states[is_done and state or 3], "the world is wrong")
      expect_marks(game, history, states, is_done and count or 2)
    end
  end
end

local function mark(history)
  return history:mark("third")
end

local function undo(history)
  return history:undo()
end

local function go(history)
  return history:go(1)
end

local function snapshot(history)
  return history:snapshot(1)
end

local function load_in_steps(world, path)
  local job = world:begin_load(path)
  repeat
    local stepped, finished = pcall(job.step, job, 0)
  until finished or not stepped
  return job:wait()
end

---@param prove function
---@param loading_with fun(load: function): function the scenario of a load over a live world
return function(prove, loading_with)
  prove("history: first mark", first_mark)
  prove("history: mark that forgets one", scenario(mark, 2, 3, 2))
  prove("history: undo", scenario(undo, 3, 2, 3))
  prove("history: go", scenario(go, 3, 1, 2))
  prove("history: snapshot", scenario(snapshot, 3, 3, 2))
  prove("load across frames", loading_with(load_in_steps), HAS_STEPS)
end
