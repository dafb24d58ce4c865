#include "world/all_fields.h"
#include "base/error.h"

// Pushes a copy of the table without the keys in the set at `skipped`, and returns how many it has.
static int push_unskipped(lua_State *L, int table, int skipped, int size) {
  lua_createtable(L, 0, size);
  int copy = lua_gettop(L);
  int count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_settop(L, copy + 1)) {
    lua_pushvalue(L, copy + 1);
    if (sp_rawget(L, skipped) == LUA_TNIL) {
      lua_pushvalue(L, copy + 1);
      lua_pushvalue(L, copy + 2);
      lua_rawset(L, copy);
      count++;
    }
  }
  return count;
}

bool sp_push_all_fields(lua_State *L, int kind, int object, int handler, int *size) {
  int skip = sp_push_field(L, kind, "skip");
  // The function is asked about a copy, in case it changes the object.
  *size = push_unskipped(L, object, sp_push_field(L, kind, "skipped"), *size);
  int copy = lua_gettop(L);
  for (lua_pushnil(L); !lua_isnil(L, skip) && lua_next(L, copy); lua_settop(L, copy + 1)) {
    lua_pushvalue(L, skip);
    lua_pushvalue(L, copy + 1);
    lua_pushvalue(L, copy + 2);
    if (!sp_call_game_code(L, 2, 1, handler)) {
      return false;
    }
    if (lua_toboolean(L, -1)) {
      lua_pushvalue(L, copy + 1);
      lua_pushnil(L);
      lua_rawset(L, copy);
    }
  }
  lua_settop(L, copy);
  return true;
}

void sp_refill_by_call(lua_State *L, int kind, int object, int arguments) {
  int function = lua_gettop(L) - arguments;
  int skipped = sp_push_field(L, kind, "skipped");
  for (lua_pushnil(L); lua_next(L, object); lua_settop(L, skipped + 1)) {
    lua_pushvalue(L, skipped + 1);
    if (sp_rawget(L, skipped) == LUA_TNIL) {
      lua_pushvalue(L, skipped + 1);
      lua_pushnil(L);
      lua_rawset(L, object);
    }
  }
  // An older save may have a key that is skipped now.
  for (lua_pushnil(L); lua_next(L, skipped); lua_pushvalue(L, -2)) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_copy(L, -2, -1);
    lua_rawget(L, object);
  }
  int last = lua_gettop(L);
  for (int slot = function; slot < skipped; slot++) {
    lua_pushvalue(L, slot);
  }
  lua_call(L, arguments, 0);
  for (; last > skipped; last -= 2, lua_settop(L, last)) {
    lua_pushvalue(L, last - 1);
    lua_rawget(L, object);
    if (!lua_rawequal(L, -1, last)) {
      lua_settop(L, last);
      lua_rawset(L, object);
    }
  }
}

enum { KIND = 1, OBJECT, DATA };

static int push_or_raise(lua_State *L, int table) {
  int size = 0;
  luaL_checktype(L, table, LUA_TTABLE);
  if (!sp_push_all_fields(L, KIND, table, 0, &size)) {
    lua_error(L);
  }
  return lua_gettop(L);
}

static int get_all_fields(lua_State *L) {
  push_or_raise(L, OBJECT);
  return 1;
}

static int set_all_fields(lua_State *L) {
  int old = push_or_raise(L, OBJECT);
  int new = push_or_raise(L, DATA);
  for (lua_pushnil(L); lua_next(L, old); lua_pop(L, 1)) {
    lua_pushvalue(L, -2);
    lua_pushnil(L);
    lua_rawset(L, OBJECT);
  }
  for (lua_pushnil(L); lua_next(L, new);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, OBJECT);
  }
  return 0;
}

void sp_add_all_fields_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"get_all_fields", get_all_fields}, {"set_all_fields", set_all_fields}, {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
