// What rebuild.c, which makes an image of a mark, shares with changes.c, which says what the live world needs of it.
#ifndef SP_REBUILD_H
#define SP_REBUILD_H

#include "history/history.h"

typedef struct {
  SpBox box;
  lua_State *L;
  const SpHistory *history;
  const SpComparison *comparison; // NULL for a whole image
  SpImage *image;
  SpBuffer numbers; // uint32_t, by name: its entry, offset, pool number or shape number, plus one
  SpBuffer wanted;  // bool, by name
  SpBuffer groups;  // uint32_t, by name: another that it shares a table with, plus one
  SpBuffer named;   // uint32_t: the name of each record
  SpBuffer out, strings, shapes;
  uint32_t string_count, shape_count;
  SpBuffer open;   // SpBytes: what is left of each record that a shared table has interrupted
  SpBuffer shared; // uint32_t: their offsets
} SpRebuild;

SP_INLINE SpNameSort sp_sort_of(const SpRebuild *rebuild, uint32_t name) {
  return sp_name(&rebuild->history->names, name)->sort;
}

SP_INLINE bool *sp_is_wanted(const SpRebuild *rebuild, uint32_t name) {
  return &SP_ITEMS(bool, rebuild->wanted)[name];
}

SP_INLINE uint32_t sp_take_number(SpBytes *bytes) {
  const uint8_t *start = bytes->data;
  uint32_t number = sp_next_number(&bytes->data);
  bytes->size -= (uint32_t)(bytes->data - start);
  return number;
}

// A record without what comes before its value.
SP_INLINE SpBytes sp_value_of(const SpRebuild *rebuild, uint32_t name) {
  SpBytes record = sp_blob(&rebuild->history->records, name);
  if (record.size > 0 && sp_sort_of(rebuild, name) != SP_NAME_TABLE) {
    sp_take_number(&record);
  }
  return record;
}

SP_INLINE const uint8_t *sp_pass_varints(const uint8_t *at, uint32_t count) {
  for (; count > 0; at++) {
    count -= *at < 0x80;
  }
  return at;
}

// Takes the tokens up to the next one that has a name, or to the end. They are the same in a document.
SP_INLINE SpBytes sp_take_plain(SpBytes *rest) {
  const uint8_t *start = rest->data;
  const uint8_t *at = start;
  for (const uint8_t *end = at + rest->size; at < end && *at < SP_TAG_SHAPED;) {
    unsigned tag = *at;
    if (tag >= SP_TAG_POOLED && tag < SP_TAG_SHORT_STRING) {
      break;
    }
    at++;
    if (tag == SP_TAG_FLOAT) {
      at += 8;
    } else if (tag == SP_TAG_INTEGER) {
      at = sp_pass_varints(at, 1);
    } else if (tag >= SP_TAG_SHORT_STRING && tag < SP_TAG_SHORT_POOLED) {
      at += tag - SP_TAG_SHORT_STRING;
    } else if (tag >= SP_TAG_ARRAY) {
      uint32_t count = sp_next_number(&at);
      at = tag == SP_TAG_INTEGERS ? sp_pass_varints(at, count)
                                  : at + (tag == SP_TAG_FLOATS ? 8 * (size_t)count
                                          : tag == SP_TAG_MAP  ? 4
                                                               : 0);
    }
  }
  *rest = (SpBytes){at, rest->size - (uint32_t)(at - start)};
  return (SpBytes){start, (uint32_t)(at - start)};
}

SP_INLINE SpTag sp_take_named(SpBytes *rest, uint32_t *name) {
  unsigned tag = *rest->data++;
  rest->size--;
  *name = tag >= SP_TAG_SHORT_SHAPED ? tag - SP_TAG_SHORT_SHAPED : sp_take_number(rest);
  return tag >= SP_TAG_SHORT_SHAPED ? SP_TAG_SHAPED : (SpTag)tag;
}

// Fills in `wanted`.
void sp_choose_records(SpRebuild *rebuild);
// Gives the new view its objects, and pushes the lists that types/core_history.lua calls Work. The rest are stack
// slots.
void sp_match_mark(const SpRebuild *rebuild, int view, int live, int fixed);

#endif
