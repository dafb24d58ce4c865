// Background saves. A handle is a userdata that owns one job: it is aimed, then started or refused, once.
#include "store/jobs.h"
#include "module/store.h"

#define HANDLE "savepoint.job_handle"
#define SENTINEL "savepoint.sentinel"

// A finaliser of the game's may still hold a handle whose own has run.
static SpJob *to_job(lua_State *L) {
  SpJob *job = *(SpJob **)lua_touserdata(L, 1);
  if (!job) {
    sp_fail(L, "io", "the job has been collected, and its result is not known");
  }
  return job;
}

// new_job(label): a handle. It waits while too many jobs are pending.
static int new_job(lua_State *L) {
  size_t size;
  const char *label = lua_tolstring(L, 1, &size);
  SpJob **handle = sp_new_userdata(L, sizeof(SpJob *));
  *handle = NULL;
  luaL_setmetatable(L, HANDLE);
  *handle = sp_job_new();
  if (!*handle) {
    sp_fail_memory(L);
  }
  sp_buffer_add(L, &(*handle)->label, label, size + 1);
  return 1;
}

// handle:aim(path, target)
static int aim(lua_State *L) {
  sp_to_destination(L, 2, 3, to_job(L)->destination);
  return 0;
}

// handle:start(draft), for a world's
static int start(lua_State *L) {
  SpJob *job = to_job(L);
  SpConversion conversion = sp_to_conversion(L, 2);
  SpDraft draft = sp_take_draft(L, 2, &job->draft_bytes);
  if (!sp_job_start_thread(job, &draft, &conversion)) {
    sp_fail_memory(L);
  }
  return 0;
}

// handle:refuse(answer)
static int refuse(lua_State *L) {
  SpJob *job = to_job(L);
  size_t size;
  const char *answer = lua_tolstring(L, 2, &size);
  job->refused = sp_buffer_try_reserve(&job->answer, size);
  if (job->refused) {
    sp_buffer_add(L, &job->answer, answer, size);
  } else {
    sp_refuse_memory(&job->failure);
  }
  sp_job_finish_unstarted(job);
  return 0;
}

// handle:fork(timeout): "parent" and "child"; or nil, if the system would not.
static int fork_child(lua_State *L) {
  // Pushed first, since the child must not run a finaliser and the parent must not fail.
  lua_pushliteral(L, "parent");
  lua_pushliteral(L, "child");
  SpForked forked = sp_job_start_child(to_job(L), lua_tonumber(L, 2));
  if (forked == SP_IN_CHILD) {
    lua_gc(L, LUA_GCSTOP, 0);
  } else {
    lua_pop(L, 1);
  }
  return forked != SP_NOT_FORKED;
}

// handle:write(draft), in the child: what sp_push_written pushes.
static int write_in_child(lua_State *L) {
  const SpJob *job = to_job(L);
  sp_child_await_turn(job);
  return sp_write_now(L, 2, job->destination);
}

// handle:answer(answer, refused) ends the child.
static int answer(lua_State *L) {
  size_t size;
  const char *bytes = lua_tolstring(L, 2, &size);
  sp_child_answer(to_job(L), bytes, size, lua_toboolean(L, 3));
}

// handle:done()
static int done(lua_State *L) {
  const SpJob *job = *(SpJob **)lua_touserdata(L, 1);
  lua_pushboolean(L, !job || sp_job_done(job));
  return 1;
}

// handle:wait(): what sp_push_written pushes, refused, and the answer if there is one. Without one it
// needs no memory. It raises the job's own failure.
static int wait_for(lua_State *L) {
  SpJob *job = to_job(L);
  sp_job_wait(job);
  if (job->failure.code) {
    sp_fail_status(L, &job->failure);
  }
  int count = sp_push_written(L, &job->written) + 1;
  lua_pushboolean(L, job->refused);
  if (job->answer.size == 0) {
    return count;
  }
  lua_pushlstring(L, (const char *)job->answer.data, job->answer.size);
  return count + 1;
}

static int abandon(lua_State *L) {
  SpJob **handle = lua_touserdata(L, 1);
  if (*handle) {
    sp_job_abandon(*handle);
    *handle = NULL;
  }
  return 0;
}

// await_saves(path): waits for the pending saves to a file, to a slot's stem, or to anything under a folder.
static int await_saves(lua_State *L) {
  sp_jobs_await_path(lua_tostring(L, 1));
  return 0;
}

// pending_order(path): the highest order among their stamps, or 0.
static int pending_order(lua_State *L) {
  sp_push_integer(L, sp_jobs_pending_order(lua_tostring(L, 1)));
  return 1;
}

static int await_all(lua_State *L) {
  (void)L;
  sp_jobs_await_turn(NULL);
  return 0;
}

// lua_close finalises newer values first, so this runs after the game's finalisers and before the core is unloaded.
static void post_sentinel(lua_State *L) {
  if (luaL_newmetatable(L, SENTINEL)) {
    lua_pushcfunction(L, await_all);
    lua_setfield(L, -2, "__gc");
    sp_new_userdata(L, 1);
    luaL_setmetatable(L, SENTINEL);
    lua_setfield(L, -2, "sentinel");
  }
  lua_pop(L, 1);
}

void sp_add_job_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"new_job", new_job}, {"await_saves", await_saves}, {"pending_order", pending_order}, {NULL, NULL}};
  static const luaL_Reg METHODS[] = {
      {"aim", aim},       {"start", start}, {"refuse", refuse}, {"fork", fork_child}, {"write", write_in_child},
      {"answer", answer}, {"done", done},   {"wait", wait_for}, {"__gc", abandon},    {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  lua_pushboolean(L, sp_can_fork());
  lua_setfield(L, -2, "can_fork");
  luaL_newmetatable(L, HANDLE);
  luaL_setfuncs(L, METHODS, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  post_sentinel(L);
}
