// The two ways between live objects and an image, as Lua calls them.
#ifndef SP_WORLD_H
#define SP_WORLD_H

#include "base/compat.h"

// capture(scope, identity, request): a task for the view of a walk from the roots down through their children.
// lua/savepoint/world/walks.lua describes the request.
int sp_capture(lua_State *L);

// reader(scope, view, targets, as_refs, registry, helpers): a function read(entry) that returns the entry's data, with
// the view's edits made, and each link as `targets` has it. read(entry, table) sets the data on that table instead.
// Tables that records share are shared in what one reader returns. With no registry, constants and types stay tagged.
// With no helpers, only the edits of links are made.
int sp_make_record_reader(lua_State *L);

// Adds spawn_blanks, find_hooks, apply and the functions of all_fields.h to the table on top of the stack.
void sp_add_apply_functions(lua_State *L);

#endif
