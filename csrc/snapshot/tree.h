// A document's values as a tree. Bytes can only be read from first to last, but sorting visits them in any order.
#ifndef SP_TREE_H
#define SP_TREE_H

#include "base/map.h"
#include "image/ids.h"
#include "value/document.h"

// A value. Every mention of a shared table is the same node.
typedef struct {
  uint32_t offset; // of its tag, or SP_DROPPED for a link that reads as nil
  uint32_t first;  // the number of the first node that lies directly in it; the others follow
} SpTreeNode;

#define SP_DROPPED UINT32_MAX

typedef struct {
  SpTreeNode key_node, value;
  SpScalar key; // SP_OTHER if it is no scalar, and only then is there a node for it
} SpTreeEntry;

typedef struct {
  const SpDocument *document; // known to be well formed
  const SpIds *ids;           // what its links stand for, if it has any
  SpBuffer nodes;             // the outermost values come first
  SpMap shared;               // offset + 1 -> the node's number + 1
  SpBuffer open;
} SpTree;

// Makes the nodes of a document that has `count` outermost values.
void sp_grow_tree(lua_State *L, SpTree *tree, uint32_t count);
void sp_tree_free(SpTree *tree);

SP_INLINE SpTreeNode sp_tree_node(const SpTree *tree, uint32_t number) {
  return SP_ITEMS(const SpTreeNode, tree->nodes)[number];
}

// Reads a node's token, and returns a cursor past it. A link comes back as a ref, and a dropped one as nil.
SP_INLINE SpCursor sp_node_token(lua_State *L, const SpTree *tree, SpTreeNode node, SpToken *token) {
  SpCursor cursor = sp_cursor(L, tree->document, node.offset == SP_DROPPED ? 0 : node.offset);
  *token = (SpToken){.tag = SP_TAG_NIL};
  if (node.offset != SP_DROPPED) {
    sp_take_token(&cursor, token);
  }
  if (token->tag == SP_TAG_LINK) {
    *token = (SpToken){.tag = SP_TAG_REF, .scalar = sp_id_at(tree->ids, token->number)};
  }
  return cursor;
}

// Adds an SpTreeEntry to `entries` for each that a table has once it is loaded, and returns how many. A packed table
// has no nodes in it, so it gives none.
uint32_t sp_list_entries(lua_State *L, const SpTree *tree, SpTreeNode table, SpBuffer *entries);

#endif
