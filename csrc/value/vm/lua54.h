// The tables and strings of Lua 5.4.1 and later, on 64-bit machines. 5.4.0 keeps one flag elsewhere, and so fails the
// self-check.
#ifndef SP_LUA54_H
#define SP_LUA54_H

#include "value/vm/puc.h"

enum { SP_TABLE_LAST_FREE = 32, SP_TABLE_METATABLE = 40, SP_TABLE_BYTES = 56, SP_SLOT_TAG = 8, SP_SLOT_BYTES = 16 };
enum { SP_LIMIT_IS_A_HINT = 0x80, SP_STRING_TAG = 8 };

// `#` may leave a hint in place of the size, which is then the next power of two.
SP_INLINE uint32_t sp_raw_array_size(SpRawTable table) {
  uint32_t limit = sp_peek_32(table + SP_TABLE_LIMIT);
  if (!(table[SP_TABLE_FLAGS] & SP_LIMIT_IS_A_HINT) || limit == 0) {
    return limit;
  }
  uint64_t size = 1;
  while (size < limit) {
    size *= 2;
  }
  return (uint32_t)size;
}

SP_INLINE const uint8_t *sp_raw_array(SpRawTable table) {
  return sp_peek_address(table + SP_TABLE_ARRAY);
}

SP_INLINE SpRaw sp_raw_item(const uint8_t *array, uint32_t position) {
  const uint8_t *slot = array + (size_t)position * SP_SLOT_BYTES;
  return (SpRaw){sp_peek_64(slot), slot[SP_SLOT_TAG]};
}

SP_INLINE SpRawBlock sp_raw_array_block(SpRawTable table) {
  return (SpRawBlock){(uintptr_t)sp_raw_array(table), (size_t)sp_raw_array_size(table) * SP_SLOT_BYTES};
}

SP_INLINE uint32_t sp_raw_node_count(SpRawTable table) {
  return sp_peek_64(table + SP_TABLE_LAST_FREE) ? 1U << (table[SP_TABLE_NODE_BITS] & 31) : 0;
}

SP_INLINE const char *sp_raw_text(SpRawString string) {
  return (const char *)string + SP_STRING_TEXT;
}

SP_INLINE size_t sp_raw_length(SpRawString string) {
  bool is_short = string[SP_STRING_TAG] == LUA_TSTRING;
  return is_short ? string[SP_STRING_SHORT_LENGTH] : (size_t)sp_peek_64(string + SP_STRING_LONG_LENGTH);
}

#endif
