// Binds and weak tables are saved as typed values, of types that every game has. Whatever only passes typed values
// on, such as JSON, a snapshot or a diff, need not know of them.
#ifndef SP_BUILT_IN_H
#define SP_BUILT_IN_H

#include "base/message.h"

#define SP_BIND_TYPE "savepoint.bind"

// A value with identity is known by the table that is saved for it. Where `encode` gives no plain table, its result
// is saved in a box: { [SP_BOX_KEY] = true, value = result }.
#define SP_BOX_KEY "$boxed"

// What a value lies directly in. A link in a bind or a weak table is weak.
typedef enum { SP_IN_DATA, SP_IN_BIND, SP_IN_WEAK_TABLE } SpPlace;

// What the table of a typed value is, by the type's name.
SpPlace sp_place_of_type(const SpScalar *name);

// The type of a table whose metatable is on top of the stack, if that has `__mode` and nothing else; or NULL.
const char *sp_weak_type(lua_State *L);
// Pushes a new metatable for that type.
void sp_push_weak_metatable(lua_State *L, const char *type);

// Pushes the table that the core shares with lua/savepoint/value. Its `binds` has the data of each bind, and its
// `decoding` and `advice` are those modules.
void sp_push_built_in(lua_State *L);
// Pushes the data of the function at the absolute `index` and returns true, if it is a bind.
bool sp_push_bind_data(lua_State *L, int index);
// Says what that function of advice.lua returns for the value at `index`, and returns whether it has anything to say.
// `classes` is where the registered classes are, or nil. Both are absolute.
bool sp_say_advice(SpMessage *message, lua_State *L, const char *function, int index, int classes);

#endif
