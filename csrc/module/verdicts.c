// What Lua needs to judge and order a slot's files.
#include "module/store.h"

// read_stamp(bytes, path): the order, if the start of a file has a stamp; and if the stamp vouches, the game's
// version and the file's digest. With a path, it looks there for the rest.
static int read_stamp(lua_State *L) {
  size_t size;
  const char *bytes = lua_tolstring(L, 1, &size);
  SpStamp stamp = sp_read_stamp((const uint8_t *)bytes, size, lua_tostring(L, 2));
  if (stamp.order == 0) {
    return 0;
  }
  sp_push_integer(L, stamp.order);
  if (stamp.vouches) {
    sp_push_integer(L, stamp.version);
    sp_push_integer(L, (int64_t)sp_digest((const uint8_t *)bytes, size, &stamp));
  }
  return stamp.vouches ? 3 : 1;
}

// digest(bytes): of a file that no stamp vouches for.
static int digest(lua_State *L) {
  size_t size;
  const char *bytes = lua_tolstring(L, 1, &size);
  sp_push_integer(L, (int64_t)sp_digest((const uint8_t *)bytes, size, &(SpStamp){0}));
  return 1;
}

// next_aside(aside_stem, verdict): the number for the next file that is set aside.
static int next_aside(lua_State *L) {
  SpPath stem;
  SpPath path;
  SpAside aside = {.verdict = (SpVerdict)lua_tointeger(L, 2)};
  int error = sp_resolve_folder(lua_tostring(L, 1), stem);
  sp_check_system(L, "set a file aside", error ? error : sp_next_aside(stem, &aside, path));
  sp_push_integer(L, aside.number);
  return 1;
}

// now(): seconds since 1970, with their fraction.
static int now(lua_State *L) {
  lua_pushnumber(L, sp_now());
  return 1;
}

void sp_add_verdict_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"read_stamp", read_stamp}, {"digest", digest}, {"next_aside", next_aside}, {"now", now}, {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  lua_newtable(L); // each name to its number, and back
  for (int verdict = 0; verdict < SP_VERDICTS; verdict++) {
    lua_pushinteger(L, verdict);
    lua_setfield(L, -2, sp_verdict_name((SpVerdict)verdict));
    lua_pushstring(L, sp_verdict_name((SpVerdict)verdict));
    lua_rawseti(L, -2, verdict);
  }
  lua_setfield(L, -2, "verdicts");
}
