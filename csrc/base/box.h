// C memory that Lua holds. The collector does not know how large it is, so a box also joins a scope
// (lua/savepoint/base/scopes.lua), which frees it when the call ends, however it ends.
#ifndef SP_BOX_H
#define SP_BOX_H

#include "base/buffer.h"

// The first member of whatever is in a box.
typedef struct {
  void (*release)(void *box); // NULL once it has run
} SpBox;

// Pushes a zeroed box. It joins the scope at `scope`, unless that is 0. `methods` may be NULL.
void *sp_push_box(lua_State *L, size_t size, void (*release)(void *), int scope, const luaL_Reg *methods);
// The box at `index`, which must not have been freed.
void *sp_to_box(lua_State *L, int index);
// The box under `key` in the table at `table`; NULL if there is none.
void *sp_box_field(lua_State *L, int table, const char *key);
void sp_free_box(void *box);
// free(box)
int sp_free(lua_State *L);

// Pushes an empty buffer in a box of no scope, for bytes that are too many to copy into a string.
SpBuffer *sp_push_buffer(lua_State *L);
// Takes the bytes out of such a box.
SpBuffer sp_unbox_buffer(lua_State *L, int index);

// Work in a box that can pause between records. Its Lua stack is kept meanwhile.
typedef struct {
  SpBox box;
  // Does up to `records` more. When all is done it pushes the result and returns true.
  bool (*advance)(lua_State *L, void *task, uint32_t records);
  int slot;
} SpTask;

// The running function's first argument is a scope, whose `batch` says how often to pause. `release` may be NULL.
void *sp_push_task(lua_State *L, size_t size, void (*release)(void *), bool (*advance)(lua_State *, void *, uint32_t));
// Returns, to Lua, the task's result; or a function that goes on with it, and returns the same.
int sp_run_task(lua_State *L, SpTask *task);

#endif
