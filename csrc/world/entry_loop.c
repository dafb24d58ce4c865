#include "world/entry_loop.h"

void sp_open_loop(SpEntryLoop *loop, lua_State *L, int key) {
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  *loop = (SpEntryLoop){.L = L, .image = sp_view_image(L, SP_LOOP_VIEW), .key = key, .kind_number = UINT32_MAX};
  loop->position = (int)lua_tointeger(L, SP_LOOP_FIRST) - 1;
  loop->last = (int)lua_tointeger(L, SP_LOOP_LAST);
  loop->objects = sp_push_field(L, SP_LOOP_VIEW, "objects");
  // A few objects gain less than asking costs.
  if (loop->last - loop->position > SP_RAW_LOOKAHEAD && sp_has_fast_path(L) &&
      (uint32_t)loop->last <= sp_raw_array_size(lua_topointer(L, SP_LOOP_ENTRIES))) {
    loop->entry_list = lua_topointer(L, SP_LOOP_ENTRIES);
    loop->object_list = lua_topointer(L, loop->objects);
    loop->names = sp_push_raw_names(L);
  }
  loop->kinds = sp_push_field(L, SP_LOOP_VIEW, "kinds");
  loop->own_kinds = sp_push_field(L, SP_LOOP_VIEW, "own_kinds");
  // Mostly the resources are the only ones.
  loop->own_kinds_end = loop->image->resource_count;
  for (lua_pushnil(L); loop->own_kinds_end < UINT32_MAX && lua_next(L, loop->own_kinds); lua_pop(L, 1)) {
    loop->own_kinds_end = sp_to_entry(L, -2) < loop->own_kinds_end ? loop->own_kinds_end : UINT32_MAX;
  }
  loop->kind = loop->own_kinds + 1;
  loop->from_kind = loop->kind + 1;
  loop->object = loop->from_kind + 1;
}

void sp_find_loop_kind(SpEntryLoop *loop) {
  lua_State *L = loop->L;
  lua_settop(L, loop->own_kinds);
  loop->kind_number = UINT32_MAX;
  if (loop->entry >= loop->own_kinds_end || sp_rawgeti(L, loop->own_kinds, loop->entry + 1) == LUA_TNIL) {
    lua_settop(L, loop->own_kinds);
    loop->kind_number = sp_entry(loop->image, loop->entry)->kind;
    lua_rawgeti(L, loop->kinds, (int)loop->kind_number);
  }
  SpKnownKind unlisted = {0};
  SpKnownKind *known = loop->kind_number < SP_CACHED_KINDS ? &loop->known_kinds[loop->kind_number] : &unlisted;
  if (known->is_known && !known->has_key) {
    lua_pushnil(L);
  } else {
    lua_pushvalue(L, loop->key);
    known->has_key = sp_rawget(L, loop->kind) != LUA_TNIL;
  }
  if (!known->is_known) {
    const SpKind *compiled = sp_to_kind(L, loop->kind);
    known->is_known = true;
    known->sets_fields = sp_flag_field(L, loop->kind, "set_fields");
    known->refills = compiled->all_fields && !compiled->asks_to_skip;
  }
  loop->known = *known;
}

bool sp_push_loop_object(SpEntryLoop *loop) {
  lua_State *L = loop->L;
  int type = sp_rawgeti(L, loop->objects, loop->entry + 1);
  if (type != LUA_TTABLE || !lua_getmetatable(L, loop->object)) {
    loop->metatable = &loop->cache[SP_CACHED_METATABLES];
    *loop->metatable = (SpKnownMetatable){.inert = type == LUA_TTABLE, .has_newindex = type != LUA_TTABLE};
    return type != LUA_TNIL;
  }
  const void *address = lua_topointer(L, -1);
  uint32_t home = (uint32_t)(sp_address_key(address) * SP_GOLDEN_RATIO >> 32) % SP_CACHED_METATABLES;
  // Each has a second place, or else two classes that happen to have one home would slow every load of that run.
  bool is_taken = loop->cache[home].address && loop->cache[home].address != address;
  loop->metatable = &loop->cache[is_taken ? home ^ 1 : home];
  if (loop->metatable->address != address) {
    *loop->metatable =
        (SpKnownMetatable){address, sp_is_inert(L, loop->object), luaL_getmetafield(L, loop->object, "__newindex")};
  }
  return true;
}
