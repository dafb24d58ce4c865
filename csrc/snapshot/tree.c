#include "snapshot/tree.h"

// The nodes of a table that are still to be filled in.
typedef struct {
  uint32_t next, end;
} Open;

static Open add_nodes(lua_State *L, SpTree *tree, uint32_t count) {
  uint32_t first = SP_COUNT(SpTreeNode, tree->nodes);
  sp_buffer_extend_zeroed(L, &tree->nodes, count, sizeof(SpTreeNode));
  return (Open){first, first + count};
}

void sp_grow_tree(lua_State *L, SpTree *tree, uint32_t count) {
  SpCursor cursor = sp_cursor(L, tree->document, 0);
  for (Open open = add_nodes(L, tree, count); open.next < open.end || tree->open.size > 0;) {
    if (open.next == open.end) {
      tree->open.size -= sizeof open;
      open = SP_ITEMS(Open, tree->open)[SP_COUNT(Open, tree->open)];
      continue;
    }
    uint32_t number = open.next++;
    SpTreeNode node = {sp_offset(&cursor), SP_COUNT(SpTreeNode, tree->nodes)};
    SpToken token = sp_pass_token(&cursor);
    if (token.tag == SP_TAG_SAME) {
      node = sp_tree_node(tree, sp_map_get(&tree->shared, token.number + 1) - 1);
    } else if (token.tag == SP_TAG_LINK && token.number >= sp_id_count(tree->ids)) {
      node.offset = SP_DROPPED;
    } else if (token.shared) {
      sp_map_set(L, &tree->shared, node.offset + 1, number + 1);
    }
    SP_ITEMS(SpTreeNode, tree->nodes)[number] = node;
    if (sp_inner_count(&token) > 0) {
      *SP_PUSH(L, Open, tree->open) = open;
      open = add_nodes(L, tree, sp_inner_count(&token));
    }
  }
  sp_map_free(&tree->shared);
  sp_buffer_free(&tree->open);
}

void sp_tree_free(SpTree *tree) {
  sp_buffer_free(&tree->nodes);
  sp_map_free(&tree->shared);
  sp_buffer_free(&tree->open);
}

static SpScalar key_of(lua_State *L, const SpTree *tree, SpTreeNode node) {
  SpToken token;
  sp_node_token(L, tree, node, &token);
  sp_make_integer(&token.scalar); // as Lua does to a key
  return sp_is_scalar(token.tag) ? token.scalar : (SpScalar){.type = SP_OTHER};
}

uint32_t sp_list_entries(lua_State *L, const SpTree *tree, SpTreeNode table, SpBuffer *entries) {
  SpToken token;
  sp_node_token(L, tree, table, &token);
  uint32_t listed = 0;
  for (uint32_t i = 0; !sp_is_packed(token.tag) && i < token.count + token.pairs; i++) {
    SpTreeEntry entry = {0};
    if (i < token.count) {
      entry.value = sp_tree_node(tree, table.first + i);
      entry.key = token.keys ? *sp_pooled(tree->document, token.keys[i])
                             : sp_integer_scalar((token.tag == SP_TAG_LIST ? listed : i) + 1);
    } else {
      entry.key_node = sp_tree_node(tree, table.first + 2 * i - token.count);
      entry.value = sp_tree_node(tree, table.first + 2 * i - token.count + 1);
      entry.key = key_of(L, tree, entry.key_node);
    }
    if (entry.key.type != SP_NONE && entry.value.offset != SP_DROPPED) {
      *SP_PUSH(L, SpTreeEntry, *entries) = entry;
      listed++;
    }
  }
  return listed;
}
