// savepoint inside a C or C++ program. Link libsavepoint.a, Lua, cJSON and zstd.
#ifndef SAVEPOINT_H
#define SAVEPOINT_H

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

// Makes `require "savepoint"` work in this state with no file on disk. Call it after luaL_openlibs.
// It is a lua_CFunction, so it can run under lua_pcall: it takes nothing, returns 0, and raises if memory runs out.
int savepoint_preload(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
