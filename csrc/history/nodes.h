// A record as a flat list of its values, so that they can be written in another order than the walk's.
#ifndef SP_NODES_H
#define SP_NODES_H

#include "history/stable.h"

#define SP_NO_NODE UINT32_MAX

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
} SpNode;

// What is known of one of the document's shared tables.
typedef struct {
  uint64_t digest;
  uint32_t name; // plus one
} SpKnownTable;

SP_INLINE SpNode *sp_node(const SpStabiliser *stabiliser, uint32_t node) {
  return &SP_ITEMS(SpNode, stabiliser->nodes)[node];
}

SP_INLINE uint32_t sp_node_count(const SpStabiliser *stabiliser) {
  return SP_COUNT(SpNode, stabiliser->nodes);
}

SP_INLINE const SpShape *sp_shape_of(const SpStabiliser *stabiliser, const SpNode *node) {
  return &SP_ITEMS(const SpShape, stabiliser->image->document.shapes)[node->number];
}

static inline uint32_t sp_key_of(const SpStabiliser *stabiliser, const SpNode *node, uint32_t position) {
  return SP_ITEMS(const uint32_t,
                  stabiliser->image->document.keys)[sp_shape_of(stabiliser, node)->first_key + position];
}

static inline uint32_t sp_offset_of_shared(const SpStabiliser *stabiliser, uint32_t place) {
  return SP_ITEMS(const SpExtent, stabiliser->image->document.shared)[place].start;
}

// Adds the nodes of the value at `offset`, but not those in the shared tables that it mentions. It returns the first.
uint32_t sp_read_nodes(SpStabiliser *stabiliser, uint32_t offset);
// A number to sort a key by, which depends on what it is and not on the walk.
uint64_t sp_digest_node(SpStabiliser *stabiliser, uint32_t first);

#endif
