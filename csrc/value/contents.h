// Tables whose metatables change what it means to save their contents.
#ifndef SP_CONTENTS_H
#define SP_CONTENTS_H

#include "base/compat.h"

// Whether the table is empty only because its metatable keeps what it holds somewhere else.
bool sp_is_proxy(lua_State *L, int table);
// The collector may clear a weak table at any allocation, so this puts a strong copy in its slot.
void sp_copy_if_weak(lua_State *L, int table);

#endif
