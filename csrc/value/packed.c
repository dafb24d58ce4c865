#include "value/packed.h"

// Lua's own constructor fills a table twice as fast as a call for each value does, but they must fit its stack.
#define CONSTRUCTOR "savepoint.constructor"
enum { FEWEST_CONSTRUCTED = 32, MOST_CONSTRUCTED = 4096 };

// Writes the value at `index`, if it is the sort of number that is asked for.
SP_INLINE bool put_number(lua_State *L, SpBuffer *out, int index, bool integers, bool canonical) {
  int64_t integer = 0;
  if (integers) {
    if (!sp_is_integer(L, index, &integer)) {
      return false;
    }
    sp_buffer_add_varint(L, out, sp_zigzag(integer));
    return true;
  }
  if (lua_type(L, index) != LUA_TNUMBER || sp_to_integer(L, index, &integer)) {
    return false;
  }
  double number = lua_tonumber(L, index);
  sp_put_float(sp_buffer_extend(L, out, 8), canonical ? sp_canonical(number) : number);
  return true;
}

// One pass both proves that there are no other keys and writes the numbers, if Lua gives them in order. It
// nearly always does, but does not promise to.
SP_INLINE bool write_numbers(lua_State *L, SpBuffer *out, int table, uint32_t length, bool integers, bool canonical) {
  size_t start = out->size;
  int key = lua_gettop(L) + 1;
  uint32_t count = 0;
  bool in_order = true;
  for (lua_pushnil(L); lua_next(L, table); lua_settop(L, key)) {
    int64_t position;
    if (!sp_is_integer(L, key, &position) || !put_number(L, out, key + 1, integers, canonical)) {
      return false;
    }
    if (position != ++count) {
      if (position < 1 || position > length) {
        return false;
      }
      in_order = false;
    }
  }
  if (count == length && !in_order) {
    out->size = start;
    for (uint32_t i = 1; i <= length && sp_rawgeti(L, table, i) == LUA_TNUMBER; i++) {
      count -= put_number(L, out, key, integers, canonical);
      lua_pop(L, 1);
    }
    return count == 0;
  }
  return count == length;
}

bool sp_write_packed(lua_State *L, SpBuffer *out, int table, uint32_t length, bool canonical) {
  int top = lua_gettop(L);
  size_t start = out->size;
  int64_t first;
  bool written = false;
  if (sp_rawgeti(L, table, 1) == LUA_TNUMBER) {
    bool integers = sp_to_integer(L, -1, &first);
    sp_put_numbered(L, out, integers ? SP_TAG_INTEGERS : SP_TAG_FLOATS, length);
    written = integers ? write_numbers(L, out, table, length, true, false)
                       : write_numbers(L, out, table, length, false, canonical);
  }
  if (!written) {
    out->size = start;
  }
  lua_settop(L, top);
  return written;
}

void sp_open_packed(lua_State *L) {
  if (luaL_loadstring(L, "return {...}") != 0) {
    lua_error(L);
  }
  lua_setfield(L, LUA_REGISTRYINDEX, CONSTRUCTOR);
}

// With `stores`, each number goes into the table on top of the stack; without, they stay pushed.
SP_INLINE void push_numbers(SpCursor *cursor, SpTag tag, uint32_t count, bool stores) {
  SpCursor local = *cursor; // which the compiler can keep in registers across calls to Lua
  lua_State *L = local.L;
  const uint8_t *floats = sp_take_bytes(&local, tag == SP_TAG_FLOATS ? (uint64_t)count * 8 : 0);
  for (uint32_t i = 0; i < count; i++) {
    if (tag == SP_TAG_FLOATS) {
      lua_pushnumber(L, sp_get_float(floats + (size_t)i * 8));
    } else {
      sp_push_integer(L, sp_take_integer(&local));
    }
    if (stores) {
      lua_rawseti(L, -2, (int)i + 1);
    }
  }
  cursor->at = local.at;
}

void sp_read_packed(SpCursor *cursor, SpTag tag, uint32_t count) {
  lua_State *L = cursor->L;
  // The spare slots are for a failure, which may come when nearly all of the numbers are on the stack.
  if (count >= FEWEST_CONSTRUCTED && count <= MOST_CONSTRUCTED && lua_checkstack(L, (int)count + LUA_MINSTACK)) {
    lua_getfield(L, LUA_REGISTRYINDEX, CONSTRUCTOR);
    push_numbers(cursor, tag, count, false);
    lua_call(L, (int)count, 1);
  } else {
    lua_createtable(L, (int)count, 0);
    push_numbers(cursor, tag, count, true);
  }
}
