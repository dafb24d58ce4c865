// How a link, constant, resource or typed value stands in Lua where the real thing is not at hand: a table
// with one of these metatables, and its ID or name under the key that JSON uses too.
#ifndef SP_TAGGED_H
#define SP_TAGGED_H

#include "base/compat.h"

typedef enum { SP_REF, SP_CONSTANT, SP_RESOURCE, SP_TYPED, SP_TAGGED_SORTS } SpTaggedSort;

extern const char *const SP_TAGGED_KEYS[SP_TAGGED_SORTS];

// Pushes a table of the metatables by name. Snapshots, reports and diffs have one too, only to print well.
void sp_push_metatables(lua_State *L);

// Replaces the ID or name on top of the stack with its tagged table. All but SP_TYPED ones are interned, so
// that they compare equal and work as keys.
void sp_make_tagged(lua_State *L, SpTaggedSort sort);

// The sort whose metatable is on top of the stack; SP_TAGGED_SORTS for one that only prints; else -1.
int sp_tagged_sort(lua_State *L);

#endif
