// Reads Lua's tables in place, with no call to its API. This file picks the layout, and each layout gives:
//
//   values   sp_raw_is_nil, _boolean, _true, _number, _integer, _string, _interned, _function and _table; then
//            sp_raw_float, sp_raw_string or sp_raw_table. sp_raw_address is only for prefetching.
//   strings  sp_raw_text, sp_raw_length, and for one that is interned sp_raw_hash
//   arrays   sp_raw_array_size, sp_raw_array, sp_raw_item (from 0, for the key 1), sp_raw_has_slot_zero
//   nodes    sp_raw_node_count, sp_raw_nodes, sp_raw_node_key, sp_raw_node_value, sp_raw_next_node
//
// Nothing here may be used unless sp_has_fast_path says so. What it gives is good only until game code or the
// collector next runs: docs/internals.md lists the calls that cannot start either.
#ifndef SP_VM_H
#define SP_VM_H

#include "base/scalar.h"

#if LUA_VERSION_NUM == 501
#include "value/vm/luajit.h"
#elif LUA_VERSION_NUM == 505
#include "value/vm/lua55.h"
#else
#include "value/vm/lua54.h" // for any other Lua, only so that the rest compiles
#endif

#if defined(SAVEPOINT_NO_FAST_PATH) || UINTPTR_MAX != UINT64_MAX || LUA_VERSION_NUM == 503 || LUA_VERSION_NUM > 505
#define SP_HAS_LAYOUT false
#else
#define SP_HAS_LAYOUT true
#endif

#define SP_FAST_PATH_KEY "savepoint.fast_path"

// Equal strings up to this length have one address.
enum { SP_LONGEST_INTERNED = 40 };

// Decides whether this Lua state's tables are read in place, and returns that. See self_check.c.
bool sp_choose_path(lua_State *L);

static inline bool sp_has_fast_path(lua_State *L) {
  return SP_HAS_LAYOUT && sp_flag_field(L, LUA_REGISTRYINDEX, SP_FAST_PATH_KEY);
}

SP_INLINE SpRawTable sp_raw_metatable(SpRawTable table) {
  return sp_peek_address(table + SP_TABLE_METATABLE);
}

SP_INLINE const uint8_t *sp_raw_node(const uint8_t *nodes, uint32_t position) {
  return nodes + (size_t)position * SP_NODE_BYTES;
}

// Where the search for an interned string starts; NULL in a table with no nodes.
SP_INLINE const uint8_t *sp_raw_home(SpRawTable table, SpRawString key) {
  uint32_t count = sp_raw_node_count(table);
  return count > 0 ? sp_raw_node(sp_raw_nodes(table), sp_raw_hash(key) & (count - 1)) : NULL;
}

// What the table itself has under an interned string.
SP_INLINE SpRaw sp_raw_get(SpRawTable table, SpRawString key) {
  for (const uint8_t *node = sp_raw_home(table, key); node; node = sp_raw_next_node(node)) {
    SpRaw found = sp_raw_node_key(node);
    if (sp_raw_is_interned(found) && sp_raw_string(found) == key) {
      return sp_raw_node_value(node);
    }
  }
  return sp_raw_nil();
}

// Finds the last key that the array has. It fails if that has the key 0.
SP_INLINE bool sp_count_raw_items(SpRawTable table, uint32_t *count) {
  const uint8_t *array = sp_raw_array(table);
  uint32_t size = sp_raw_array_size(table);
  while (size > 0 && sp_raw_is_nil(sp_raw_item(array, size - 1))) {
    size--;
  }
  *count = size;
  return !sp_raw_has_slot_zero(table);
}

SP_INLINE SpScalar sp_raw_string_scalar(SpRawString string) {
  return sp_string_scalar(sp_raw_text(string), sp_raw_length(string));
}

// As sp_to_scalar.
SP_INLINE SpScalar sp_raw_scalar(SpRaw value) {
  int64_t integer;
  if (sp_raw_is_number(value)) {
    return sp_raw_is_integer(value, &integer) ? sp_integer_scalar(integer)
                                              : (SpScalar){.type = SP_FLOAT, .number = sp_raw_float(value)};
  }
  if (sp_raw_is_string(value)) {
    return sp_raw_string_scalar(sp_raw_string(value));
  }
  if (sp_raw_is_boolean(value)) {
    return (SpScalar){.type = SP_BOOLEAN, .integer = sp_raw_is_true(value)};
  }
  return (SpScalar){.type = sp_raw_is_nil(value) ? SP_NONE : SP_OTHER};
}

// These are hints: they follow no address, so the value may be of any type.
SP_INLINE void sp_raw_prefetch(const uint8_t *address, size_t offset) {
  sp_prefetch(sp_to_address((uintptr_t)address + offset));
}

// Asks for a table's header, or a string's and the start of its text.
SP_INLINE void sp_raw_prefetch_value(SpRaw value) {
  if (sp_raw_is_table(value) || sp_raw_is_string(value)) {
    sp_raw_prefetch(sp_raw_address(value), 8);
    sp_raw_prefetch(sp_raw_address(value), SP_TABLE_BYTES - 12);
  }
}

// This one reads the table.
SP_INLINE void sp_raw_prefetch_entries(SpRawTable table) {
  size_t size = (size_t)sp_raw_node_count(table) * SP_NODE_BYTES;
  if (size == 0) {
    sp_raw_prefetch(sp_raw_array(table), 8);
    return;
  }
  for (size_t offset = 0; offset < size && offset < 512; offset += 64) {
    sp_raw_prefetch(sp_raw_nodes(table), offset);
  }
  sp_raw_prefetch(sp_raw_nodes(table), size - 1);
}

// Asks for the tables and strings in a table; or, `deeper`, for the entries of those that look like no objects.
SP_INLINE void sp_raw_prefetch_inner(SpRawTable table, bool deeper) {
  const uint8_t *nodes = sp_raw_nodes(table);
  for (uint32_t i = 0, count = sp_raw_node_count(table); i < count && i < 16; i++) {
    SpRaw value = sp_raw_node_value(sp_raw_node(nodes, i));
    if (!deeper) {
      sp_raw_prefetch_value(value);
    } else if (sp_raw_is_table(value) && !sp_raw_metatable(sp_raw_table(value))) {
      sp_raw_prefetch_entries(sp_raw_table(value));
    }
  }
}

enum { SP_RAW_LOOKAHEAD = 12 };

// For a walk along an array, which must have SP_RAW_LOOKAHEAD items after `position`. Each step of the way to a later
// item's values is asked for a few turns after the step that gives its address.
SP_INLINE void sp_raw_prefetch_ahead(const uint8_t *array, uint32_t position) {
  sp_raw_prefetch_value(sp_raw_item(array, position + SP_RAW_LOOKAHEAD));
  if (sp_raw_is_table(sp_raw_item(array, position + 8))) {
    sp_raw_prefetch_entries(sp_raw_table(sp_raw_item(array, position + 8)));
  }
  if (sp_raw_is_table(sp_raw_item(array, position + 4))) {
    sp_raw_prefetch_inner(sp_raw_table(sp_raw_item(array, position + 4)), false);
  }
  if (sp_raw_is_table(sp_raw_item(array, position + 2))) {
    sp_raw_prefetch_inner(sp_raw_table(sp_raw_item(array, position + 2)), true);
  }
}

#endif
