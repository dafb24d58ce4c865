// What Lua 5.4 and 5.5 lay out alike: values, and the nodes of a table's hash part.
#ifndef SP_PUC_H
#define SP_PUC_H

#include "value/vm/peek.h"

typedef struct {
  uint64_t bits;
  uint8_t tag; // the type in four bits, its variant in two, and then whether it is collected
} SpRaw;

enum {
  SP_RAW_FALSE = 0x01,
  SP_RAW_TRUE = 0x11,
  SP_RAW_INTEGER = 0x03,
  SP_RAW_FLOAT = 0x13,
  SP_RAW_SHORT_STRING = 0x44,
  SP_RAW_LONG_STRING = 0x54,
  SP_RAW_TABLE = 0x45
};

// Offsets in bytes.
enum { SP_TABLE_FLAGS = 10, SP_TABLE_NODE_BITS = 11, SP_TABLE_LIMIT = 12, SP_TABLE_ARRAY = 16, SP_TABLE_NODES = 24 };
enum { SP_NODE_TAG = 8, SP_NODE_KEY_TAG = 9, SP_NODE_NEXT = 12, SP_NODE_KEY = 16, SP_NODE_BYTES = 24 };
enum { SP_STRING_SHORT_LENGTH = 11, SP_STRING_HASH = 12, SP_STRING_LONG_LENGTH = 16, SP_STRING_TEXT = 24 };

SP_INLINE SpRaw sp_raw_nil(void) {
  return (SpRaw){0};
}

// An empty slot is a variant of nil.
SP_INLINE bool sp_raw_is_nil(SpRaw value) {
  return (value.tag & 0x0F) == 0;
}

SP_INLINE bool sp_raw_is_boolean(SpRaw value) {
  return value.tag == SP_RAW_FALSE || value.tag == SP_RAW_TRUE;
}

SP_INLINE bool sp_raw_is_true(SpRaw value) {
  return value.tag == SP_RAW_TRUE;
}

SP_INLINE bool sp_raw_is_number(SpRaw value) {
  return value.tag == SP_RAW_INTEGER || value.tag == SP_RAW_FLOAT;
}

SP_INLINE bool sp_raw_is_integer(SpRaw value, int64_t *integer) {
  *integer = (int64_t)value.bits;
  return value.tag == SP_RAW_INTEGER;
}

SP_INLINE double sp_raw_float(SpRaw value) {
  return sp_to_float(value.bits);
}

SP_INLINE bool sp_raw_is_string(SpRaw value) {
  return value.tag == SP_RAW_SHORT_STRING || value.tag == SP_RAW_LONG_STRING;
}

SP_INLINE bool sp_raw_is_interned(SpRaw value) {
  return value.tag == SP_RAW_SHORT_STRING;
}

SP_INLINE SpRawString sp_raw_string(SpRaw value) {
  return sp_to_address(value.bits);
}

SP_INLINE bool sp_raw_is_function(SpRaw value) {
  return (value.tag & 0x0F) == LUA_TFUNCTION;
}

SP_INLINE bool sp_raw_is_table(SpRaw value) {
  return value.tag == SP_RAW_TABLE;
}

SP_INLINE SpRawTable sp_raw_table(SpRaw value) {
  return sp_to_address(value.bits);
}

SP_INLINE const uint8_t *sp_raw_address(SpRaw value) {
  return sp_to_address(value.bits);
}

SP_INLINE uint32_t sp_raw_hash(SpRawString string) {
  return sp_peek_32(string + SP_STRING_HASH);
}

SP_INLINE bool sp_raw_has_slot_zero(SpRawTable table) {
  (void)table;
  return false;
}

SP_INLINE const uint8_t *sp_raw_nodes(SpRawTable table) {
  return sp_peek_address(table + SP_TABLE_NODES);
}

SP_INLINE SpRaw sp_raw_node_key(const uint8_t *node) {
  return (SpRaw){sp_peek_64(node + SP_NODE_KEY), node[SP_NODE_KEY_TAG]};
}

SP_INLINE SpRaw sp_raw_node_value(const uint8_t *node) {
  return (SpRaw){sp_peek_64(node), node[SP_NODE_TAG]};
}

SP_INLINE const uint8_t *sp_raw_next_node(const uint8_t *node) {
  int64_t step = (int32_t)sp_peek_32(node + SP_NODE_NEXT);
  return step == 0 ? NULL : sp_to_address((uintptr_t)node + (uint64_t)(step * SP_NODE_BYTES));
}

#endif
