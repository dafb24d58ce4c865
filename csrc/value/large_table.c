// Chooses how to write a table that is neither a small record nor a small sequence.
#include "value/packed.h"
#include "value/writer_frame.h"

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

// Copies the entries out, so that they can be sorted and game code cannot change them. The sequence comes first.
static void begin_listing(SpWriter *writer, SpWriterFrame *frame, uint32_t sequence, uint32_t count) {
  lua_State *L = writer->L;
  int listing = frame->base + 1;
  lua_createtable(L, 2 * (int)count, 0);
  SpSortItem *items = sp_push_sort_items(L, count);
  uint32_t others = sequence;
  uint32_t listed = 0;
  bool all_strings = true;
  for (lua_pushnil(L); lua_next(L, frame->table); listed++) {
    SpScalar key = sp_to_scalar(L, -2);
    bool in_sequence = key.type == SP_INTEGER && key.integer >= 1 && key.integer <= sequence;
    uint32_t position = in_sequence ? (uint32_t)key.integer - 1 : others++;
    if (position >= count) {
      break;
    }
    all_strings = all_strings && key.type == SP_STRING;
    items[position] = (SpSortItem){.key = key, .position = position};
    lua_rawseti(L, listing, 2 * (int)position + 2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, listing, 2 * (int)position + 1);
  }
  if (listed != count || others != count) { // a finaliser ran while the copy was being allocated
    sp_fail(L, "invalid", "a table changed while it was being saved");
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
    sp_put_shape(writer, sp_add_lone_shape(L, &writer->dictionary, items, count));
    frame->keyless = count;
  } else {
    put_map(writer, sequence, count - sequence);
  }
}

void sp_begin_large_table(SpWriter *writer, SpWriterFrame *frame, bool copy) {
  lua_State *L = writer->L;
  size_t length = sp_rawlen(L, frame->table);
  bool lists = writer->options.sorted || writer->runs_game_code;
  frame->source = SP_FROM_SEQUENCE;
  frame->count = 0;
  frame->pairs_at = 0;
  if (length > SP_MAX_GATHERED && length < SP_MAX_BYTES &&
      sp_write_packed(L, &writer->out, frame->table, (uint32_t)length, writer->options.canonical)) {
    return;
  }
  uint32_t count = length > 0 || lists ? count_entries(writer, frame->table) : UINT32_MAX;
  uint32_t sequence = count_sequence(L, frame->table);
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
