// Writes records and sequences straight from Lua's memory, for as long as that needs neither game code nor the
// collector. At the first value that might, it hands over: it opens the frames that writer.c would have open there,
// and forgets every address. So no table can change while it is read here.
//
// The only calls to Lua are those that never step the collector: stack moves, raw gets and sets, and lua_next. A raw
// set that runs out of memory may collect, but runs no finaliser then, and all that is read here is strongly held by
// the outermost table, which is on the stack.
#include "value/in_place.h"

// Together these keep a hand-over below the height at which frames spill, which would make a table.
enum { MOST_LEVELS = 12, HIGHEST_START = 1500 };

// An open table, as much of a frame as it takes to make one.
typedef struct {
  const SpLayout *layout; // NULL for a sequence
  uint32_t count;
  uint32_t next; // the turn of the value being written
} Level;

typedef struct {
  SpWriter *writer;
  int table, top;   // stack slots: the outermost table, and the last that was in use
  bool is_resumed;  // the outermost table has a frame already
  uint32_t floor;   // how many frames lie under it
  const Level *end; // past the last level that may be open
  Level levels[MOST_LEVELS];
} Run;

SP_INLINE const SpLayoutKey *keys_of(const SpWriter *writer, const Level *level) {
  return sp_layout_keys(&writer->dictionary, level->layout);
}

SP_INLINE void push_key(const SpWriter *writer, const Level *level, uint32_t entry) {
  lua_rawgeti(writer->L, writer->dictionary.pool, (int)keys_of(writer, level)[entry].pooled + 1);
}

// Pushes the value of an entry, from the table at `table`. An inherited field is found as sp_find_chain saw it.
SP_INLINE void push_entry(const SpWriter *writer, const Level *level, int table, uint32_t entry) {
  if (level->layout) {
    push_key(writer, level, entry);
    lua_gettable(writer->L, table);
  } else {
    lua_rawgeti(writer->L, table, (int)entry + 1);
  }
}

// Pops a table that is now known by its address.
SP_INLINE void anchor(SpWriter *writer) {
  if (writer->dictionary.anchors) {
    sp_lazy_list_add(writer->L, &writer->anchors);
  } else {
    lua_pop(writer->L, 1);
  }
}

// Pushes a small table's keys and values, in the order in which they were read.
static void gather(const SpWriter *writer, const Level *level, int table) {
  lua_State *L = writer->L;
  if (level->layout && !writer->dictionary.pool) {
    for (lua_pushnil(L); lua_next(L, table);) {
      lua_pushvalue(L, -2);
    }
    return;
  }
  for (uint32_t i = 0; i < level->count; i++) {
    if (level->layout) {
      push_key(writer, level, i);
      lua_pushvalue(L, -1);
      lua_gettable(L, table);
    } else {
      sp_push_integer(L, i + 1);
      lua_rawgeti(L, table, (int)i + 1);
    }
  }
}

static SpWriterFrame *open_frame(SpWriter *writer, const Level *level, int table) {
  SpWriterFrame *frame = sp_open_frame(writer, table);
  frame->count = level->count;
  if (level->layout || level->count <= SP_MAX_GATHERED) {
    frame->source = SP_FROM_STACK;
    frame->order = level->layout ? level->layout->first + 1 : 0;
    sp_make_room_for_fields(writer, level->count);
    gather(writer, level, table);
  } else {
    frame->source = SP_FROM_SEQUENCE;
    frame->pairs_at = 0;
  }
  return frame;
}

// Opens a frame for each level up to `last`, whose value at hand is then the next to be written.
static SP_APART SpProgress hand_over(const Run *run, const Level *last) {
  SpWriter *writer = run->writer;
  int table = run->table;
  if (writer->dictionary.pool) {
    lua_settop(writer->L, run->top + (int)(last - run->levels));
    for (const Level *level = last; level > run->levels; level--) {
      anchor(writer);
    }
  }
  writer->is_proved = false;
  for (const Level *level = run->levels; level <= last; level++) {
    bool has_frame = run->is_resumed && level == run->levels;
    SpWriterFrame *frame = has_frame ? sp_frame_at(writer, run->floor) : open_frame(writer, level, table);
    frame->next = level->next + (level < last);
    if (level < last && frame->source == SP_FROM_STACK) {
      table = sp_gathered_key(writer, frame, level->next) + 1;
    } else if (level < last) {
      lua_rawgeti(writer->L, table, (int)frame->next);
      table = frame->base + 1;
    }
  }
  return SP_HANDED_OVER;
}

