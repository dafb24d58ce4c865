#include "base/prefetch.h"
#include "value/in_place.h"

void sp_writer_open(SpWriter *writer, lua_State *L, int registry) {
  writer->L = L;
  writer->format = 1;
  writer->registry = registry;
  writer->reads_in_place = sp_has_fast_path(L);
  writer->anchors = sp_lazy_list(L);
  writer->spilled = sp_lazy_list(L);
  if (writer->options.holds_foreign || writer->options.complaints) {
    writer->held = sp_lazy_list(L);
  }
  sp_categories_open(&writer->categories, L, registry, &writer->anchors);
  if (lua_istable(L, registry)) {
    writer->handler = sp_push_traceback_handler(L);
    writer->runs_game_code = sp_flag_field(L, registry, "runs_game_code");
    writer->dictionary.anchors = &writer->anchors;
    lua_createtable(L, 32, 0); // now, since making a table may run the collector
    lua_replace(L, writer->anchors.slot);
  }
  if (writer->options.sorted) {
    writer->key_order = (SpKeyOrder){&writer->categories, sp_lazy_list(L).slot};
    writer->dictionary.sorted = true;
  }
  if (writer->options.canonical) {
    lua_newtable(L);
    writer->dictionary.by_content = lua_gettop(L);
    lua_newtable(L);
  }
  if (writer->dictionary.anchors || writer->dictionary.by_content) {
    lua_createtable(L, 16, 0);
    writer->dictionary.pool = lua_gettop(L);
  }
  if (!lua_checkstack(L, LUA_MINSTACK)) {
    sp_fail_memory(L);
  }
}

void sp_writer_resume(SpWriter *writer, lua_State *L) {
  writer->L = L;
  writer->stack_room = 0;
  if (!lua_checkstack(L, LUA_MINSTACK + 2 * SP_MAX_GATHERED)) {
    sp_fail_memory(L);
  }
}

void sp_writer_free(SpWriter *writer) {
  sp_buffer_free(&writer->out);
  sp_dictionary_free(&writer->dictionary);
  sp_sightings_free(&writer->sightings);
  sp_map_free(&writer->categories.by_metatable);
  sp_map_free(&writer->open_encoded);
  sp_unique_values_free(&writer->unique);
  sp_buffer_free(&writer->frames);
}

void sp_fail_size(lua_State *L, uint32_t max_bytes) {
  sp_fail(L, "limit", "the data is larger than the limit of %u bytes", (unsigned)max_bytes);
}

void sp_writer_finish(SpWriter *writer) {
  if (writer->unique.waits.size > 0) {
    sp_refuse_circles(writer);
  }
  sp_dictionary_finish(writer->L, &writer->dictionary, &writer->out);
  sp_check_size(writer);
}

// A table's keys and values, pushed in turn.
typedef struct {
  uint32_t count;
  const SpLayout *layout; // of a record
  bool is_small;          // a record or a sequence, with all of its entries here
} Gathered;

SP_INLINE Gathered look_at_entries(SpWriter *writer, int base, uint32_t count) {
  lua_State *L = writer->L;
  const SpLayout *layout = count > 0 ? sp_find_layout(L, &writer->dictionary, count, base + 1) : NULL;
  bool is_small = true;
  for (uint32_t i = 0; !layout && is_small && i < count; i++) {
    int64_t key;
    is_small = sp_is_integer(L, base + 1 + 2 * (int)i, &key) && key == i + 1;
  }
  return (Gathered){count, layout, is_small};
}

SP_INLINE Gathered gather(SpWriter *writer, int table, int base) {
  lua_State *L = writer->L;
  uint32_t count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pushvalue(L, -2)) {
    if (++count > SP_MAX_GATHERED) {
      return (Gathered){0};
    }
  }
  return look_at_entries(writer, base, count);
}

// Writes the start of the frame's table.
SP_INLINE void begin_gathered(SpWriter *writer, SpWriterFrame *frame, Gathered entries, bool copy) {
  frame->source = SP_FROM_STACK;
  frame->count = entries.count;
  if (entries.layout) {
    frame->order = entries.layout->first + 1;
    sp_put_shape(writer->L, &writer->out, entries.layout->shape);
  } else if (entries.is_small) {
    frame->order = 0;
    sp_put_numbered(writer->L, &writer->out, SP_TAG_ARRAY, entries.count);
  } else {
    lua_settop(writer->L, frame->base);
    sp_begin_large_table(writer, frame, copy);
  }
}

