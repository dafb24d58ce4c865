#include "base/class_name.h"
#include "base/error.h"
#include <string.h>

// Each function here returns whether it has left a name on top of the stack. It may leave more below.

static int push_raw(lua_State *L, int table, const char *key) {
  if (!lua_istable(L, table)) {
    lua_pushnil(L);
    return LUA_TNIL;
  }
  lua_pushstring(L, key);
  return sp_rawget(L, table);
}

static bool has_raw(lua_State *L, int table, const char *key) {
  bool has_it = push_raw(L, table, key) != LUA_TNIL;
  lua_pop(L, 1);
  return has_it;
}

static bool push_name_of_class(lua_State *L, int class) {
  // `name` comes last, since it may only be its instances' default. Even so it says which class is meant.
  static const char *const KEYS[] = {"__name", "_name", "__type", "name"};
  for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++, lua_pop(L, 1)) {
    if (push_raw(L, class, KEYS[i]) == LUA_TSTRING) {
      return strncmp(lua_tostring(L, -1), "savepoint.", sizeof "savepoint") != 0;
    }
  }
  return false;
}

// With classic, a class says its name from __tostring, and one that has none says "Object".
static bool push_classic_name(lua_State *L, int value, int class) {
  if (!has_raw(L, class, "super") || push_raw(L, class, "__tostring") != LUA_TFUNCTION) {
    return false;
  }
  lua_pushvalue(L, value);
  const char *name = sp_call_game_code(L, 1, 1, 0) && lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  return name[0] && !strchr(name, ' ') && strcmp(name, "Object") != 0;
}

static bool push_love_type(lua_State *L, int value, int methods) {
  if (!has_raw(L, methods, "typeOf") || push_raw(L, methods, "type") != LUA_TFUNCTION) {
    return false;
  }
  lua_pushvalue(L, value);
  return sp_call_game_code(L, 1, 1, 0) && lua_type(L, -1) == LUA_TSTRING;
}

static bool push_ctype(lua_State *L, int value) {
  static const char START[] = "ctype<";
  int ffi = sp_push_field(L, sp_push_field(L, LUA_REGISTRYINDEX, "_LOADED"), "ffi");
  if (push_raw(L, ffi, "typeof") != LUA_TFUNCTION) {
    return false;
  }
  lua_pushvalue(L, value);
  if (!sp_call_game_code(L, 1, 1, 0) || !luaL_callmeta(L, -1, "__tostring") || lua_type(L, -1) != LUA_TSTRING) {
    return false;
  }
  size_t length;
  const char *text = lua_tolstring(L, -1, &length);
  if (length > sizeof START && strncmp(text, START, sizeof START - 1) == 0) {
    lua_pushlstring(L, text + sizeof START - 1, length - sizeof START);
  }
  return true;
}

static bool push_name(lua_State *L, int value) {
  int type = lua_type(L, value);
  if (type == SP_TCDATA) {
    return push_ctype(L, value);
  }
  if ((type != LUA_TTABLE && type != LUA_TUSERDATA) || !lua_getmetatable(L, value)) {
    return false;
  }
  int metatable = lua_gettop(L);
  int methods = metatable + 1;
  int class = metatable + 2;
  push_raw(L, metatable, "__index");
  push_raw(L, value, "class");
  return (type == LUA_TUSERDATA && push_love_type(L, value, methods)) || push_name_of_class(L, class) ||
         push_name_of_class(L, metatable) || push_name_of_class(L, methods) || push_classic_name(L, value, metatable);
}

bool sp_push_class_name(lua_State *L, int index) {
  int top = lua_gettop(L);
  if (!lua_checkstack(L, LUA_MINSTACK)) {
    return false;
  }
  lua_pushvalue(L, index);
  bool found = push_name(L, top + 1);
  if (found) {
    lua_replace(L, top + 1);
  }
  lua_settop(L, top + found);
  return found;
}
