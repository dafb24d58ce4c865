// A record is first read into a flat list of nodes, so that its values can then be written in another order.
#include "history/stable.h"
#include "base/hash.h"
#include "base/sort.h"
#include "value/dictionary.h"

#define NO_NODE UINT32_MAX

// One value. Those inside it follow it.
typedef struct {
  SpScalar scalar; // of a packed table, its bytes
  uint64_t digest; // 0 until it is needed
  SpTag tag;
  uint32_t number; // as in a token; of a shared table, its place in the document's list of them
  uint32_t count, pairs;
  uint32_t end;   // the node after those inside it; until that is known, how many values are still to come
  uint32_t outer; // the node that it is in
  bool is_dropped, has_dropped, closes_gaps;
} Node;

// What is known of one of the document's shared tables.
typedef struct {
  uint64_t digest;
  uint32_t name; // plus one
} Shared;

SP_INLINE Node *node_at(const SpStabiliser *stabiliser, uint32_t node) {
  return &SP_ITEMS(Node, stabiliser->nodes)[node];
}

SP_INLINE uint32_t node_count(const SpStabiliser *stabiliser) {
  return SP_COUNT(Node, stabiliser->nodes);
}

SP_INLINE const SpShape *shape_of(const SpStabiliser *stabiliser, const Node *node) {
  return &SP_ITEMS(const SpShape, stabiliser->image->document.shapes)[node->number];
}

static uint32_t key_of(const SpStabiliser *stabiliser, const Node *node, uint32_t position) {
  return SP_ITEMS(const uint32_t, stabiliser->image->document.keys)[shape_of(stabiliser, node)->first_key + position];
}

static uint32_t offset_of_shared(const SpStabiliser *stabiliser, uint32_t place) {
  return SP_ITEMS(const SpExtent, stabiliser->image->document.shared)[place].start;
}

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

static uint32_t name_text(const SpStabiliser *stabiliser, const Node *node) {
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
  Shared *shared = &SP_ITEMS(Shared, stabiliser->shared)[place];
  if (shared->name == 0) {
    sp_buffer_add_varint(L, &stabiliser->scratch,
                         SP_COUNT(SpSharedTable, stabiliser->tables) - stabiliser->first_table);
    shared->name = name_scratch(stabiliser, SP_NAME_TABLE, stabiliser->record, SP_NO_NAME) + 1;
    SpSharedTable table = {shared->name - 1, offset_of_shared(stabiliser, place)};
    *SP_PUSH(L, SpSharedTable, stabiliser->tables) = table;
  }
  *SP_PUSH(L, uint32_t, stabiliser->mentions) = stabiliser->record;
  *SP_PUSH(L, uint32_t, stabiliser->mentions) = shared->name - 1;
  return shared->name - 1;
}

// Reading.

