#include "value/unique.h"

typedef struct {
  uint32_t waiter, next;
} Wait;

uint32_t sp_add_unique(lua_State *L, SpUniqueValues *known, const void *address, SpScalar type, uint32_t offset) {
  *SP_PUSH(L, SpUniqueValue, known->values) = (SpUniqueValue){.offset = offset, .type = type};
  uint32_t number = SP_COUNT(SpUniqueValue, known->values);
  sp_map_set(L, &known->numbers, sp_address_key(address), number);
  return number;
}

void sp_add_wait(lua_State *L, SpUniqueValues *known, uint32_t waiter, uint32_t awaited) {
  if (waiter > 0) {
    *SP_PUSH(L, Wait, known->waits) = (Wait){waiter, sp_unique_value(known, awaited)->first_wait};
    sp_unique_value(known, awaited)->first_wait = SP_COUNT(Wait, known->waits);
    sp_unique_value(known, waiter)->waits++;
  }
}

// Plays the reader's part: whatever waits for nothing is ready, and ends the waits for it.
const SpUniqueValue *sp_find_circle(SpUniqueValues *known) {
  uint32_t count = SP_COUNT(SpUniqueValue, known->values);
  uint32_t ready = 0;
  for (uint32_t number = 1; number <= count; number++) {
    if (sp_unique_value(known, number)->waits == 0) {
      sp_unique_value(known, number)->next_ready = ready;
      ready = number;
    }
  }
  while (ready > 0) {
    uint32_t next = sp_unique_value(known, ready)->first_wait;
    ready = sp_unique_value(known, ready)->next_ready;
    while (next > 0) {
      const Wait *wait = &SP_ITEMS(Wait, known->waits)[next - 1];
      SpUniqueValue *waiter = sp_unique_value(known, wait->waiter);
      if (--waiter->waits == 0) {
        waiter->next_ready = ready;
        ready = wait->waiter;
      }
      next = wait->next;
    }
  }
  while (count > 0 && sp_unique_value(known, count)->waits == 0) {
    count--;
  }
  return count > 0 ? sp_unique_value(known, count) : NULL;
}

void sp_unique_values_free(SpUniqueValues *known) {
  sp_map_free(&known->numbers);
  sp_buffer_free(&known->values);
  sp_buffer_free(&known->waits);
}
