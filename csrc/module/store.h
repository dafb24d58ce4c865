// What the functions for files, folders and jobs share.
#ifndef SP_MODULE_STORE_H
#define SP_MODULE_STORE_H

#include "store/files.h"

// The draft at `index`: { body, header, compress }, where only a world has a header; or { text }, for JSON.
// Its bytes stay Lua's.
SpDraft sp_to_draft(lua_State *L, int index);
// Aims at the path at `path`. At `slot` is nil, or { stem, other_format, backups, forced }.
void sp_to_destination(lua_State *L, int path, int slot, SpDestination *destination);
// The `is_whole` of a slot's backups.
bool sp_is_whole_world(const SpBuffer *file, SpStatus *status);
// Runs `body` with an empty SpBuffer as its state.
int sp_run_with_buffer(lua_State *L, lua_CFunction body);

// Each adds its functions to the table on top of the stack.
void sp_add_folder_functions(lua_State *L);
void sp_add_job_functions(lua_State *L);

#endif
