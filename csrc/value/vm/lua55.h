// The tables and strings of Lua 5.5, on 64-bit machines.
#ifndef SP_LUA55_H
#define SP_LUA55_H

#include "value/vm/puc.h"

enum { SP_TABLE_METATABLE = 32, SP_TABLE_BYTES = 48, SP_HAS_NO_NODES = 0x40, SP_ARRAY_TAGS = 4 };

SP_INLINE uint32_t sp_raw_array_size(SpRawTable table) {
  return sp_peek_32(table + SP_TABLE_LIMIT);
}

SP_INLINE const uint8_t *sp_raw_array(SpRawTable table) {
  return sp_peek_address(table + SP_TABLE_ARRAY);
}

// The values run down from the array's address, and their tags up.
SP_INLINE SpRaw sp_raw_item(const uint8_t *array, uint32_t position) {
  return (SpRaw){sp_peek_64(array - 8 * ((size_t)position + 1)), array[SP_ARRAY_TAGS + (size_t)position]};
}

SP_INLINE SpRawBlock sp_raw_array_block(SpRawTable table) {
  size_t size = sp_raw_array_size(table);
  return (SpRawBlock){(uintptr_t)sp_raw_array(table) - 8 * size, size > 0 ? 9 * size + SP_ARRAY_TAGS : 0};
}

SP_INLINE uint32_t sp_raw_node_count(SpRawTable table) {
  return table[SP_TABLE_FLAGS] & SP_HAS_NO_NODES ? 0 : 1U << (table[SP_TABLE_NODE_BITS] & 31);
}

// A long string has a negative short length, and the address of its text where a short one has the text.
SP_INLINE bool sp_raw_is_long(SpRawString string) {
  return string[SP_STRING_SHORT_LENGTH] >= 0x80;
}

SP_INLINE const char *sp_raw_text(SpRawString string) {
  return (const char *)(sp_raw_is_long(string) ? sp_peek_address(string + SP_STRING_TEXT) : string + SP_STRING_TEXT);
}

SP_INLINE size_t sp_raw_length(SpRawString string) {
  return sp_raw_is_long(string) ? (size_t)sp_peek_64(string + SP_STRING_LONG_LENGTH) : string[SP_STRING_SHORT_LENGTH];
}

#endif
