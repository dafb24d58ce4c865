// A binary world's snapshot, as a document and not as Lua tables. lua/savepoint/image/snapshots.lua makes the tables,
// and docs/snapshots.md has the shape of both.
#ifndef SP_SNAPSHOT_H
#define SP_SNAPSHOT_H

#include "image/image.h"
#include "snapshot/copier.h"
#include "store/stashes.h"

// One image of a save: that of the live objects, or a stash's.
typedef struct {
  const SpImage *image;
  const SpStash *stash; // NULL for the live objects
  SpSource source;
  uint32_t first_object;     // how many objects the parts before it have
  uint32_t first_kind, name; // in the new document's pool
} SpPart;

// What a record may have, beside its ID and its data.
enum { SP_HAS_INCLUDED = 1, SP_HAS_KIND = 2, SP_HAS_PARENT = 4, SP_HAS_STASH = 8, SP_RECORD_SHAPES = 16 };

typedef struct {
  SpCopier copier;
  SpDocument header_document;
  SpSource header;
  SpBuffer parts;   // SpPart: the live objects, then the stashes in the order of their names
  SpBuffer objects; // SpSortItem: the IDs of all, with positions that count through the parts
  SpBuffer gone;    // SpSortItem: the IDs of the fixed objects that the world once had
  SpBuffer keys;    // SpSortItem
  unsigned format;
  uint32_t record_shapes[SP_RECORD_SHAPES]; // a shape's number + 1, once it is needed
} SpSnapshot;

// The image and the stash must outlive the snapshot.
void sp_add_part(SpSnapshot *snapshot, const SpImage *image, const SpStash *stash);
// Its document, once it has its parts, its header's document, `gone` and `format`.
const SpDocument *sp_snapshot_finish(SpSnapshot *snapshot);
void sp_snapshot_free(SpSnapshot *snapshot);

#endif