SP_INLINE SpScalar key_at_hand(const SpWriter *writer, const Level *level) {
  if (!level->layout) {
    return sp_integer_scalar(level->next + 1);
  }
  const SpLayoutKey *keys = keys_of(writer, level);
  return sp_raw_string_scalar(keys[keys[level->next].in_turn].address);
}

// Offers the client the table on top of the stack, which may be an object.
SP_INLINE SpProgress write_object(const Run *run, const Level *holder, SpRawTable table, const void *rule) {
  SpWriter *writer = run->writer;
  bool may_be_weak = run->floor > 0 && sp_frame_at(writer, run->floor - 1)->source == SP_FROM_TYPED;
  if (!writer->client.write_known_object || (may_be_weak && holder == run->levels) ||
      !sp_is_untyped(&writer->categories, sp_raw_metatable(table))) {
    return SP_DECLINED;
  }
  SpScalar key = run->floor > 0 ? sp_writer_key(writer, 0) : key_at_hand(writer, run->levels);
  return writer->client.write_known_object(writer, table, &key, rule) ? SP_WRITTEN : SP_DECLINED;
}

// Reads a small record or a sequence, and fails for any other table. A sequence's values are left where they are.
SP_INLINE bool read_entries(const SpWriter *writer, SpRawTable table, Level *level, SpRaw *values) {
  const void *keys[SP_MAX_GATHERED];
  uint64_t hash = 0;
  uint32_t count = 0;
  const uint8_t *node = sp_raw_nodes(table);
  for (uint32_t left = sp_raw_node_count(table); left > 0; left--, node = sp_raw_node(node, 1)) {
    SpRaw value = sp_raw_node_value(node);
    if (sp_raw_is_nil(value)) {
      continue;
    }
    SpRaw key = sp_raw_node_key(node);
    if (count == SP_MAX_GATHERED || !sp_raw_is_string(key)) {
      return false;
    }
    keys[count] = sp_raw_string(key);
    hash = sp_hash_layout_key(hash, keys[count]);
    values[count++] = value;
  }
  if (!sp_count_raw_items(table, &level->count)) {
    return false;
  }
  if (count > 0) {
    level->layout = level->count == 0 ? sp_known_layout(&writer->dictionary, keys, count, hash) : NULL;
    level->count = count;
    return level->layout;
  }
  level->layout = NULL;
  const uint8_t *array = sp_raw_array(table);
  for (uint32_t i = 0; i < level->count; i++) {
    if (sp_raw_is_nil(sp_raw_item(array, i))) {
      return false;
    }
  }
  return level->count < SP_MAX_BYTES / 2;
}

// NOLINTBEGIN(misc-no-recursion): it stops at MOST_LEVELS
static SpProgress write_plain_table(Run *run, Level *level, int index, SpRawTable table, const void *rule);

// For a table inside another, by a writer that has a pool. It pops the table, at `index`, if it writes all of it.
SP_INLINE SpProgress write_pushed_table(Run *run, Level *holder, int index, SpRawTable table, const void *rule) {
  SpWriter *writer = run->writer;
  if (holder + 1 == run->end || sp_may_stand_in(&writer->categories, writer->L, index)) {
    return SP_DECLINED;
  }
  bool may_be_plain = !sp_raw_metatable(table) && sp_keys_tell(writer);
  SpProgress progress = may_be_plain ? write_plain_table(run, holder + 1, index, table, rule) : SP_DECLINED;
  if (progress == SP_WRITTEN) {
    anchor(writer);
  }
  return progress == SP_DECLINED ? write_object(run, holder, table, rule) : progress;
}

// For a value that sp_spell_raw has passed up. `table` is the slot of the level's table; only a writer that has a pool
// keeps them on the stack. `rule` is read only for a table, and may be NULL.
SP_INLINE SpProgress write_other(Run *run, Level *level, int table, uint32_t entry, SpRaw value,
                                 const void *const *rule) {
  SpWriter *writer = run->writer;
  SpProgress progress = SP_DECLINED;
  if (sp_raw_is_string(value)) {
    if (!sp_write_raw_string(writer, sp_raw_string(value))) {
      push_entry(writer, level, table, entry);
      sp_write_unpooled(writer->L, &writer->dictionary, &writer->out, lua_gettop(writer->L));
      lua_pop(writer->L, 1);
    }
    return SP_WRITTEN;
  }
  if (sp_raw_is_table(value) && writer->dictionary.pool) {
    push_entry(writer, level, table, entry);
    int index = run->top + 1 + (int)(level - run->levels);
    progress = write_pushed_table(run, level, index, sp_raw_table(value), rule ? *rule : NULL);
  } else if (sp_raw_is_table(value) && level + 1 != run->end && !sp_raw_metatable(sp_raw_table(value))) {
    progress = write_plain_table(run, level + 1, 0, sp_raw_table(value), NULL);
  }
  return progress == SP_DECLINED ? hand_over(run, level) : progress;
}

