// The values, tables and strings of LuaJIT 2.1 in its GC64 mode, since its strings have had IDs (2020).
#ifndef SP_LUAJIT_H
#define SP_LUAJIT_H

#include "value/vm/peek.h"

// A float; or a NaN with a tag in its top 17 bits, and an address or a 32-bit integer below.
typedef uint64_t SpRaw;

enum {
  SP_RAW_TAG_SHIFT = 47,
  SP_RAW_FALSE = 0x1FFFE,
  SP_RAW_TRUE = 0x1FFFD,
  SP_RAW_STRING = 0x1FFFB,
  SP_RAW_FUNCTION = 0x1FFF7,
  SP_RAW_TABLE = 0x1FFF4,
  SP_RAW_INTEGER = 0x1FFF2 // only in builds with two number types, as on ARM; all below it are floats
};

// Offsets in bytes.
enum { SP_TABLE_ARRAY = 16, SP_TABLE_METATABLE = 32, SP_TABLE_NODES = 40, SP_TABLE_SLOTS = 48, SP_TABLE_MASK = 52 };
enum { SP_TABLE_BYTES = 64, SP_NODE_KEY = 8, SP_NODE_NEXT = 16, SP_NODE_BYTES = 24 };
enum { SP_STRING_ID = 12, SP_STRING_LENGTH = 20, SP_STRING_TEXT = 24 };

SP_INLINE SpRaw sp_raw_nil(void) {
  return UINT64_MAX;
}

SP_INLINE bool sp_raw_is_nil(SpRaw value) {
  return value == UINT64_MAX;
}

SP_INLINE bool sp_raw_is_true(SpRaw value) {
  return value >> SP_RAW_TAG_SHIFT == SP_RAW_TRUE;
}

SP_INLINE bool sp_raw_is_boolean(SpRaw value) {
  return value >> SP_RAW_TAG_SHIFT == SP_RAW_FALSE || sp_raw_is_true(value);
}

SP_INLINE bool sp_raw_is_number(SpRaw value) {
  return value >> SP_RAW_TAG_SHIFT <= SP_RAW_INTEGER;
}

SP_INLINE bool sp_raw_is_integer(SpRaw value, int64_t *integer) {
  if (value >> SP_RAW_TAG_SHIFT == SP_RAW_INTEGER) {
    *integer = (int32_t)(uint32_t)value;
    return true;
  }
  return sp_whole(sp_to_float(value), integer);
}

SP_INLINE double sp_raw_float(SpRaw value) {
  return sp_to_float(value);
}

SP_INLINE const uint8_t *sp_raw_address(SpRaw value) {
  return sp_to_address(value & ((UINT64_C(1) << SP_RAW_TAG_SHIFT) - 1));
}

SP_INLINE bool sp_raw_is_string(SpRaw value) {
  return value >> SP_RAW_TAG_SHIFT == SP_RAW_STRING;
}

SP_INLINE bool sp_raw_is_interned(SpRaw value) {
  return sp_raw_is_string(value);
}

// A string is known by its text, which follows its header.
SP_INLINE SpRawString sp_raw_string(SpRaw value) {
  return sp_to_address((uintptr_t)sp_raw_address(value) + SP_STRING_TEXT);
}

SP_INLINE const char *sp_raw_text(SpRawString string) {
  return (const char *)string;
}

SP_INLINE size_t sp_raw_length(SpRawString string) {
  return sp_peek_32(string - SP_STRING_TEXT + SP_STRING_LENGTH);
}

SP_INLINE uint32_t sp_raw_hash(SpRawString string) {
  return sp_peek_32(string - SP_STRING_TEXT + SP_STRING_ID);
}

SP_INLINE bool sp_raw_is_function(SpRaw value) {
  return value >> SP_RAW_TAG_SHIFT == SP_RAW_FUNCTION;
}

SP_INLINE bool sp_raw_is_table(SpRaw value) {
  return value >> SP_RAW_TAG_SHIFT == SP_RAW_TABLE;
}

SP_INLINE SpRawTable sp_raw_table(SpRaw value) {
  return sp_raw_address(value);
}

// The array's first slot is for the key 0.
SP_INLINE uint32_t sp_raw_array_size(SpRawTable table) {
  uint32_t slots = sp_peek_32(table + SP_TABLE_SLOTS);
  return slots > 0 ? slots - 1 : 0;
}

SP_INLINE const uint8_t *sp_raw_array(SpRawTable table) {
  return sp_peek_address(table + SP_TABLE_ARRAY);
}

SP_INLINE SpRaw sp_raw_item(const uint8_t *array, uint32_t position) {
  return sp_peek_64(array + 8 * ((size_t)position + 1));
}

SP_INLINE bool sp_raw_has_slot_zero(SpRawTable table) {
  return sp_peek_32(table + SP_TABLE_SLOTS) > 0 && !sp_raw_is_nil(sp_peek_64(sp_raw_array(table)));
}

SP_INLINE SpRawBlock sp_raw_array_block(SpRawTable table) {
  return (SpRawBlock){(uintptr_t)sp_raw_array(table), (size_t)sp_peek_32(table + SP_TABLE_SLOTS) * 8};
}

SP_INLINE uint32_t sp_raw_node_count(SpRawTable table) {
  uint32_t mask = sp_peek_32(table + SP_TABLE_MASK);
  return mask > 0 ? mask + 1 : 0;
}

SP_INLINE const uint8_t *sp_raw_nodes(SpRawTable table) {
  return sp_peek_address(table + SP_TABLE_NODES);
}

SP_INLINE SpRaw sp_raw_node_key(const uint8_t *node) {
  return sp_peek_64(node + SP_NODE_KEY);
}

SP_INLINE SpRaw sp_raw_node_value(const uint8_t *node) {
  return sp_peek_64(node);
}

SP_INLINE const uint8_t *sp_raw_next_node(const uint8_t *node) {
  return sp_peek_address(node + SP_NODE_NEXT);
}

#endif
