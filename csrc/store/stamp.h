// The note in a slot's save that gives its place among the others. It lies where every reader of format 1 overlooks
// it: as an unused string of a binary header, or as a JSON key whose value is null. Nothing here needs a Lua state.
#ifndef SP_STAMP_H
#define SP_STAMP_H

#include "store/frame.h"

typedef struct {
  int64_t order;   // a later save has a higher one; 0 if there is no stamp
  int64_t version; // the game's
  bool vouches;    // the save is as it was written, in a format that this savepoint reads
  uint64_t hash;   // of JSON that it vouches for; else 0
} SpStamp;

// Points the draft at a stamped copy, in the empty `bytes`, of its header or its JSON. A draft that would then be
// larger than `max_bytes` stays as it is. False means that memory ran out.
bool sp_stamp_draft(SpDraft *draft, const SpStamp *stamp, uint32_t max_bytes, SpBuffer *bytes);
// The stamp in the start of a file. It never vouches for a binary body. To vouch for JSON it needs all of it: in
// `bytes`, or else in the file at `path`, which may be NULL.
SpStamp sp_read_stamp(const uint8_t *bytes, size_t size, const char *path);

#endif
