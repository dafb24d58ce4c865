// Which addresses have been met: a bitmap for each page of the heap. Values that lie together share cache
// lines here too, which makes it several times cheaper than a hash map. All zeros is an empty set.
#ifndef SP_ADDRESS_SET_H
#define SP_ADDRESS_SET_H

#include "base/buffer.h"
#include "base/map.h"

enum { SP_PAGE_SHIFT = 17, SP_GRAIN_SHIFT = 4, SP_PAGE_BYTES = 1 << (SP_PAGE_SHIFT - SP_GRAIN_SHIFT - 3) };

typedef struct {
  SpMap pages; // page number -> the end of its bitmap in `bits`
  SpBuffer bits;
  struct {
    uint64_t page;
    uint8_t *bits;
  } last; // the one that was looked up last
} SpAddressSet;

SP_INLINE uint64_t sp_page_of(uint64_t address) {
  return (address >> SP_PAGE_SHIFT) + 1;
}

SP_INLINE uint32_t sp_grain_of(uint64_t address) {
  return (uint32_t)(address >> SP_GRAIN_SHIFT) % (SP_PAGE_BYTES * 8);
}

SP_INLINE void sp_address_set_prefetch(const SpAddressSet *set, uint64_t address) {
  uint32_t end = sp_map_get(&set->pages, sp_page_of(address));
  if (end > 0) {
    sp_prefetch(set->bits.data + end - SP_PAGE_BYTES + sp_grain_of(address) / 8);
  }
}

// Adds `address`. False means that it is new; true, that it or one within 16 bytes of it was there.
SP_INLINE bool sp_address_set_add(lua_State *L, SpAddressSet *set, uint64_t address) {
  uint64_t page = sp_page_of(address);
  if (page != set->last.page) {
    uint32_t end = sp_map_get(&set->pages, page);
    if (end == 0) {
      memset(sp_buffer_extend(L, &set->bits, SP_PAGE_BYTES), 0, SP_PAGE_BYTES);
      end = (uint32_t)set->bits.size;
      sp_map_set(L, &set->pages, page, end);
    }
    set->last.page = page;
    set->last.bits = set->bits.data + end - SP_PAGE_BYTES;
  }
  uint8_t *byte = set->last.bits + sp_grain_of(address) / 8;
  unsigned bits = *byte;
  unsigned bit = 1U << sp_grain_of(address) % 8;
  *byte = (uint8_t)(bits | bit);
  return bits & bit;
}

static inline void sp_address_set_free(SpAddressSet *set) {
  sp_map_free(&set->pages);
  sp_buffer_free(&set->bits);
  set->last.page = 0;
}

#endif
