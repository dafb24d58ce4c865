// A number for each of very many IDs. It keeps only a 64-bit hash of each, and grows in small steps, so an ID takes
// about 17 bytes however long it is. The hash is salted anew in each run. All zeros is an empty table.
#ifndef SP_ID_TABLE_H
#define SP_ID_TABLE_H

#include "base/scalar.h"

typedef struct {
  uint32_t hash[2]; // in halves, so that a slot has no padding
  uint32_t number;  // 0 for an empty slot
} SpIdSlot;

typedef struct {
  SpIdSlot *slots;
  uint32_t room, count;
} SpIdTable;

uint64_t sp_id_hash(SpScalar id);
// Makes room for `count` IDs in all, and gives back what is far more than that.
void sp_id_table_fit(lua_State *L, SpIdTable *table, uint64_t count);
// Has the slot of that hash brought into the cache.
void sp_id_table_prefetch(const SpIdTable *table, uint64_t hash);
// Returns 0 for an ID that is not there.
uint32_t sp_id_table_get(const SpIdTable *table, uint64_t hash);
// There must be room. The number 0 takes the ID out. It returns the number that the ID had.
uint32_t sp_id_table_set(SpIdTable *table, uint64_t hash, uint32_t number);
void sp_id_table_free(SpIdTable *table);

#endif