// Returns `rules`, with what each table among the values is declared as; or NULL if there is nothing to prove.
SP_INLINE const void **prove(SpWriter *writer, const void *rule, const Level *level, const SpRaw *values,
                             const void **rules) {
  if (!rule || !writer->is_proved) {
    return NULL;
  }
  writer->is_proved = writer->client.prove(writer->client.prover, rule, level->layout, level->count, values, rules);
  return writer->is_proved ? rules : NULL;
}

SP_INLINE SpProgress write_record(Run *run, Level *level, int index, const SpRaw *values, const void *rule,
                                  const void **rules) {
  SpWriter *writer = run->writer;
  const SpLayoutKey *keys = keys_of(writer, level);
  size_t room = ((size_t)level->count + 1) * SP_MOST_SPELT;
  rules = prove(writer, rule, level, values, rules);
  uint8_t *at = sp_spell_shape(sp_buffer_reserve(writer->L, &writer->out, room), level->layout->shape);
  for (uint32_t turn = 0, count = level->count; turn < count; turn++) {
    uint32_t entry = keys[turn].in_turn;
    uint8_t *end = sp_spell_raw(writer, at, values[entry]);
    if (!end) {
      sp_buffer_commit(&writer->out, at);
      level->next = turn;
      if (write_other(run, level, index, entry, values[entry], rules ? &rules[entry] : NULL) != SP_WRITTEN) {
        return SP_HANDED_OVER;
      }
      end = sp_buffer_reserve(writer->L, &writer->out, room);
    }
    at = end;
  }
  sp_buffer_commit(&writer->out, at);
  return SP_WRITTEN;
}

// Strings that name other records come in no order, so in a large pool each look-up would wait for memory.
static void prefetch_look_ups(const SpDictionary *dictionary, SpRaw record) {
  enum { LARGE_POOL = 1024 };
  if (dictionary->pooled.count < LARGE_POOL || !sp_raw_is_table(record)) {
    return;
  }
  const uint8_t *nodes = sp_raw_nodes(sp_raw_table(record));
  for (uint32_t i = 0, count = sp_raw_node_count(sp_raw_table(record)); i < count && i < SP_MAX_GATHERED; i++) {
    SpRaw value = sp_raw_node_value(sp_raw_node(nodes, i));
    if (sp_raw_is_string(value)) {
      uint64_t address = sp_address_key(sp_raw_text(sp_raw_string(value)));
      sp_address_set_prefetch(&dictionary->met, address);
      sp_prefetch(sp_map_home(&dictionary->pooled, address));
    }
  }
}

// Writes the items from `first` on.
static SpProgress write_items(Run *run, Level *level, int index, SpRawTable table, uint32_t first, const void *rule) {
  SpWriter *writer = run->writer;
  const uint8_t *array = sp_raw_array(table);
  for (uint32_t i = first, count = level->count; i < count; i++) {
    SpRaw value = sp_raw_item(array, i);
    const void *inner = NULL;
    bool has_rule = rule && prove(writer, rule, level, (SpRaw[]){value}, &inner);
    if (count - i > SP_RAW_LOOKAHEAD) {
      if (sp_raw_is_table(value) && !sp_raw_metatable(sp_raw_table(value))) {
        sp_raw_prefetch_ahead(array, i);
        prefetch_look_ups(&writer->dictionary, sp_raw_item(array, i + 2));
      } else { // of an object, only a link is written here
        sp_raw_prefetch_value(sp_raw_item(array, i + SP_RAW_LOOKAHEAD));
      }
    }
    uint8_t *end = sp_spell_raw(writer, sp_buffer_reserve(writer->L, &writer->out, SP_MOST_SPELT), value);
    level->next = i;
    if (end) {
      sp_buffer_commit(&writer->out, end);
    } else if (write_other(run, level, index, i, value, has_rule ? &inner : NULL) != SP_WRITTEN) {
      return SP_HANDED_OVER;
    }
  }
  return SP_WRITTEN;
}

