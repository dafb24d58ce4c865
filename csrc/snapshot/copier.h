// Copies values out of trees into one new document, as the binary writer would write them with their keys sorted. That
// is what json/writer.h takes.
#ifndef SP_COPIER_H
#define SP_COPIER_H

#include "snapshot/order.h"

// A tree, and what has been copied from it.
typedef struct {
  SpTree tree;
  uint32_t first_string; // where its pool starts in the new one
  SpBuffer plans;        // for each of its shapes
  SpMap copied;          // a shared table's offset + 1 -> that of its copy + 1
  SpDigests digests;
} SpSource;

typedef struct {
  lua_State *L;
  uint32_t max_bytes, max_depth;
  SpBuffer out;        // the values
  SpDocument document; // its strings stay where they are, so the sources' bytes must outlive it
  SpListing listing;
  SpBuffer orders; // uint32_t: for each plan, which value comes first, second and so on
} SpCopier;

// Readies a source whose tree has its document, of `count` outermost values.
void sp_open_source(SpCopier *copier, SpSource *source, uint32_t count);
void sp_source_free(SpSource *source);

// `depth` is how many tables the copy lies in.
void sp_copy_value(SpCopier *copier, SpSource *source, SpTreeNode node, uint32_t depth);
void sp_copy_scalar(SpCopier *copier, SpScalar scalar);
// Returns the string's number in the pool.
uint32_t sp_add_to_pool(SpCopier *copier, SpScalar string);
// Returns the number of a new shape, whose keys are those of the items.
uint32_t sp_add_shape(SpCopier *copier, const SpSortItem *keys, uint32_t count);
// The document of all that is in `out`.
const SpDocument *sp_copier_finish(SpCopier *copier);
void sp_copier_free(SpCopier *copier);

#endif
