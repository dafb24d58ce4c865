#include "history/nodes.h"
#include "base/hash.h"
#include "base/map.h"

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
static void read_link(SpStabiliser *stabiliser, SpNode *node) {
  SpTarget target = node->tag == SP_TAG_LINK ? stabiliser->targets[node->number] : (SpTarget){.name = SP_NO_NAME};
  stabiliser->is_stale |= target.is_stale || (target.name == SP_NO_NAME && !node->is_dropped);
  node->is_dropped |= target.name == SP_NO_NAME;
  node->tag = target.is_ref ? SP_TAG_REF : SP_TAG_LINK;
  node->number = target.name;
}

// Returns how many values follow in it.
SP_INLINE uint32_t read_node(SpStabiliser *stabiliser, SpCursor *cursor, SpNode *node, bool is_outermost) {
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

uint32_t sp_read_nodes(SpStabiliser *stabiliser, uint32_t offset) {
  SpCursor cursor = sp_cursor(stabiliser->L, &stabiliser->image->document, offset);
  const SpEdit *edit = first_edit_from(stabiliser->edits, offset);
  uint32_t first = sp_node_count(stabiliser);
  uint32_t next = first;
  uint32_t open = SP_NO_NODE;
  do {
    SpNode *node = SP_PUSH(stabiliser->L, SpNode, stabiliser->nodes);
    *node = (SpNode){.outer = open};
    if (edit->offset <= sp_offset(&cursor)) {
      unsigned actions = sp_edit_actions(&edit, sp_offset(&cursor));
      node->closes_gaps = actions & SP_EDIT_CLOSE_GAPS;
      node->is_dropped = actions & SP_EDIT_DROP;
    }
    node->end = read_node(stabiliser, &cursor, node, open == SP_NO_NODE);
    if (node->is_dropped && open != SP_NO_NODE) {
      sp_node(stabiliser, open)->has_dropped = stabiliser->has_dropped = true;
    }
    if (node->end > 0) {
      open = next++;
      continue;
    }
    node->end = ++next;
    for (; open != SP_NO_NODE && --sp_node(stabiliser, open)->end == 0; open = sp_node(stabiliser, open)->outer) {
      sp_node(stabiliser, open)->end = next;
    }
  } while (open != SP_NO_NODE);
  return first;
}

static uint64_t digest_table(const SpStabiliser *stabiliser, uint32_t table) {
  const SpNode *node = sp_node(stabiliser, table);
  uint32_t keyless = node->tag == SP_TAG_TYPED ? 1 : node->count;
  uint64_t sum = node->tag == SP_TAG_TYPED ? sp_hash_scalar(sp_pooled(&stabiliser->image->document, node->number)) : 0;
  for (uint32_t inner = table + 1, i = 0; inner < node->end; inner = sp_node(stabiliser, inner)->end, i++) {
    uint64_t key = i;
    if (i >= keyless) {
      key = sp_node(stabiliser, inner)->digest;
      inner = sp_node(stabiliser, inner)->end;
    } else if (node->tag == SP_TAG_SHAPED) {
      key = sp_hash_scalar(sp_pooled(&stabiliser->image->document, sp_key_of(stabiliser, node, i)));
    }
    sum += sp_mix(key * SP_GOLDEN_RATIO + sp_node(stabiliser, inner)->digest);
  }
  return sum;
}

// It does not look into the shared tables that the value mentions.
static uint64_t digest_value(const SpStabiliser *stabiliser, uint32_t first) {
  for (uint32_t at = sp_node(stabiliser, first)->end; at-- > first && sp_node(stabiliser, first)->digest == 0;) {
    SpNode *node = sp_node(stabiliser, at);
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
  return sp_node(stabiliser, first)->digest;
}

// A key or value that is a shared table goes by its name, or, if it has none yet, by what it holds.
uint64_t sp_digest_node(SpStabiliser *stabiliser, uint32_t first) {
  uint32_t inner = first + (sp_node(stabiliser, first)->tag == SP_TAG_TYPED);
  if (sp_node(stabiliser, inner)->tag != SP_TAG_SAME) {
    return digest_value(stabiliser, first);
  }
  uint32_t place = sp_node(stabiliser, inner)->number;
  SpKnownTable *shared = &SP_ITEMS(SpKnownTable, stabiliser->shared)[place];
  if (shared->name == 0 && shared->digest == 0) {
    size_t size = stabiliser->nodes.size;
    shared->digest = digest_value(stabiliser, sp_read_nodes(stabiliser, sp_offset_of_shared(stabiliser, place)));
    stabiliser->nodes.size = size;
  }
  return shared->name > 0 ? sp_mix(shared->name) : ~shared->digest;
}