void sp_open_table(SpWriter *writer, int index, bool copy) {
  if (writer->reads_in_place && sp_open_in_place(writer, index, copy) != SP_DECLINED) {
    return;
  }
  SpWriterFrame *frame = sp_open_frame(writer, index);
  begin_gathered(writer, frame, gather(writer, frame->table, frame->base), copy);
}

SP_APART void sp_write_same(SpWriter *writer, int mention, uint32_t offset) {
  writer->out.data[offset] |= SP_SHARED_BIT;
  sp_put_numbered(writer->L, &writer->out, SP_TAG_SAME, offset);
  if (writer->client.met_again) {
    writer->client.met_again(writer, mention, offset);
  }
}

SP_INLINE bool is_new(SpWriter *writer, int index, int mention) {
  lua_State *L = writer->L;
  if (writer->visited) {
    return sp_add_to_set(L, writer->visited, index);
  }
  uint32_t earlier = sp_sight(L, &writer->sightings, lua_topointer(L, index), (uint32_t)writer->out.size);
  if (earlier > 0) {
    sp_write_same(writer, mention, earlier - 1);
  } else if (writer->dictionary.anchors) {
    lua_pushvalue(L, index);
    sp_lazy_list_add(L, &writer->anchors);
  }
  return earlier == 0;
}

bool sp_is_new(SpWriter *writer, int table, int mention) {
  return is_new(writer, table, mention);
}

static SP_APART void refuse_foreign(SpWriter *writer, int index) {
  lua_State *L = writer->L;
  SpMessage why;
  sp_message_start(&why);
  if (!writer->options.holds_foreign) {
    const char *advice = writer->client.write_object ? "in_world" : "in_value";
    sp_say_advice(&why, L, advice, index, sp_push_field(L, writer->registry, "classes"));
    lua_pop(L, 1);
  }
  sp_refuse_value(writer, index, why.text);
}

bool sp_begin_reference(SpWriter *writer, int index, int type, const void *metatable, bool copy) {
  SpCategory category = sp_category(&writer->categories, writer->L, index, type, metatable);
  if (category < SP_IS_TAGGED) {
    sp_write_named(writer, index, category);
    sp_check_size(writer);
    return false;
  }
  if (category < SP_IS_PLAIN) {
    return sp_begin_typed(writer, index, category);
  }
  bool may_be_object = type == LUA_TTABLE || type == LUA_TUSERDATA;
  if (may_be_object && writer->client.write_object && writer->client.write_object(writer, index, metatable)) {
    return false;
  }
  if (category == SP_IS_FOREIGN) {
    refuse_foreign(writer, index);
    return false;
  }
  bool opens = copy || is_new(writer, index, index);
  if (opens) {
    sp_open_table(writer, index, copy);
  }
  return opens;
}

// Most tables have no metatable and a few keys, and those keys show that they are no objects.
static bool begin_any_table(SpWriter *writer, int index) {
  lua_State *L = writer->L;
  SpProgress progress = writer->reads_in_place ? sp_begin_in_place(writer, index) : SP_DECLINED;
  if (progress != SP_DECLINED) {
    return progress == SP_HANDED_OVER;
  }
  const void *metatable = sp_metatable_address(L, index);
  int base = lua_gettop(L);
  if (metatable || !sp_keys_tell(writer) || !sp_has_room(writer, base) ||
      sp_may_stand_in(&writer->categories, L, index)) {
    return sp_begin_reference(writer, index, LUA_TTABLE, metatable, false);
  }
  Gathered entries = gather(writer, index, base);
  if (writer->client.write_object && (entries.layout ? entries.layout->is_marked : !entries.is_small)) {
    lua_settop(L, base);
    return sp_begin_reference(writer, index, LUA_TTABLE, NULL, false);
  }
  if (!is_new(writer, index, index)) {
    lua_settop(L, base);
    return false;
  }
  begin_gathered(writer, sp_push_frame(writer, index, base), entries, false);
  return true;
}

