// The data of an object whose kind has all_fields, or of a resource with no hooks: each of its own keys, but for those
// in the kind's set `skipped` and those that its function `skip` picks. Everything is read and written raw.
#ifndef SP_ALL_FIELDS_H
#define SP_ALL_FIELDS_H

#include "base/compat.h"

// Pushes a table of the data; or, if `skip` raised, a traceback, and returns false. `*size` is a guess at the count of
// fields, and becomes their count.
bool sp_push_all_fields(lua_State *L, int kind, int object, int handler, int *size);
// Calls the function under `arguments` arguments on the stack, which sets the object's fields, between taking away
// those that it has and putting back the skipped ones. The kind has no function `skip`.
void sp_refill_by_call(lua_State *L, int kind, int object, int arguments);
// Adds get_all_fields(kind, object) and set_all_fields(kind, object, data) to the table on top of the stack.
void sp_add_all_fields_functions(lua_State *L);

#endif
