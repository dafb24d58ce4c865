// Failures: how the core reports them, and how it runs game code without letting an error past.
#ifndef SP_ERROR_H
#define SP_ERROR_H

#include "base/compat.h"

#define SP_FAILURE "savepoint.failure"
#define SP_NO_MEMORY "not enough memory"

// The failure of code that has no Lua state to raise in, such as a background write.
typedef struct {
  const char *code;
  char message[256];
} SpStatus;

// Fills in `status` and returns false.
bool sp_refuse(SpStatus *status, const char *code, const char *pattern, ...) SP_PRINTF(3, 4);
bool sp_refuse_memory(SpStatus *status);

// Raise { code =, message = }, which the Lua side returns as nil, message, code.
_Noreturn void sp_fail(lua_State *L, const char *code, const char *pattern, ...) SP_PRINTF(3, 4);
_Noreturn void sp_fail_status(lua_State *L, const SpStatus *status);
_Noreturn void sp_fail_memory(lua_State *L);

// Raises a `hook` failure: "<subject><hook> raised: ", and the traceback on top of the stack. If a failure is there
// instead, it raises that, with the subject before its message.
_Noreturn void sp_fail_hook(lua_State *L, const char *subject, const char *hook);

// Pushes the message handler for lua_pcall of game code, and returns where it stands.
int sp_push_traceback_handler(lua_State *L);
// lua_pcall for game code. If that raised, whatever it raised, this leaves a string and returns false.
bool sp_try_game_code(lua_State *L, int arguments, int results, int handler);
// The same, but it raises a `limit` failure if memory ran out.
bool sp_call_game_code(lua_State *L, int arguments, int results, int handler);
// The same for a type's function, and one result. The library has types of its own, so this leaves a failure as it is.
bool sp_call_type_code(lua_State *L, int arguments, int handler);

// Calls `body` with the running function's arguments, then `release`, whether or not it raised.
// That is why C memory cannot leak on a Lua error. `body` starts with sp_take_state.
int sp_run_and_release(lua_State *L, lua_CFunction body, void *state, void (*release)(void *));
void *sp_take_state(lua_State *L);

#endif
