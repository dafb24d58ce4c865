#include "stash/id_table.h"
#include "base/buffer.h"
#include "base/hash.h"

// Its address differs between runs, so a file cannot be made to crowd the table.
static const char SALT;

uint64_t sp_id_hash(SpScalar id) {
  uint64_t salt = (uintptr_t)&SALT;
  return id.type == SP_STRING ? sp_quick_hash(id.text, id.length, salt) : sp_mix((uint64_t)id.integer ^ salt);
}

SP_INLINE uint32_t home_of(const SpIdTable *table, uint32_t high) {
  return (uint32_t)((uint64_t)high * table->room >> 32);
}

SP_INLINE uint32_t after(const SpIdTable *table, uint32_t at) {
  return at + 1 < table->room ? at + 1 : 0;
}

// The slot that has the hash, or the empty one where it would go.
SP_INLINE SpIdSlot *probe(const SpIdTable *table, uint32_t high, uint32_t low) {
  for (uint32_t at = home_of(table, high);; at = after(table, at)) {
    SpIdSlot *slot = &table->slots[at];
    if (slot->number == 0 || (slot->hash[0] == high && slot->hash[1] == low)) {
      return slot;
    }
  }
}

void sp_id_table_fit(lua_State *L, SpIdTable *table, uint64_t count) {
  enum { SPARE_SLOTS = 16 };
  uint64_t room = count + count / 2 + SPARE_SLOTS;
  if (count + count / 5 < table->room && table->room / 4 < room) {
    return;
  }
  SpIdTable fitted = {room < SP_MAX_BYTES ? calloc((size_t)room, sizeof(SpIdSlot)) : NULL, (uint32_t)room,
                      table->count};
  if (!fitted.slots) {
    sp_fail_memory(L);
  }
  for (const SpIdSlot *slot = table->slots; slot && slot < table->slots + table->room; slot++) {
    if (slot->number != 0) {
      *probe(&fitted, slot->hash[0], slot->hash[1]) = *slot;
    }
  }
  free(table->slots);
  *table = fitted;
}

void sp_id_table_prefetch(const SpIdTable *table, uint64_t hash) {
  if (table->slots) {
    sp_prefetch(&table->slots[home_of(table, (uint32_t)(hash >> 32))]);
  }
}

uint32_t sp_id_table_get(const SpIdTable *table, uint64_t hash) {
  return table->count > 0 ? probe(table, (uint32_t)(hash >> 32), (uint32_t)hash)->number : 0;
}

// Moves later slots back into the hole, where their searches would otherwise stop at it.
static void close_hole(SpIdTable *table, uint32_t hole) {
  for (uint32_t at = after(table, hole); table->slots[at].number != 0; at = after(table, at)) {
    uint32_t home = home_of(table, table->slots[at].hash[0]);
    if (hole < at ? home <= hole || home > at : home <= hole && home > at) {
      table->slots[hole] = table->slots[at];
      table->slots[at].number = 0;
      hole = at;
    }
  }
}

uint32_t sp_id_table_set(SpIdTable *table, uint64_t hash, uint32_t number) {
  SpIdSlot *slot = probe(table, (uint32_t)(hash >> 32), (uint32_t)hash);
  uint32_t earlier = slot->number;
  *slot = (SpIdSlot){{(uint32_t)(hash >> 32), (uint32_t)hash}, number};
  table->count = table->count + (number != 0) - (earlier != 0);
  if (number == 0 && earlier != 0) {
    close_hole(table, (uint32_t)(slot - table->slots));
  }
  return earlier;
}

void sp_id_table_free(SpIdTable *table) {
  free(table->slots);
  *table = (SpIdTable){0};
}
