// NOLINTBEGIN(misc-no-recursion): it goes no deeper than JSON can
#include "snapshot/copier.h"
#include "value/writer.h"
#include <cJSON.h>

// How to copy the tables of one shape, so that its keys are sorted once.
typedef struct {
  uint32_t shape;
  uint32_t first, count; // in `orders`; none until the shape is met
} Plan;

uint32_t sp_add_to_pool(SpCopier *copier, SpScalar string) {
  *SP_PUSH(copier->L, SpScalar, copier->document.strings) = string;
  return copier->document.string_count++;
}

uint32_t sp_add_shape(SpCopier *copier, const SpSortItem *keys, uint32_t count) {
  SpDocument *document = &copier->document;
  *SP_PUSH(copier->L, SpShape, document->shapes) = (SpShape){SP_COUNT(uint32_t, document->keys), count};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t key = sp_add_to_pool(copier, keys[i].key);
    *SP_PUSH(copier->L, uint32_t, document->keys) = key;
  }
  return document->shape_count++;
}

void sp_open_source(SpCopier *copier, SpSource *source, uint32_t count) {
  const SpDocument *document = source->tree.document;
  sp_grow_tree(copier->L, &source->tree, count);
  sp_buffer_extend_zeroed(copier->L, &source->plans, document->shape_count, sizeof(Plan));
  source->first_string = copier->document.string_count;
  for (uint32_t i = 0; i < document->string_count; i++) {
    sp_add_to_pool(copier, *sp_pooled(document, i));
  }
}

void sp_source_free(SpSource *source) {
  sp_tree_free(&source->tree);
  sp_buffer_free(&source->plans);
  sp_map_free(&source->copied);
  sp_map_free(&source->digests.numbers);
  sp_buffer_free(&source->digests.sums);
}

void sp_copy_scalar(SpCopier *copier, SpScalar scalar) {
  lua_State *L = copier->L;
  if (scalar.type == SP_FLOAT) {
    sp_put_tagged_float(L, &copier->out, scalar.number);
  } else if (scalar.type == SP_INTEGER || scalar.type == SP_STRING) {
    sp_put_id(L, &copier->out, &scalar);
  } else {
    sp_put_tag(L, &copier->out, scalar.type == SP_NONE ? SP_TAG_NIL : scalar.integer ? SP_TAG_TRUE : SP_TAG_FALSE);
  }
}

static SpSortItem *item_at(const SpCopier *copier, uint32_t number) {
  return &SP_ITEMS(SpSortItem, copier->listing.items)[number];
}

static SpTreeEntry entry_of(const SpCopier *copier, uint32_t item) {
  return SP_ITEMS(SpTreeEntry, copier->listing.entries)[item_at(copier, item)->position];
}

// Starts a table in the form that its keys allow, and returns whether they must be written among its values.
static SP_APART bool begin_listed(SpCopier *copier, uint32_t first, uint32_t count) {
  bool is_sequence = true;
  bool all_strings = true;
  for (uint32_t i = 0; i < count; i++) {
    SpScalar key = entry_of(copier, first + i).key;
    is_sequence &= key.type == SP_INTEGER && key.integer == i + 1;
    all_strings &= key.type == SP_STRING;
  }
  if (is_sequence) {
    sp_put_numbered(copier->L, &copier->out, SP_TAG_ARRAY, count);
  } else if (all_strings) {
    sp_put_shape(copier->L, &copier->out, sp_add_shape(copier, item_at(copier, first), count));
  } else {
    sp_put_numbered(copier->L, &copier->out, SP_TAG_MAP, 0);
    sp_buffer_add_u32(copier->L, &copier->out, count);
  }
  return !is_sequence && !all_strings;
}

static SP_APART void copy_listed(SpCopier *copier, SpSource *source, SpTreeNode table, uint32_t depth) {
  SpListing *listing = &copier->listing;
  size_t entries_size = listing->entries.size;
  uint32_t first = SP_COUNT(SpSortItem, listing->items);
  uint32_t count = sp_order_entries(copier->L, &source->tree, table, listing, &source->digests);
  bool has_keys = begin_listed(copier, first, count);
  for (uint32_t item = first; item < first + count; item++) {
    SpTreeEntry entry = entry_of(copier, item);
    if (has_keys && entry.key.type == SP_OTHER) {
      sp_copy_value(copier, source, entry.key_node, depth + 1);
    } else if (has_keys) {
      sp_copy_scalar(copier, entry.key);
    }
    sp_copy_value(copier, source, entry.value, depth + 1);
  }
  listing->entries.size = entries_size;
  listing->items.size = first * sizeof(SpSortItem);
}

// The table has all of its shape's keys.
static SP_APART Plan make_plan(SpCopier *copier, SpSource *source, SpTreeNode table) {
  SpListing *listing = &copier->listing;
  uint32_t first_entry = SP_COUNT(SpTreeEntry, listing->entries);
  uint32_t first = SP_COUNT(SpSortItem, listing->items);
  uint32_t count = sp_order_entries(copier->L, &source->tree, table, listing, &source->digests);
  Plan plan = {sp_add_shape(copier, item_at(copier, first), count), SP_COUNT(uint32_t, copier->orders), count};
  for (uint32_t i = 0; i < count; i++) {
    *SP_PUSH(copier->L, uint32_t, copier->orders) = item_at(copier, first + i)->position - first_entry;
  }
  listing->entries.size = first_entry * sizeof(SpTreeEntry);
  listing->items.size = first * sizeof(SpSortItem);
  return plan;
}