// Writes the value at the absolute `index` and returns false, or opens a frame for it and returns true.
SP_INLINE bool begin_value(SpWriter *writer, int index, int type) {
  lua_State *L = writer->L;
  int64_t integer;
  if (type == LUA_TNUMBER) {
    if (sp_to_integer(L, index, &integer)) {
      sp_put_integer(L, &writer->out, integer);
    } else {
      sp_put_tagged_float(L, &writer->out, sp_float_to_write(writer, lua_tonumber(L, index)));
    }
  } else if (type == LUA_TSTRING) {
    sp_write_string(L, &writer->dictionary, &writer->out, index);
    sp_check_size(writer);
  } else if (type == LUA_TTABLE) {
    return begin_any_table(writer, index);
  } else if (type == LUA_TBOOLEAN) {
    sp_put_tag(L, &writer->out, lua_toboolean(L, index) ? SP_TAG_TRUE : SP_TAG_FALSE);
  } else if (type == LUA_TNIL) {
    sp_put_tag(L, &writer->out, SP_TAG_NIL);
  } else {
    return sp_begin_reference(writer, index, type, sp_metatable_address(L, index), false);
  }
  return false;
}

bool sp_begin_slot(SpWriter *writer, int index) {
  return begin_value(writer, index, lua_type(writer->L, index));
}

// Each of these writes its frame's values until they end, or until one opens a frame, which returns true.

SP_INLINE bool write_gathered(SpWriter *writer, SpWriterFrame *frame) {
  lua_State *L = writer->L;
  while (frame->next < frame->count) {
    int value = sp_gathered_key(writer, frame, frame->next++) + 1;
    if (begin_value(writer, value, lua_type(L, value))) {
      return true;
    }
  }
  return false;
}

// Replaces the frame's batch of keys and values with the next, and returns whether there are any.
static bool gather_pairs(SpWriter *writer, SpWriterFrame *frame) {
  lua_State *L = writer->L;
  int last_key = frame->base + 1;
  bool ended = frame->batch < SP_PREFETCH_BATCH;
  frame->next = frame->batch = 0;
  if (ended) {
    return false;
  }
  lua_settop(L, last_key);
  lua_pushvalue(L, last_key);
  while (frame->batch < SP_PREFETCH_BATCH && lua_next(L, frame->table)) {
    int64_t integer;
    if (frame->count > 0 && sp_is_integer(L, -2, &integer) && integer >= 1 && integer <= frame->count) {
      lua_pop(L, 1);
    } else {
      sp_prefetch_value(L, -2);
      sp_prefetch_value(L, -1);
      lua_pushvalue(L, -2);
      frame->batch++;
    }
  }
  if (frame->batch == SP_PREFETCH_BATCH) {
    lua_replace(L, last_key);
  }
  uint8_t *pair_count = writer->out.data + frame->pairs_at;
  sp_put_u32(pair_count, sp_get_u32(pair_count) + frame->batch);
  return frame->batch > 0;
}

// `next` counts keys and values alike.
static bool write_pairs(SpWriter *writer, SpWriterFrame *frame) {
  while (frame->next < 2 * frame->batch || gather_pairs(writer, frame)) {
    int slot = frame->base + 2 + (int)frame->next;
    int type = lua_type(writer->L, slot);
    bool is_lone_key = frame->next++ % 2 == 0 && sp_has_lone_keys(writer);
    if (is_lone_key && type == LUA_TSTRING) {
      size_t length;
      const char *text = lua_tolstring(writer->L, slot, &length);
      sp_put_string(writer->L, &writer->out, text, length);
    } else if (begin_value(writer, slot, type)) {
      return true;
    }
  }
  return false;
}

static bool write_sequence(SpWriter *writer, SpWriterFrame *frame) {
  lua_State *L = writer->L;
  while (frame->next < frame->count) {
    lua_settop(L, frame->base);
    if (writer->reads_in_place) {
      if (sp_resume_in_place(writer, frame)) {
        return true;
      }
      if (frame->next == frame->count) {
        break;
      }
    } else if (frame->next % SP_PREFETCH_BATCH == 0) {
      sp_prefetch_items(L, frame->table, frame->next + SP_PREFETCH_BATCH / 2, frame->count);
    }
    int type = sp_rawgeti(L, frame->table, ++frame->next);
    if (type == LUA_TNIL) {
      sp_refuse_value(writer, frame->base + 1, ": the table changed while it was being saved");
    } else if (begin_value(writer, frame->base + 1, type)) {
      return true;
    }
  }
  if (frame->pairs_at == 0) {
    return false;
  }
  lua_settop(L, frame->base);
  lua_pushnil(L);
  frame->source = SP_FROM_PAIRS;
  frame->batch = SP_PREFETCH_BATCH; // as if a full one had just been written
  frame->next = 2 * frame->batch;
  return write_pairs(writer, frame);
}

