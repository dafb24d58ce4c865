// The name of a value's class, where the class or its library knows it.
#ifndef SP_CLASS_NAME_H
#define SP_CLASS_NAME_H

#include "base/compat.h"

// Pushes that name and returns true, or pushes nothing. Of the game's code, only a LÖVE object's `type` may run.
bool sp_push_class_name(lua_State *L, int index);

#endif
