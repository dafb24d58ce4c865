#include "base/hash.h"
#include "base/sort.h"
#include "history/nodes.h"
#include "value/dictionary.h"

// Names.

static uint32_t name_string(const SpStabiliser *stabiliser, const SpScalar *string) {
  return sp_use_name(stabiliser->L, stabiliser->names, SP_NAME_STRING, 0, sp_text_bytes(string), SP_NO_NAME);
}

SP_INLINE uint32_t name_pooled(const SpStabiliser *stabiliser, uint32_t number) {
  uint32_t *known = &SP_ITEMS(uint32_t, stabiliser->pooled)[number];
  if (*known == 0) {
    *known = name_string(stabiliser, sp_pooled(&stabiliser->image->document, number)) + 1;
  }
  return *known - 1;
}

static uint32_t name_text(const SpStabiliser *stabiliser, const SpNode *node) {
  return node->tag == SP_TAG_STRING ? name_string(stabiliser, &node->scalar) : name_pooled(stabiliser, node->number);
}

static uint32_t name_scratch(SpStabiliser *stabiliser, SpNameSort sort, uint32_t detail, uint32_t guess) {
  SpBytes bytes = sp_bytes_of(&stabiliser->scratch);
  stabiliser->scratch.size = 0;
  return sp_use_name(stabiliser->L, stabiliser->names, sort, detail, bytes, guess);
}

uint32_t sp_name_id(SpStabiliser *stabiliser, SpNameSort sort, uint32_t kind, SpScalar id, uint32_t guess) {
  sp_put_id(stabiliser->L, &stabiliser->scratch, &id);
  return name_scratch(stabiliser, sort, kind, guess);
}

// Sorts the items, whose keys are the names of strings, and returns the name of the shape that has them.
static uint32_t name_shape(SpStabiliser *stabiliser, SpSortItem *items, uint32_t count) {
  sp_sort(items, count);
  for (uint32_t i = 0; i < count; i++) {
    sp_buffer_add_varint(stabiliser->L, &stabiliser->scratch, (uint64_t)items[i].key.integer);
  }
  return name_scratch(stabiliser, SP_NAME_SHAPE, count, SP_NO_NAME);
}

static uint32_t name_shared(SpStabiliser *stabiliser, uint32_t place) {
  lua_State *L = stabiliser->L;
  SpKnownTable *shared = &SP_ITEMS(SpKnownTable, stabiliser->shared)[place];
  if (shared->name == 0) {
    sp_buffer_add_varint(L, &stabiliser->scratch,
                         SP_COUNT(SpSharedTable, stabiliser->tables) - stabiliser->first_table);
    shared->name = name_scratch(stabiliser, SP_NAME_TABLE, stabiliser->record, SP_NO_NAME) + 1;
    SpSharedTable table = {shared->name - 1, sp_offset_of_shared(stabiliser, place)};
    *SP_PUSH(L, SpSharedTable, stabiliser->tables) = table;
  }
  *SP_PUSH(L, uint32_t, stabiliser->mentions) = stabiliser->record;
  *SP_PUSH(L, uint32_t, stabiliser->mentions) = shared->name - 1;
  return shared->name - 1;
}

// Writing. The values of a table wait on a stack, the first on top.

static SpSortItem *make_items(SpStabiliser *stabiliser, uint32_t count) {
  stabiliser->items.size = 0;
  return sp_buffer_extend(stabiliser->L, &stabiliser->items, count * sizeof(SpSortItem));
}

SP_INLINE uint32_t *make_waiting(SpStabiliser *stabiliser, uint32_t count) {
  return sp_buffer_extend(stabiliser->L, &stabiliser->waiting, count * sizeof(uint32_t));
}

