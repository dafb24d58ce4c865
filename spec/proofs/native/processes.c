// Child processes for the proofs: started from a Lua function, capped, killed and waited for. Linux only.
#define _GNU_SOURCE
#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// start(fn): the ID of a child that calls it, and leads a process group of its own. It exits with 1 if fn raises.
static int start(lua_State *L) {
  (void)fflush(NULL);
  pid_t child = fork();
  if (child < 0) {
    return luaL_error(L, "cannot fork");
  }
  setpgid(child, child);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // outside the terminal's group, it would outlive an interrupted proof
    int failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
    if (failed) {
      (void)fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
    }
    exit(failed); // NOLINT(concurrency-mt-unsafe): as a game would
  }
  lua_pushinteger(L, child);
  return 1;
}

// kill(child, with_its_children)
static int kill_child(lua_State *L) {
  pid_t child = (pid_t)luaL_checkinteger(L, 1);
  luaL_argcheck(L, child > 1, 1, "not a child");
  kill(lua_toboolean(L, 2) ? -child : child, SIGKILL);
  return 0;
}

// wait(child): waits for its whole group. Returns its exit status, or minus its signal; its CPU seconds; and the
// most bytes that it had resident.
static int wait_for(lua_State *L) {
  pid_t child = (pid_t)luaL_checkinteger(L, 1);
  int status = 0;
  struct rusage usage;
  if (wait4(child, &status, 0, &usage) < 0) {
    return luaL_error(L, "cannot wait");
  }
  while (waitpid(-child, NULL, 0) > 0) {
  }
  lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
  lua_pushnumber(L, (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                        (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
  lua_pushinteger(L, (lua_Integer)usage.ru_maxrss * 1024);
  return 3;
}

static int set_limit(int resource, lua_Integer most) {
  return setrlimit(resource, &(struct rlimit){(rlim_t)most, (rlim_t)most});
}

// cap(bytes, cpu_seconds), for this process.
static int cap(lua_State *L) {
  if (set_limit(RLIMIT_AS, luaL_checkinteger(L, 1)) != 0 || set_limit(RLIMIT_CPU, luaL_checkinteger(L, 2)) != 0) {
    return luaL_error(L, "cannot set the limits");
  }
  return 0;
}

// sleep(microseconds)
static int sleep_for(lua_State *L) {
  usleep((useconds_t)luaL_checkinteger(L, 1));
  return 0;
}

// now(): in microseconds.
static int now(lua_State *L) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  lua_pushinteger(L, (lua_Integer)time.tv_sec * 1000000 + time.tv_nsec / 1000);
  return 1;
}

__attribute__((visibility("default"))) int luaopen_processes(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"start", start},     {"kill", kill_child}, {"wait", wait_for}, {"cap", cap},
                                       {"sleep", sleep_for}, {"now", now},         {NULL, NULL}};
  prctl(PR_SET_CHILD_SUBREAPER, 1); // a killed child's children become ours to wait for
  luaL_newlib(L, FUNCTIONS);
  return 1;
}
