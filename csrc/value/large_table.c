// Chooses how to write a table that is neither a small record nor a small sequence.
#include "base/prefetch.h"
#include "value/in_place.h"

static uint32_t count_entries(const SpWriter *writer, int table) {
  lua_State *L = writer->L;
  uint32_t count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (++count > SP_MAX_BYTES / 2) {
      sp_fail_size(L, writer->options.limits.bytes);
    }
  }
  return count;
}

// How many values the table has from 1 on, before the first hole.
static uint32_t count_sequence(lua_State *L, int table) {
  uint32_t count = 0;
  for (; sp_rawgeti(L, table, count + 1) != LUA_TNIL; lua_pop(L, 1)) {
    count++;
  }
  lua_pop(L, 1);
  return count;
}

static void put_map(SpWriter *writer, uint32_t sequence, uint32_t pairs) {
  sp_put_numbered(writer->L, &writer->out, SP_TAG_MAP, sequence);
  sp_buffer_add_u32(writer->L, &writer->out, pairs);
}

// Pushes a list of the table's keys and values in turn, the sequence first.
static void push_entries(lua_State *L, int table, uint32_t sequence, uint32_t count) {
  lua_createtable(L, 2 * (int)count, 0);
  int listing = lua_gettop(L);
  uint32_t others = sequence;
  uint32_t listed = 0;
  for (lua_pushnil(L); lua_next(L, table); listed++) {
    int64_t key;
    bool in_sequence = sequence > 0 && sp_is_integer(L, -2, &key) && key >= 1 && key <= sequence;
    uint32_t position = in_sequence ? (uint32_t)key - 1 : others++;
    if (position >= count) {
      break;
    }
    lua_rawseti(L, listing, 2 * (int)position + 2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, listing, 2 * (int)position + 1);
  }
  if (listed != count || others != count) { // a finaliser ran while the copy was being allocated
    sp_fail(L, "invalid", "a table changed while it was being saved");
  }
}

// Copies the entries out, so that they can be sorted and game code cannot change them.
static void begin_listing(SpWriter *writer, SpWriterFrame *frame, uint32_t sequence, uint32_t count) {
  lua_State *L = writer->L;
  int listing = frame->base + 1;
  push_entries(L, frame->table, sequence, count);
  SpSortItem *items = sp_push_sort_items(L, count);
  bool all_strings = true;
  for (uint32_t done = 0; done < count; done += SP_PREFETCH_BATCH) {
    uint32_t batch = count - done < SP_PREFETCH_BATCH ? count - done : SP_PREFETCH_BATCH;
    for (uint32_t i = 0; i < batch; i++) {
      lua_rawgeti(L, listing, 2 * (int)(done + i) + 1);
      sp_prefetch_value(L, -1);
    }
    for (uint32_t i = 0; i < batch; i++) {
      items[done + i] = (SpSortItem){.key = sp_to_scalar(L, listing + 2 + (int)i), .position = done + i};
      all_strings = all_strings && items[done + i].key.type == SP_STRING;
    }
    lua_settop(L, listing + 1);
  }
  if (writer->options.sorted) {
    sp_order_keys(L, &writer->key_order, listing, items + sequence, count - sequence);
  }
  frame->source = SP_FROM_LISTING;
  frame->count = count;
  frame->keyless = sequence;
  if (sequence == count) {
    sp_put_numbered(L, &writer->out, SP_TAG_ARRAY, count);
  } else if (all_strings && writer->options.sorted) {
    // JSON is made from this, and must know from a table's start whether it can be an object.
    sp_put_shape(L, &writer->out, sp_add_lone_shape(L, &writer->dictionary, items, count));
    frame->keyless = count;
  } else {
    put_map(writer, sequence, count - sequence);
  }
}

void sp_begin_large_table(SpWriter *writer, SpWriterFrame *frame, bool copy) {
  lua_State *L = writer->L;
  bool lists = writer->options.sorted || writer->runs_game_code;
  frame->source = SP_FROM_SEQUENCE;
  frame->count = 0;
  frame->pairs_at = 0;
  if (writer->reads_in_place && sp_write_flat_table(writer, lua_topointer(L, frame->table))) {
    return;
  }
  size_t length = sp_rawlen(L, frame->table);
  if (length > SP_MAX_GATHERED && length < SP_MAX_BYTES &&
      sp_write_packed(L, &writer->out, frame->table, (uint32_t)length, writer->options.canonical)) {
    return;
  }
  uint32_t count = length > 0 || lists ? count_entries(writer, frame->table) : UINT32_MAX;
  uint32_t sequence = length > 0 ? count_sequence(L, frame->table) : 0;
  if (sequence == count && !(copy && writer->runs_game_code)) {
    frame->count = count;
    sp_put_numbered(L, &writer->out, SP_TAG_ARRAY, count);
  } else if (lists) {
    begin_listing(writer, frame, sequence, count);
  } else {
    frame->count = sequence;
    put_map(writer, sequence, 0);
    frame->pairs_at = (uint32_t)writer->out.size - 4;
  }
}
