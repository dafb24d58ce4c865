// The functions of savepoint.core, by subject. Their callers in lua/savepoint/ have checked the arguments.
#ifndef SP_FUNCTIONS_H
#define SP_FUNCTIONS_H

#include "base/compat.h"

// Each adds its functions to the table on top of the stack.
void sp_add_value_functions(lua_State *L);
void sp_add_file_functions(lua_State *L);
void sp_add_terminal_functions(lua_State *L);
void sp_add_world_functions(lua_State *L);

#endif
