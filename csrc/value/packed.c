#include "value/packed.h"

// Values are popped in batches, to save a call for each.
enum { BATCH = 32 };

SP_INLINE bool write_numbers(lua_State *L, SpBuffer *out, int table, uint32_t count, bool integers, bool canonical) {
  int top = lua_gettop(L);
  for (uint32_t done = 0; done < count;) {
    uint8_t *at = sp_buffer_reserve(L, out, (size_t)BATCH * SP_VARINT_MAX);
    for (uint32_t end = count - done < BATCH ? count : done + BATCH; done < end;) {
      int64_t integer;
      if (sp_rawgeti(L, table, ++done) != LUA_TNUMBER || sp_to_integer(L, -1, &integer) != integers) {
        return false;
      }
      if (integers) {
        at = sp_put_varint(at, sp_zigzag(integer));
      } else {
        double number = lua_tonumber(L, -1);
        at = sp_put_float(at, canonical ? sp_canonical(number) : number);
      }
    }
    sp_buffer_commit(out, at);
    lua_settop(L, top);
  }
  return true;
}

bool sp_write_packed(lua_State *L, SpBuffer *out, int table, uint32_t count, bool canonical) {
  int top = lua_gettop(L);
  size_t start = out->size;
  int64_t first;
  bool written = false;
  if (sp_rawgeti(L, table, 1) == LUA_TNUMBER) {
    bool integers = sp_to_integer(L, -1, &first);
    sp_put_numbered(L, out, integers ? SP_TAG_INTEGERS : SP_TAG_FLOATS, count);
    written = integers ? write_numbers(L, out, table, count, true, false)
                       : write_numbers(L, out, table, count, false, canonical);
  }
  if (!written) {
    out->size = start;
  }
  lua_settop(L, top);
  return written;
}