static SP_APART void plan_shape(SpStabiliser *stabiliser, const SpNode *node) {
  SpSortItem *items = make_items(stabiliser, node->count);
  for (uint32_t i = 0; i < node->count; i++) {
    SpScalar name = sp_integer_scalar(name_pooled(stabiliser, sp_key_of(stabiliser, node, i)));
    items[i] = (SpSortItem){.key = name, .position = i};
  }
  SP_ITEMS(uint32_t, stabiliser->shapes)[node->number] = name_shape(stabiliser, items, node->count) + 1;
  uint32_t *places = SP_ITEMS(uint32_t, stabiliser->key_order) + sp_shape_of(stabiliser, node)->first_key;
  for (uint32_t i = 0; i < node->count; i++) {
    places[items[i].position] = node->count - 1 - i;
  }
}

// A record or a sequence from which nothing is dropped.
SP_INLINE void write_whole_table(SpStabiliser *stabiliser, uint32_t table) {
  const SpNode *node = sp_node(stabiliser, table);
  const uint32_t *places = NULL;
  if (node->tag == SP_TAG_SHAPED) {
    const uint32_t *known = &SP_ITEMS(uint32_t, stabiliser->shapes)[node->number];
    if (*known == 0) {
      plan_shape(stabiliser, node);
    }
    sp_put_shape(stabiliser->L, &stabiliser->out, *known - 1);
    places = SP_ITEMS(uint32_t, stabiliser->key_order) + sp_shape_of(stabiliser, node)->first_key;
  } else {
    sp_put_numbered(stabiliser->L, &stabiliser->out, SP_TAG_ARRAY, node->count);
  }
  uint32_t count = node->count;
  uint32_t *waiting = make_waiting(stabiliser, count);
  for (uint32_t i = 0, inner = table + 1; i < count; i++, inner = sp_node(stabiliser, inner)->end) {
    waiting[places ? places[i] : count - 1 - i] = inner;
  }
}

// Makes a node for the key that a value has by its position. Like any key's, it ends where its value starts.
static uint32_t add_key(SpStabiliser *stabiliser, uint32_t table, uint32_t position, uint32_t value) {
  SpNode key = {.tag = SP_TAG_INTEGER, .scalar = sp_integer_scalar(position + 1), .end = value};
  if (sp_node(stabiliser, table)->tag == SP_TAG_SHAPED) {
    key.tag = SP_TAG_POOLED;
    key.number = sp_key_of(stabiliser, sp_node(stabiliser, table), position);
    key.scalar = *sp_pooled(&stabiliser->image->document, key.number);
  }
  key.digest = sp_hash_scalar(&key.scalar) | 1;
  *SP_PUSH(stabiliser->L, SpNode, stabiliser->nodes) = key;
  return sp_node_count(stabiliser) - 1;
}

// Sorts out the values that are not dropped: those from key 1 on become the first items, and the keys of the others
// the rest. It returns how many the first are.
static uint32_t gather(SpStabiliser *stabiliser, uint32_t table) {
  const SpNode node = *sp_node(stabiliser, table);
  SpSortItem *items = make_items(stabiliser, node.count + node.pairs);
  bool closes_gaps = node.tag == SP_TAG_LIST || (node.tag == SP_TAG_ARRAY && node.closes_gaps);
  uint32_t count = 0;
  uint32_t sequence = 0;
  for (uint32_t i = 0, value = table + 1; value < node.end; i++, value = sp_node(stabiliser, value)->end) {
    uint32_t key = i < node.count ? SP_NO_NODE : value;
    value = i < node.count ? value : sp_node(stabiliser, key)->end;
    if (sp_node(stabiliser, value)->is_dropped) {
      continue;
    }
    if (key != SP_NO_NODE) {
      items[count].position = key;
      count += !sp_node(stabiliser, key)->is_dropped;
    } else if (node.tag != SP_TAG_SHAPED && (closes_gaps || sequence == i)) {
      items[count++].position = value;
      sequence++;
    } else {
      items[count++].position = add_key(stabiliser, table, i, value);
    }
  }
  stabiliser->items.size = count * sizeof *items;
  return sequence;
}

