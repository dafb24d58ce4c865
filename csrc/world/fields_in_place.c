// An object's declared fields, or all of them, read in place. What this passes up, data.c reads through the API.
#include "world/walk.h"

// A kind's table `skipped` if it saves all fields, and else its `field_names`.
typedef struct {
  SpRawTable keys;
  uint32_t name_count;
} Source;

static SP_APART void learn_source(SpWalk *walk, uint32_t kind) {
  SpWriter *writer = &walk->builder.writer;
  lua_State *L = writer->L;
  uint32_t known = SP_COUNT(Source, walk->sources);
  sp_buffer_extend_zeroed(L, &walk->sources, kind < known ? 0 : kind + 1 - known, sizeof(Source));
  lua_rawgeti(L, walk->finder.kinds, (int)kind);
  lua_getfield(L, -1, walk->record_kind->all_fields ? "skipped" : "field_names");
  SP_ITEMS(Source, walk->sources)[kind] = (Source){lua_topointer(L, -1), (uint32_t)sp_rawlen(L, -1)};
  sp_lazy_list_add(L, &writer->anchors);
  lua_pop(L, 1);
}

SP_INLINE void add_field(SpRawEntries *fields, SpRawString key, SpRaw value) {
  fields->hash = sp_hash_layout_key(fields->hash, key);
  fields->keys[fields->count] = key;
  fields->values[fields->count++] = value;
}

SP_INLINE bool read_declared(SpRawEntries *fields, const SpRawChain *object, Source source) {
  if (source.name_count > SP_MAX_FIELDS || source.name_count > sp_raw_array_size(source.keys)) {
    return false;
  }
  const uint8_t *names = sp_raw_array(source.keys);
  for (uint32_t i = 0; i < source.name_count; i++) {
    SpRaw name = sp_raw_item(names, i);
    if (!sp_raw_is_interned(name)) {
      return false;
    }
    SpRaw value = sp_raw_field(object, sp_raw_string(name));
    if (!sp_raw_is_nil(value)) {
      add_field(fields, sp_raw_string(name), value);
    }
  }
  return true;
}

SP_INLINE bool read_all(SpRawEntries *fields, SpRawTable object, SpRawTable skipped) {
  const uint8_t *node = sp_raw_nodes(object);
  for (uint32_t left = sp_raw_node_count(object); left > 0; left--, node = sp_raw_node(node, 1)) {
    SpRaw value = sp_raw_node_value(node);
    SpRaw key = sp_raw_node_key(node);
    if (sp_raw_is_nil(value)) {
      continue;
    }
    if (!sp_raw_is_interned(key) || fields->count == SP_MAX_FIELDS) {
      return false;
    }
    if (sp_raw_is_nil(sp_raw_get(skipped, sp_raw_string(key)))) {
      add_field(fields, sp_raw_string(key), value);
    }
  }
  uint32_t items;
  return sp_count_raw_items(object, &items) && items == 0;
}

bool sp_write_fields_in_place(SpWalk *walk, int object) {
  const SpFinder *finder = &walk->finder;
  const SpKind *kind = walk->record_kind;
  uint32_t number = sp_entry(finder->image, walk->builder.record)->kind;
  SpRawTable table = sp_raw_object(finder, walk->builder.record);
  SpRawChain chain;
  if (!table || kind->asks_to_skip || !(kind->all_fields || kind->fields)) {
    return false;
  }
  if (number >= SP_COUNT(Source, walk->sources) || !SP_ITEMS(Source, walk->sources)[number].keys) {
    learn_source(walk, number);
  }
  Source source = SP_ITEMS(Source, walk->sources)[number];
  if (!source.keys || !sp_find_chain(&chain, table, &finder->names) ||
      !sp_raw_is_nil(sp_raw_field(&chain, finder->getter_key))) {
    return false;
  }
  SpRawEntries fields;
  fields.count = 0;
  fields.hash = 0;
  bool is_read = kind->all_fields ? read_all(&fields, table, source.keys) : read_declared(&fields, &chain, source);
  return is_read && sp_write_raw_entries(&walk->builder.writer, object, &fields);
}