static bool has_gaps(const SpTree *tree, SpTreeNode table, uint32_t count) {
  while (count > 0 && sp_tree_node(tree, table.first + count - 1).offset != SP_DROPPED) {
    count--;
  }
  return count > 0;
}

static void copy_table(SpCopier *copier, SpSource *source, SpTreeNode table, const SpToken *token, uint32_t depth) {
  const SpTree *tree = &source->tree;
  if (token->tag == SP_TAG_MAP || has_gaps(tree, table, token->count)) {
    copy_listed(copier, source, table, depth);
  } else if (token->keys) {
    Plan *plan = &SP_ITEMS(Plan, source->plans)[token->number];
    if (plan->count == 0) {
      *plan = make_plan(copier, source, table);
    }
    sp_put_shape(copier->L, &copier->out, plan->shape);
    for (uint32_t i = plan->first; i < plan->first + plan->count; i++) {
      sp_copy_value(copier, source, sp_tree_node(tree, table.first + SP_ITEMS(uint32_t, copier->orders)[i]), depth + 1);
    }
  } else {
    sp_put_numbered(copier->L, &copier->out, SP_TAG_ARRAY, token->count);
    for (uint32_t i = 0; i < token->count; i++) {
      sp_copy_value(copier, source, sp_tree_node(tree, table.first + i), depth + 1);
    }
  }
}

static SP_APART void copy_packed(SpCopier *copier, const SpSource *source, SpTreeNode table) {
  SpCursor cursor = sp_cursor(copier->L, source->tree.document, table.offset);
  const uint8_t *after_tag = cursor.at + 1;
  sp_put_tag(copier->L, &copier->out, sp_pass_token(&cursor).tag);
  sp_buffer_add(copier->L, &copier->out, after_tag, (size_t)(cursor.at - after_tag));
}

// Mentions a shared table again and returns true, unless this is the first time. A copy is marked as shared only now,
// since its other mentions may all have been in entries that were dropped.
static bool mention_again(SpCopier *copier, SpSource *source, SpTreeNode table) {
  uint32_t earlier = sp_map_get(&source->copied, table.offset + 1);
  if (earlier > 0) {
    copier->out.data[earlier - 1] |= SP_SHARED_BIT;
    sp_put_numbered(copier->L, &copier->out, SP_TAG_SAME, earlier - 1);
  } else {
    sp_map_set(copier->L, &source->copied, table.offset + 1, (uint32_t)copier->out.size + 1);
  }
  return earlier > 0;
}

// Copies a value that needs no level of its own and returns true; or else only reads its token.
static SP_APART bool copy_leaf(SpCopier *copier, SpSource *source, SpTreeNode node, SpToken *token) {
  sp_node_token(copier->L, &source->tree, node, token);
  if (token->tag == SP_TAG_POOLED || token->tag == SP_TAG_CONSTANT || token->tag == SP_TAG_RESOURCE) {
    sp_put_numbered(copier->L, &copier->out, token->tag, source->first_string + token->number);
  } else if (token->tag == SP_TAG_REF) {
    sp_put_tag(copier->L, &copier->out, SP_TAG_REF);
    sp_put_id(copier->L, &copier->out, &token->scalar);
  } else if (sp_is_scalar(token->tag)) {
    sp_copy_scalar(copier, token->scalar);
  } else {
    return token->shared && mention_again(copier, source, node);
  }
  return true;
}

void sp_copy_value(SpCopier *copier, SpSource *source, SpTreeNode node, uint32_t depth) {
  SpToken token;
  if (copier->out.size > copier->max_bytes) {
    sp_fail_size(copier->L, copier->max_bytes);
  }
  // The JSON writer refuses the table that this lies in, and it can say where that is.
  node.offset = depth > CJSON_NESTING_LIMIT ? SP_DROPPED : node.offset;
  if (copy_leaf(copier, source, node, &token)) {
    return;
  }
  if (depth >= copier->max_depth) { // in another order, shared tables may nest deeper than they did
    sp_fail_depth(copier->L, "", copier->max_depth);
  }
  if (token.tag == SP_TAG_TYPED) {
    sp_put_numbered(copier->L, &copier->out, SP_TAG_TYPED, source->first_string + token.number);
    sp_copy_value(copier, source, sp_tree_node(&source->tree, node.first), depth + 1);
  } else if (sp_is_packed(token.tag)) {
    copy_packed(copier, source, node);
  } else {
    copy_table(copier, source, node, &token, depth);
  }
}

const SpDocument *sp_copier_finish(SpCopier *copier) {
  copier->document.start = copier->out.data;
  copier->document.values_end = copier->out.data + copier->out.size;
  return &copier->document;
}

void sp_copier_free(SpCopier *copier) {
  sp_buffer_free(&copier->out);
  sp_document_free(&copier->document);
  sp_buffer_free(&copier->listing.entries);
  sp_buffer_free(&copier->listing.items);
  sp_buffer_free(&copier->orders);
}
// NOLINTEND(misc-no-recursion)