static bool is_record(const SpStabiliser *stabiliser, const SpSortItem *keys, uint32_t count) {
  bool all_strings = count > 0 && count <= SP_MAX_GATHERED;
  for (uint32_t i = 0; all_strings && i < count; i++) {
    SpTag tag = sp_node(stabiliser, keys[i].position)->tag;
    all_strings = tag == SP_TAG_STRING || tag == SP_TAG_POOLED;
  }
  return all_strings;
}

static void sort_pairs(SpStabiliser *stabiliser, SpSortItem *keys, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    uint32_t key = keys[i].position;
    SpTag tag = sp_node(stabiliser, key)->tag;
    uint64_t digest = sp_digest_node(stabiliser, key);
    if (tag >= SP_TAG_TYPED || tag == SP_TAG_SAME) { // two such keys may hold the same
      digest += sp_mix(sp_digest_node(stabiliser, sp_node(stabiliser, key)->end));
    }
    keys[i].key = sp_integer_scalar((int64_t)(digest >> 1));
  }
  sp_sort(keys, count);
  for (uint32_t i = 1; i < count; i++) {
    stabiliser->may_vary |= keys[i - 1].key.integer == keys[i].key.integer;
  }
}

// Any other table takes the form that a walk would give it once it has been loaded.
static SP_APART void write_table(SpStabiliser *stabiliser, uint32_t table) {
  lua_State *L = stabiliser->L;
  SpBuffer *out = &stabiliser->out;
  uint32_t sequence = gather(stabiliser, table);
  SpSortItem *items = SP_ITEMS(SpSortItem, stabiliser->items);
  uint32_t count = SP_COUNT(SpSortItem, stabiliser->items);
  bool is_shaped = sequence == 0 && is_record(stabiliser, items, count);
  if (is_shaped) {
    for (uint32_t i = 0; i < count; i++) {
      items[i].key = sp_integer_scalar(name_text(stabiliser, sp_node(stabiliser, items[i].position)));
    }
    sp_put_shape(L, out, name_shape(stabiliser, items, count));
  } else if (sequence == count) {
    sp_put_numbered(L, out, SP_TAG_ARRAY, count);
  } else {
    sort_pairs(stabiliser, items + sequence, count - sequence);
    sp_put_numbered(L, out, SP_TAG_MAP, sequence);
    sp_buffer_add_u32(L, out, count - sequence);
  }
  for (uint32_t i = count; i-- > 0;) {
    if (i >= sequence) {
      *make_waiting(stabiliser, 1) = sp_node(stabiliser, items[i].position)->end;
    }
    if (!is_shaped) {
      *make_waiting(stabiliser, 1) = items[i].position;
    }
  }
}

static SP_APART void write_rare(SpStabiliser *stabiliser, uint32_t value) {
  lua_State *L = stabiliser->L;
  SpBuffer *out = &stabiliser->out;
  const SpNode *node = sp_node(stabiliser, value);
  if (sp_is_packed(node->tag)) {
    sp_put_tag(L, out, node->tag);
    sp_buffer_add(L, out, node->scalar.text, node->scalar.length);
  } else if (sp_is_table(node->tag)) {
    write_table(stabiliser, value);
  } else if (node->tag == SP_TAG_SAME) {
    sp_put_numbered(L, out, SP_TAG_SAME, name_shared(stabiliser, node->number));
  } else if (sp_is_scalar(node->tag)) {
    sp_put_numbered(L, out, SP_TAG_POOLED, name_text(stabiliser, node));
  } else {
    sp_put_numbered(L, out, node->tag, name_pooled(stabiliser, node->number));
    if (node->tag == SP_TAG_TYPED && node->has_dropped) {
      sp_put_tag(L, out, SP_TAG_NIL);
    } else if (node->tag == SP_TAG_TYPED) {
      *make_waiting(stabiliser, 1) = value + 1;
    }
  }
}

