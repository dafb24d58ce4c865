// The stable form of a record: the same bytes for the same save data, whichever walk met it, and in whatever order.
// It is a value as in a document, but for this:
// - A number that follows a tag is a name (names.h), as a varint. So is that of a link, and a ref has one too.
// - A string is pooled if it is long, and only then.
// - A shared table is a record of its own, and each mention of it, even the first, is SP_TAG_SAME.
// - Keys are in an order that depends on them alone, and what the save drops is not there.
#ifndef SP_STABLE_H
#define SP_STABLE_H

#include "history/names.h"
#include "image/image.h"
#include "value/edits.h"

// What a link to an entry becomes.
typedef struct {
  uint32_t name;
  bool is_ref;
  bool is_stale; // a record that has this link must get its data again, even if the save drops the link
} SpTarget;

// A shared table that has been named, and so needs a record.
typedef struct {
  uint32_t name, offset;
} SpSharedTable;

typedef struct {
  lua_State *L;
  SpNames *names;
  const SpImage *image;
  const SpEdits *edits;
  const SpTarget *targets; // by entry
  // What it finds:
  SpBuffer out;
  SpBuffer tables;   // SpSharedTable
  SpBuffer mentions; // uint32_t: pairs of a record and a shared table that it mentions
  bool is_stale;     // of the last record: it has a stale link, or something that cannot be saved
  bool may_vary;     // of any record: equal data might give other bytes
  // Its own:
  uint32_t record, first_table;
  bool has_dropped;
  SpBuffer nodes, waiting, items, scratch;
  SpBuffer pooled, shapes, key_order, shared;
} SpStabiliser;

// Call it once the first five members are set.
void sp_stabiliser_open(SpStabiliser *stabiliser);
// Adds to `out` the value at `offset`, as the record of `name`.
void sp_stabilise(SpStabiliser *stabiliser, uint32_t name, uint32_t offset);
// The name of an ID, as an object of that kind or as a ref.
uint32_t sp_name_id(SpStabiliser *stabiliser, SpNameSort sort, uint32_t kind, SpScalar id, uint32_t guess);
void sp_stabiliser_free(SpStabiliser *stabiliser);

SP_INLINE SpBytes sp_text_bytes(const SpScalar *string) {
  return (SpBytes){(const uint8_t *)string->text, string->length};
}

#endif
