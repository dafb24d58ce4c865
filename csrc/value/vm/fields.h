// Reads an object's fields in place, inherited ones too.
#ifndef SP_VM_FIELDS_H
#define SP_VM_FIELDS_H

#include "value/vm/vm.h"

enum { SP_LONGEST_RAW_CHAIN = 8 };

// The strings "__index" and "__mode".
typedef struct {
  SpRawString index, mode;
} SpRawNames;

// An object, and then the tables that it inherits from.
typedef struct {
  uint32_t count;
  SpRawTable tables[SP_LONGEST_RAW_CHAIN];
} SpRawChain;

// Pushes the strings, which must stay on the stack.
static inline SpRawNames sp_push_raw_names(lua_State *L) {
  lua_pushliteral(L, "__index");
  lua_pushliteral(L, "__mode");
  return (SpRawNames){sp_key_address(L, -2), sp_key_address(L, -1)};
}

// Fails if reading a field could run code, or if the collector could clear one.
SP_INLINE bool sp_find_chain(SpRawChain *chain, SpRawTable table, const SpRawNames *names) {
  for (chain->count = 0; chain->count < SP_LONGEST_RAW_CHAIN;) {
    chain->tables[chain->count++] = table;
    SpRawTable metatable = sp_raw_metatable(table);
    if (!metatable) {
      return true;
    }
    SpRaw parent = sp_raw_get(metatable, names->index);
    if (!sp_raw_is_nil(sp_raw_get(metatable, names->mode))) {
      return false;
    }
    if (!sp_raw_is_table(parent)) {
      return sp_raw_is_nil(parent);
    }
    table = sp_raw_table(parent);
  }
  return false;
}

// The key must be interned.
SP_INLINE SpRaw sp_raw_field(const SpRawChain *chain, SpRawString key) {
  SpRaw value = sp_raw_get(chain->tables[0], key);
  for (uint32_t i = 1; sp_raw_is_nil(value) && i < chain->count; i++) {
    value = sp_raw_get(chain->tables[i], key);
  }
  return value;
}

#endif