// Whether data that has lost a link may look different once it is loaded: a type may fill the gap, a table may be left
// with one mention, and a long list with nothing but numbers.
static SP_APART bool may_vary_after_drop(const SpStabiliser *stabiliser) {
  bool may_vary = sp_name(stabiliser->names, stabiliser->record)->sort == SP_NAME_TABLE;
  for (uint32_t i = 0; i < sp_node_count(stabiliser); i++) {
    const SpNode *node = sp_node(stabiliser, i);
    bool is_number = node->tag == SP_TAG_INTEGER || node->tag == SP_TAG_FLOAT;
    const SpNode *outer = is_number ? sp_node(stabiliser, node->outer) : node;
    may_vary |= node->tag == SP_TAG_TYPED || node->tag == SP_TAG_SAME ||
                (is_number && outer->has_dropped && outer->count > SP_MAX_GATHERED);
  }
  return may_vary;
}

void sp_stabilise(SpStabiliser *stabiliser, uint32_t name, uint32_t offset) {
  lua_State *L = stabiliser->L;
  SpBuffer *out = &stabiliser->out;
  stabiliser->record = name;
  stabiliser->first_table = SP_COUNT(SpSharedTable, stabiliser->tables);
  stabiliser->is_stale = false;
  stabiliser->nodes.size = 0;
  stabiliser->has_dropped = false;
  uint32_t first = sp_read_nodes(stabiliser, offset);
  stabiliser->may_vary |= stabiliser->has_dropped && may_vary_after_drop(stabiliser);
  *make_waiting(stabiliser, 1) = first;
  while (stabiliser->waiting.size > 0) {
    stabiliser->waiting.size -= sizeof(uint32_t);
    uint32_t value = SP_ITEMS(uint32_t, stabiliser->waiting)[SP_COUNT(uint32_t, stabiliser->waiting)];
    const SpNode *node = sp_node(stabiliser, value);
    SpTag tag = node->tag;
    if (tag == SP_TAG_FLOAT) {
      sp_put_tagged_float(L, out, node->scalar.number);
    } else if (tag == SP_TAG_INTEGER) {
      sp_put_integer(L, out, node->scalar.integer);
    } else if (tag <= SP_TAG_TRUE) {
      sp_put_tag(L, out, tag);
    } else if (sp_is_scalar(tag) && node->scalar.length < SP_SHORT_STRINGS) {
      sp_put_string(L, out, node->scalar.text, node->scalar.length);
    } else if (tag == SP_TAG_LINK || tag == SP_TAG_REF) {
      sp_put_numbered(L, out, tag, node->number);
    } else if ((tag == SP_TAG_SHAPED || tag == SP_TAG_ARRAY) && !node->has_dropped) {
      write_whole_table(stabiliser, value);
    } else {
      write_rare(stabiliser, value);
    }
  }
}

void sp_stabiliser_open(SpStabiliser *stabiliser) {
  lua_State *L = stabiliser->L;
  const SpDocument *document = &stabiliser->image->document;
  sp_buffer_extend_zeroed(L, &stabiliser->pooled, document->string_count, sizeof(uint32_t));
  sp_buffer_extend_zeroed(L, &stabiliser->shapes, document->shape_count, sizeof(uint32_t));
  sp_buffer_extend_zeroed(L, &stabiliser->key_order, SP_COUNT(uint32_t, document->keys), sizeof(uint32_t));
  sp_buffer_extend_zeroed(L, &stabiliser->shared, SP_COUNT(SpExtent, document->shared), sizeof(SpKnownTable));
}

void sp_stabiliser_free(SpStabiliser *stabiliser) {
  SpBuffer *const buffers[] = {&stabiliser->out,     &stabiliser->tables,    &stabiliser->mentions, &stabiliser->nodes,
                               &stabiliser->waiting, &stabiliser->items,     &stabiliser->scratch,  &stabiliser->pooled,
                               &stabiliser->shapes,  &stabiliser->key_order, &stabiliser->shared};
  for (size_t i = 0; i < sizeof buffers / sizeof(SpBuffer *); i++) {
    sp_buffer_free(buffers[i]);
  }
}