SP_INLINE SpProgress write_entries(Run *run, Level *level, int index, SpRawTable table, const SpRaw *values,
                                   const void *rule) {
  SpWriter *writer = run->writer;
  const void *rules[SP_MAX_GATHERED];
  if (level->layout) {
    return write_record(run, level, index, values, rule, rules);
  }
  if (level->count > SP_MAX_GATHERED && sp_raw_is_number(sp_raw_item(sp_raw_array(table), 0)) &&
      sp_write_raw_numbers(writer, table, level->count)) {
    writer->is_proved &= !rule;
    return SP_WRITTEN;
  }
  if (level->count == 0) {
    prove(writer, rule, level, NULL, rules);
  }
  sp_put_numbered(writer->L, &writer->out, SP_TAG_ARRAY, level->count);
  return write_items(run, level, index, table, 0, rule);
}

// For a table with no metatable. It declines one that may be an object, or that it has met before.
static SpProgress write_plain_table(Run *run, Level *level, int index, SpRawTable table, const void *rule) {
  SpWriter *writer = run->writer;
  SpRaw values[SP_MAX_GATHERED];
  if (!read_entries(writer, table, level, values) || (level->layout && level->layout->is_marked) ||
      sp_sight(writer->L, &writer->sightings, table, (uint32_t)writer->out.size) > 0) {
    return SP_DECLINED;
  }
  SpProgress progress = write_entries(run, level, index, table, values, rule);
  sp_check_size(writer);
  return progress;
}
// NOLINTEND(misc-no-recursion)

SP_INLINE bool start(Run *run, SpWriter *writer, int table, bool is_resumed) {
  run->writer = writer;
  run->table = table;
  run->top = lua_gettop(writer->L);
  run->is_resumed = is_resumed;
  run->floor = writer->depth - is_resumed;
  if (writer->visited || run->top > HIGHEST_START || run->floor >= writer->options.limits.depth) {
    return false;
  }
  uint32_t allowed = writer->options.limits.depth - run->floor;
  run->end = run->levels + (allowed < MOST_LEVELS ? allowed : MOST_LEVELS);
  return !writer->dictionary.pool || run->top < writer->stack_room || lua_checkstack(writer->L, 2 * MOST_LEVELS);
}

// Only a record's own table is declared as `rule` says.
SP_INLINE const void *take_rule(SpWriter *writer) {
  writer->is_proved = writer->depth == 0 && writer->rule;
  return writer->is_proved ? writer->rule : NULL;
}

SpProgress sp_begin_in_place(SpWriter *writer, int index) {
  Run run;
  SpRawTable table = lua_topointer(writer->L, index);
  if (sp_raw_metatable(table) || !sp_keys_tell(writer) || sp_may_stand_in(&writer->categories, writer->L, index) ||
      !start(&run, writer, index, false)) {
    return SP_DECLINED;
  }
  SpProgress progress = write_plain_table(&run, run.levels, index, table, NULL);
  if (progress != SP_DECLINED && writer->dictionary.anchors) {
    lua_pushvalue(writer->L, index);
    anchor(writer);
  }
  return progress;
}

SpProgress sp_open_in_place(SpWriter *writer, int index, bool copy) {
  Run run;
  SpRaw values[SP_MAX_GATHERED];
  SpRawTable table = lua_topointer(writer->L, index);
  Level *level = run.levels;
  // After a hand-over a long sequence is read as it is by then, which will not do for one that game code reuses.
  if (!start(&run, writer, index, false) || !read_entries(writer, table, level, values) ||
      (copy && level->count > SP_MAX_GATHERED)) {
    return SP_DECLINED;
  }
  SpProgress progress = write_entries(&run, level, index, table, values, take_rule(writer));
  sp_check_size(writer);
  return progress;
}

SpProgress sp_open_fields_in_place(SpWriter *writer, int object, const SpRawEntries *fields) {
  Run run;
  const void *rules[SP_MAX_FIELDS];
  const SpLayout *layout = sp_known_layout(&writer->dictionary, fields->keys, fields->count, fields->hash);
  if (!layout || !start(&run, writer, object, false)) {
    return SP_DECLINED;
  }
  run.levels[0] = (Level){layout, fields->count, 0};
  SpProgress progress = write_record(&run, run.levels, object, fields->values, take_rule(writer), rules);
  sp_check_size(writer);
  return progress;
}

bool sp_resume_in_place(SpWriter *writer, SpWriterFrame *frame) {
  Run run;
  SpRawTable table = lua_topointer(writer->L, frame->table);
  // Game code may have changed the table since the frame was opened. An item that is gone is handed over.
  if (sp_raw_metatable(table) || sp_raw_array_size(table) < frame->count || !start(&run, writer, frame->table, true)) {
    return false;
  }
  run.levels[0] = (Level){NULL, frame->count, 0};
  if (write_items(&run, run.levels, frame->table, table, frame->next, NULL) == SP_WRITTEN) {
    frame->next = frame->count;
  }
  return writer->depth > run.floor + 1;
}
