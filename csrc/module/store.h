// What the functions for files, folders, verdicts and jobs share.
#ifndef SP_MODULE_STORE_H
#define SP_MODULE_STORE_H

#include "store/files.h"

// The draft at `index`: { body, header, shelf, compress }, where only a world has a header or a shelf; or { text }, for
// JSON. A world's body moves into the empty `body`, for the caller to free. All other bytes stay Lua's.
SpDraft sp_take_draft(lua_State *L, int index, SpBuffer *body);
// What the `json` of that draft asks for, if it has one.
SpConversion sp_to_conversion(lua_State *L, int index);
// Aims at the path at `path`. At `target` is nil, or a savepoint.Target.
void sp_to_destination(lua_State *L, int path, int target, SpDestination *destination);
// Writes the draft at `index` there, and returns what sp_push_written does.
int sp_write_now(lua_State *L, int index, const SpDestination *destination);
// Pushes the size, and the verdict and number of what was set aside. It needs no memory, and returns 3.
int sp_push_written(lua_State *L, const SpWritten *written);
// Raises the failure of a system call, if it failed. It returns 0.
int sp_check_system(lua_State *L, const char *action, int error);
// Runs `body` with an empty SpBuffer as its state.
int sp_run_with_buffer(lua_State *L, lua_CFunction body);

// Each adds its functions to the table on top of the stack.
void sp_add_folder_functions(lua_State *L);
void sp_add_verdict_functions(lua_State *L);
void sp_add_job_functions(lua_State *L);

#endif