// Leaves the values that it asks for on the stack.
static void prefetch_listed(lua_State *L, int listing, const SpSortItem *items, uint32_t left) {
  for (uint32_t i = 0; i < left && i < SP_PREFETCH_BATCH; i++) {
    lua_rawgeti(L, listing, 2 * (int)items[i].position + 2);
    sp_prefetch_value(L, -1);
  }
}

static bool write_listing(SpWriter *writer, SpWriterFrame *frame) {
  lua_State *L = writer->L;
  int listing = frame->base + 1;
  const SpSortItem *items = lua_touserdata(L, listing + 1);
  while (frame->in_key || frame->next < frame->count) {
    if (!frame->in_key) {
      if (frame->next % SP_PREFETCH_BATCH == 0) {
        prefetch_listed(L, listing, items + frame->next, frame->count - frame->next);
      }
      int position = (int)items[frame->next++].position;
      lua_settop(L, listing + 1);
      lua_rawgeti(L, listing, 2 * position + 1);
      lua_rawgeti(L, listing, 2 * position + 2);
      frame->in_key = true;
      if (frame->next > frame->keyless && sp_begin_slot(writer, listing + 2)) {
        return true;
      }
    }
    frame->in_key = false;
    if (sp_begin_slot(writer, listing + 3)) {
      return true;
    }
  }
  return false;
}

SP_INLINE void close_frame(SpWriter *writer, SpWriterFrame *frame) {
  lua_State *L = writer->L;
  sp_check_size(writer);
  if (--writer->depth > 0 && frame[-1].spilled > 0) {
    lua_settop(L, frame->base - 1);
    sp_unspill(L, &writer->spilled, frame[-1].spilled);
    frame[-1].spilled = 0;
  } else {
    lua_settop(L, frame->base);
  }
  if (frame->source == SP_FROM_TYPED) {
    lua_pop(L, 1);
  }
}

static void write_frames(SpWriter *writer) {
  while (writer->depth > 0) {
    SpWriterFrame *frame = sp_frame_at(writer, writer->depth - 1);
    bool descended = frame->source == SP_FROM_STACK      ? write_gathered(writer, frame)
                     : frame->source == SP_FROM_SEQUENCE ? write_sequence(writer, frame)
                     : frame->source == SP_FROM_PAIRS    ? write_pairs(writer, frame)
                     : frame->source == SP_FROM_LISTING  ? write_listing(writer, frame)
                                                         : sp_write_typed(writer, frame);
    if (!descended) {
      close_frame(writer, frame);
    }
  }
}

void sp_write_value(SpWriter *writer, int index) {
  lua_State *L = writer->L;
  writer->writes_one_value = true;
  // No other table is likely to have the outermost one's keys, so a shape for them would only cost time.
  bool is_plain = lua_istable(L, index) && !writer->categories.stand_ins && !writer->options.sorted;
  if (is_plain && !lua_getmetatable(L, index)) {
    sp_sight(L, &writer->sightings, lua_topointer(L, index), (uint32_t)writer->out.size);
    sp_begin_large_table(writer, sp_open_frame(writer, index), false);
  } else {
    lua_pop(L, is_plain);
    sp_begin_slot(writer, index);
  }
  write_frames(writer);
}

void sp_write_copy(SpWriter *writer, int table) {
  sp_open_table(writer, table, true);
  write_frames(writer);
}

void sp_write_contents(SpWriter *writer, int table) {
  sp_begin_contents(writer, table, true);
  write_frames(writer);
}

void sp_write_entries(SpWriter *writer, uint32_t count) {
  SpWriterFrame *frame = sp_open_frame(writer, 0);
  frame->base -= 2 * (int)count;
  begin_gathered(writer, frame, look_at_entries(writer, frame->base, count), true);
  write_frames(writer);
}

bool sp_write_raw_entries(SpWriter *writer, int object, const SpRawEntries *fields) {
  SpProgress progress = sp_open_fields_in_place(writer, object, fields);
  if (progress == SP_HANDED_OVER) {
    write_frames(writer);
  }
  return progress != SP_DECLINED;
}

void sp_walk_again(SpWriter *writer, int index, int visited) {
  size_t size = writer->out.size;
  writer->visited = visited;
  sp_begin_slot(writer, index);
  write_frames(writer);
  writer->visited = 0;
  writer->out.size = size;
}
