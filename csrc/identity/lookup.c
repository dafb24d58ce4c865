#include "identity/lookup.h"
#include "base/error.h"
#include <string.h>

// A longer chain of classes is most likely a loop, which Lua itself will refuse.
enum { LONGEST_CHAIN = 100 };

bool sp_is_inert(lua_State *L, int index) {
  int top = lua_gettop(L);
  int type = lua_type(L, index);
  lua_pushvalue(L, index);
  int links = 0;
  for (; links < LONGEST_CHAIN && type == LUA_TTABLE && lua_getmetatable(L, top + 1); links++) {
    lua_pushliteral(L, "__index");
    type = sp_rawget(L, -2);
    lua_replace(L, top + 1);
    lua_settop(L, top + 1);
  }
  lua_settop(L, top);
  return links < LONGEST_CHAIN && (type == LUA_TTABLE || type == LUA_TNIL);
}

static int index_object(lua_State *L) {
  lua_gettable(L, 1);
  return 1;
}

// Pushes what the __index function of `holder` gives, and takes back out what that has put in.
static void ask(lua_State *L, int holder, int key) {
  lua_pushcfunction(L, index_object);
  lua_pushvalue(L, holder);
  lua_pushvalue(L, key);
  if (!sp_call_game_code(L, 2, 1, 0)) {
    lua_pop(L, 1);
    lua_pushnil(L);
  }
  lua_pushvalue(L, key);
  if (lua_istable(L, holder) && sp_rawget(L, holder) != LUA_TNIL) {
    lua_pushvalue(L, key);
    lua_pushnil(L);
    lua_rawset(L, holder);
  }
  lua_pop(L, 1);
}

// Follows the chain of classes from the object. It pushes the last holder that it came to and what that gave, and
// returns whether a function gave it.
static bool push_inherited(lua_State *L, int object, int key) {
  lua_pushvalue(L, object);
  int holder = lua_gettop(L);
  for (int links = 0; links < LONGEST_CHAIN; links++) {
    lua_pushvalue(L, key);
    if (lua_istable(L, holder) && sp_rawget(L, holder) != LUA_TNIL) {
      return false;
    }
    lua_pop(L, 1);
    if (!luaL_getmetafield(L, holder, "__index")) {
      break;
    }
    if (!lua_istable(L, -1)) {
      lua_pop(L, 1);
      ask(L, holder, key);
      return true;
    }
    lua_replace(L, holder);
  }
  lua_pushnil(L);
  return false;
}

// Whether two functions are closures of one piece of Lua source.
static bool have_one_source(lua_State *L, int first, int second) {
  lua_Debug about[2];
  lua_pushvalue(L, first);
  lua_getinfo(L, ">S", &about[0]);
  lua_pushvalue(L, second);
  lua_getinfo(L, ">S", &about[1]);
  return about[0].linedefined > 0 && about[0].linedefined == about[1].linedefined &&
         strcmp(about[0].source, about[1].source) == 0;
}

// A value is made up if the same __index function gives its like for a key that no game has.
static bool is_made_up(lua_State *L, int holder, int key, int value) {
  lua_pushliteral(L, "savepoint_no_such_field");
  ask(L, holder, value + 1);
  int other = value + 2;
  int type = lua_type(L, value);
  return type == lua_type(L, other) &&
         (type == LUA_TTABLE || lua_rawequal(L, value, other) || lua_rawequal(L, value, key) ||
          (type == LUA_TFUNCTION && have_one_source(L, value, other)));
}

int sp_look_up_guarded(lua_State *L, int object, int key) {
  int holder = lua_gettop(L) + 1;
  if (push_inherited(L, object, key) && !lua_isnil(L, -1) && is_made_up(L, holder, key, holder + 1)) {
    lua_pushnil(L);
  } else {
    lua_settop(L, holder + 1);
  }
  lua_replace(L, holder);
  lua_settop(L, holder);
  return lua_type(L, holder);
}

int sp_own_hook(lua_State *L) {
  if (!sp_look_up_hook(L, 1, 2, false)) {
    lua_pushnil(L);
  }
  return 1;
}

int sp_read_field(lua_State *L) {
  push_inherited(L, 1, 2);
  return 1;
}