static const SpEdit *first_edit_from(const SpEdits *edits, uint32_t offset) {
  const SpEdit *low = sp_first_edit(edits);
  for (const SpEdit *high = edits ? low + SP_COUNT(SpEdit, edits->list) - 1 : low; low < high;) {
    const SpEdit *middle = low + (high - low) / 2;
    if (middle->offset < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// From here on, its number is a name. A value that cannot be saved is like a link to an object that has none.
static void read_link(SpStabiliser *stabiliser, Node *node) {
  SpTarget target = node->tag == SP_TAG_LINK ? stabiliser->targets[node->number] : (SpTarget){.name = SP_NO_NAME};
  stabiliser->is_stale |= target.is_stale || (target.name == SP_NO_NAME && !node->is_dropped);
  node->is_dropped |= target.name == SP_NO_NAME;
  node->tag = target.is_ref ? SP_TAG_REF : SP_TAG_LINK;
  node->number = target.name;
}

// Returns how many values follow in it.
SP_INLINE uint32_t read_node(SpStabiliser *stabiliser, SpCursor *cursor, Node *node, bool is_outermost) {
  const uint8_t *start = cursor->at;
  SpToken token = {0};
  sp_take_token(cursor, &token);
  node->tag = token.tag;
  node->number = token.number;
  if (sp_is_scalar(token.tag)) {
    node->scalar = token.scalar;
    return 0;
  }
  if (token.tag == SP_TAG_SAME || (token.shared && !is_outermost)) {
    const SpExtent *extent =
        sp_find_shared(cursor, token.shared ? (uint32_t)(start - cursor->document->start) : token.number);
    node->tag = SP_TAG_SAME;
    node->number = (uint32_t)(extent - SP_ITEMS(const SpExtent, cursor->document->shared));
    cursor->at = token.shared ? cursor->document->start + extent->end : cursor->at;
    return 0;
  }
  if (sp_is_packed(token.tag)) {
    for (uint32_t left = token.count; left > 0; left--) {
      sp_take_packed(cursor, token.tag);
    }
    node->scalar = sp_string_scalar((const char *)start + 1, (size_t)(cursor->at - start) - 1);
    return 0;
  }
  if (token.tag == SP_TAG_LINK || token.tag == SP_TAG_HELD) {
    read_link(stabiliser, node);
  }
  node->count = token.count;
  node->pairs = token.pairs;
  return sp_inner_count(&token);
}

// Adds the nodes of the value at `offset`, but not those in the shared tables that it mentions. It returns the first.
static uint32_t read_nodes(SpStabiliser *stabiliser, uint32_t offset) {
  SpCursor cursor = sp_cursor(stabiliser->L, &stabiliser->image->document, offset);
  const SpEdit *edit = first_edit_from(stabiliser->edits, offset);
  uint32_t first = node_count(stabiliser);
  uint32_t next = first;
  uint32_t open = NO_NODE;
  do {
    Node *node = SP_PUSH(stabiliser->L, Node, stabiliser->nodes);
    *node = (Node){.outer = open};
    if (edit->offset <= sp_offset(&cursor)) {
      unsigned actions = sp_edit_actions(&edit, sp_offset(&cursor));
      node->closes_gaps = actions & SP_EDIT_CLOSE_GAPS;
      node->is_dropped = actions & SP_EDIT_DROP;
    }
    node->end = read_node(stabiliser, &cursor, node, open == NO_NODE);
    if (node->is_dropped && open != NO_NODE) {
      node_at(stabiliser, open)->has_dropped = stabiliser->has_dropped = true;
    }
    if (node->end > 0) {
      open = next++;
      continue;
    }
    node->end = ++next;
    for (; open != NO_NODE && --node_at(stabiliser, open)->end == 0; open = node_at(stabiliser, open)->outer) {
      node_at(stabiliser, open)->end = next;
    }
  } while (open != NO_NODE);
  return first;
}

// Digests, which put keys in order.

static uint64_t digest_table(const SpStabiliser *stabiliser, uint32_t table) {
  const Node *node = node_at(stabiliser, table);
  uint32_t keyless = node->tag == SP_TAG_TYPED ? 1 : node->count;
  uint64_t sum = node->tag == SP_TAG_TYPED ? sp_hash_scalar(sp_pooled(&stabiliser->image->document, node->number)) : 0;
  for (uint32_t inner = table + 1, i = 0; inner < node->end; inner = node_at(stabiliser, inner)->end, i++) {
    uint64_t key = i;
    if (i >= keyless) {
      key = node_at(stabiliser, inner)->digest;
      inner = node_at(stabiliser, inner)->end;
    } else if (node->tag == SP_TAG_SHAPED) {
      key = sp_hash_scalar(sp_pooled(&stabiliser->image->document, key_of(stabiliser, node, i)));
    }
    sum += sp_mix(key * SP_GOLDEN_RATIO + node_at(stabiliser, inner)->digest);
  }
  return sum;
}

// It does not look into the shared tables that the value mentions.
static uint64_t digest_value(const SpStabiliser *stabiliser, uint32_t first) {
  for (uint32_t at = node_at(stabiliser, first)->end; at-- > first && node_at(stabiliser, first)->digest == 0;) {
    Node *node = node_at(stabiliser, at);
    if (sp_is_scalar(node->tag) || sp_is_packed(node->tag)) {
      node->digest = sp_hash_scalar(&node->scalar);
    } else if (node->tag == SP_TAG_LINK || node->tag == SP_TAG_REF) {
      node->digest = sp_mix(node->number + SP_GOLDEN_RATIO);
    } else if (node->tag == SP_TAG_CONSTANT || node->tag == SP_TAG_RESOURCE) {
      node->digest = sp_hash_scalar(sp_pooled(&stabiliser->image->document, node->number)) + node->tag;
    } else {
      node->digest = node->tag == SP_TAG_SAME ? 0 : digest_table(stabiliser, at);
    }
    node->digest |= 1;
  }
  return node_at(stabiliser, first)->digest;
}

// A key or value that is a shared table goes by its name, or, if it has none yet, by what it holds.
static uint64_t digest_entry(SpStabiliser *stabiliser, uint32_t first) {
  uint32_t inner = first + (node_at(stabiliser, first)->tag == SP_TAG_TYPED);
  if (node_at(stabiliser, inner)->tag != SP_TAG_SAME) {
    return digest_value(stabiliser, first);
  }
  uint32_t place = node_at(stabiliser, inner)->number;
  Shared *shared = &SP_ITEMS(Shared, stabiliser->shared)[place];
  if (shared->name == 0 && shared->digest == 0) {
    size_t size = stabiliser->nodes.size;
    shared->digest = digest_value(stabiliser, read_nodes(stabiliser, offset_of_shared(stabiliser, place)));
    stabiliser->nodes.size = size;
  }
  return shared->name > 0 ? sp_mix(shared->name) : ~shared->digest;
}

// Writing. The values of a table wait on a stack, the first on top.

static SpSortItem *make_items(SpStabiliser *stabiliser, uint32_t count) {
  stabiliser->items.size = 0;
  return sp_buffer_extend(stabiliser->L, &stabiliser->items, count * sizeof(SpSortItem));
}

SP_INLINE uint32_t *make_waiting(SpStabiliser *stabiliser, uint32_t count) {
  return sp_buffer_extend(stabiliser->L, &stabiliser->waiting, count * sizeof(uint32_t));
}

static SP_APART void plan_shape(SpStabiliser *stabiliser, const Node *node) {
  SpSortItem *items = make_items(stabiliser, node->count);
  for (uint32_t i = 0; i < node->count; i++) {
    SpScalar name = sp_integer_scalar(name_pooled(stabiliser, key_of(stabiliser, node, i)));
    items[i] = (SpSortItem){.key = name, .position = i};
  }
  SP_ITEMS(uint32_t, stabiliser->shapes)[node->number] = name_shape(stabiliser, items, node->count) + 1;
  uint32_t *places = SP_ITEMS(uint32_t, stabiliser->key_order) + shape_of(stabiliser, node)->first_key;
  for (uint32_t i = 0; i < node->count; i++) {
    places[items[i].position] = node->count - 1 - i;
  }
}

// A record or a sequence from which nothing is dropped.
SP_INLINE void write_whole_table(SpStabiliser *stabiliser, uint32_t table) {
  const Node *node = node_at(stabiliser, table);
  const uint32_t *places = NULL;
  if (node->tag == SP_TAG_SHAPED) {
    const uint32_t *known = &SP_ITEMS(uint32_t, stabiliser->shapes)[node->number];
    if (*known == 0) {
      plan_shape(stabiliser, node);
    }
    sp_put_shape(stabiliser->L, &stabiliser->out, *known - 1);
    places = SP_ITEMS(uint32_t, stabiliser->key_order) + shape_of(stabiliser, node)->first_key;
  } else {
    sp_put_numbered(stabiliser->L, &stabiliser->out, SP_TAG_ARRAY, node->count);
  }
  uint32_t count = node->count;
  uint32_t *waiting = make_waiting(stabiliser, count);
  for (uint32_t i = 0, inner = table + 1; i < count; i++, inner = node_at(stabiliser, inner)->end) {
    waiting[places ? places[i] : count - 1 - i] = inner;
  }
}

// Makes a node for the key that a value has by its position. Like any key's, it ends where its value starts.
static uint32_t add_key(SpStabiliser *stabiliser, uint32_t table, uint32_t position, uint32_t value) {
  Node key = {.tag = SP_TAG_INTEGER, .scalar = sp_integer_scalar(position + 1), .end = value};
  if (node_at(stabiliser, table)->tag == SP_TAG_SHAPED) {
    key.tag = SP_TAG_POOLED;
    key.number = key_of(stabiliser, node_at(stabiliser, table), position);
    key.scalar = *sp_pooled(&stabiliser->image->document, key.number);
  }
  key.digest = sp_hash_scalar(&key.scalar) | 1;
  *SP_PUSH(stabiliser->L, Node, stabiliser->nodes) = key;
  return node_count(stabiliser) - 1;
}

// Sorts out the values that are not dropped: those from key 1 on become the first items, and the keys of the others
// the rest. It returns how many the first are.
static uint32_t gather(SpStabiliser *stabiliser, uint32_t table) {
  const Node node = *node_at(stabiliser, table);
  SpSortItem *items = make_items(stabiliser, node.count + node.pairs);
  bool closes_gaps = node.tag == SP_TAG_LIST || (node.tag == SP_TAG_ARRAY && node.closes_gaps);
  uint32_t count = 0;
  uint32_t sequence = 0;
  for (uint32_t i = 0, value = table + 1; value < node.end; i++, value = node_at(stabiliser, value)->end) {
    uint32_t key = i < node.count ? NO_NODE : value;
    value = i < node.count ? value : node_at(stabiliser, key)->end;
    if (node_at(stabiliser, value)->is_dropped) {
      continue;
    }
    if (key != NO_NODE) {
      items[count].position = key;
      count += !node_at(stabiliser, key)->is_dropped;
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
    SpTag tag = node_at(stabiliser, keys[i].position)->tag;
    all_strings = tag == SP_TAG_STRING || tag == SP_TAG_POOLED;
  }
  return all_strings;
}

static void sort_pairs(SpStabiliser *stabiliser, SpSortItem *keys, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    uint32_t key = keys[i].position;
    SpTag tag = node_at(stabiliser, key)->tag;
    uint64_t digest = digest_entry(stabiliser, key);
    if (tag >= SP_TAG_TYPED || tag == SP_TAG_SAME) { // two such keys may hold the same
      digest += sp_mix(digest_entry(stabiliser, node_at(stabiliser, key)->end));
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
      items[i].key = sp_integer_scalar(name_text(stabiliser, node_at(stabiliser, items[i].position)));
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
      *make_waiting(stabiliser, 1) = node_at(stabiliser, items[i].position)->end;
    }
    if (!is_shaped) {
      *make_waiting(stabiliser, 1) = items[i].position;
    }
  }
}

static SP_APART void write_rare(SpStabiliser *stabiliser, uint32_t value) {
  lua_State *L = stabiliser->L;
  SpBuffer *out = &stabiliser->out;
  const Node *node = node_at(stabiliser, value);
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
  for (uint32_t i = 0; i < node_count(stabiliser); i++) {
    const Node *node = node_at(stabiliser, i);
    bool is_number = node->tag == SP_TAG_INTEGER || node->tag == SP_TAG_FLOAT;
    const Node *outer = is_number ? node_at(stabiliser, node->outer) : node;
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
  uint32_t first = read_nodes(stabiliser, offset);
  stabiliser->may_vary |= stabiliser->has_dropped && may_vary_after_drop(stabiliser);
  *make_waiting(stabiliser, 1) = first;
  while (stabiliser->waiting.size > 0) {
    stabiliser->waiting.size -= sizeof(uint32_t);
    uint32_t value = SP_ITEMS(uint32_t, stabiliser->waiting)[SP_COUNT(uint32_t, stabiliser->waiting)];
    const Node *node = node_at(stabiliser, value);
    SpTag tag = node->tag;
    if (tag == SP_TAG_FLOAT) {
      uint8_t *at = sp_buffer_extend(L, out, 9);
      *at = SP_TAG_FLOAT;
      sp_put_float(at + 1, node->scalar.number);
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
  sp_buffer_extend_zeroed(L, &stabiliser->shared, SP_COUNT(SpExtent, document->shared), sizeof(Shared));
}

void sp_stabiliser_free(SpStabiliser *stabiliser) {
  SpBuffer *const buffers[] = {&stabiliser->out,     &stabiliser->tables,    &stabiliser->mentions, &stabiliser->nodes,
                               &stabiliser->waiting, &stabiliser->items,     &stabiliser->scratch,  &stabiliser->pooled,
                               &stabiliser->shapes,  &stabiliser->key_order, &stabiliser->shared};
  for (size_t i = 0; i < sizeof buffers / sizeof(SpBuffer *); i++) {
    sp_buffer_free(buffers[i]);
  }
}
