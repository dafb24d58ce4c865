// An image is a world in binary: a document with a record for each resource and object, and a directory of
// entries, which links refer to by number. A capture, a snapshot and a file all become one.
//
// Lua holds it as a table (see lua/savepoint/snapshot/images.lua), which counts entries from 1 and anchors their
// strings.
#ifndef SP_IMAGE_H
#define SP_IMAGE_H

#include "base/message.h"
#include "base/prefetch.h"
#include "value/document.h"
#include "world/kind.h"

// Entries come in this order. The first two have records.
typedef enum {
  SP_ROLE_RESOURCE,
  SP_ROLE_OBJECT,
  SP_ROLE_OUTSIDE, // an ID that a snapshot mentions but does not hold
  SP_ROLE_DEAD     // a live object that was mentioned but is not saved; a file only counts these
} SpRole;

enum {
  SP_ENTRY_ROOT = 1,
  SP_ENTRY_PLAIN = 2,      // its record mentions nothing
  SP_ENTRY_UNCLAIMED = 4,  // a record of a kind that the game lacks, on its way through
  SP_ENTRY_TRANSIENT = 8,  // of a kind that is not persistent
  SP_ENTRY_GENERATED = 16, // its ID is not its own
  SP_ENTRY_INERT = 512,    // a live object whose fields can be read without running code
  // Set anew by each check:
  SP_ENTRY_SKIPPED = 32,
  SP_ENTRY_FOUND = 64,      // outside, and live
  SP_ENTRY_MENTIONED = 128, // by its parent
  SP_ENTRY_SHARES = 256,    // it mentions a table that was checked with another record
  SP_ENTRY_CHECK_FLAGS = SP_ENTRY_SKIPPED | SP_ENTRY_FOUND | SP_ENTRY_MENTIONED | SP_ENTRY_SHARES
};

typedef struct {
  SpScalar id;     // SP_NONE for a live object that has none
  uint32_t parent; // its number plus one, or 0
  uint32_t kind;   // 0 for none
  uint32_t offset; // of its record
  uint16_t flags;
  uint8_t role;
} SpEntry;

typedef struct {
  SpScalar name;
  const SpKind *known; // NULL if the game has no such kind
} SpImageKind;

typedef struct {
  SpBuffer body; // the document, which a check may patch
  SpDocument document;
  SpBuffer entries, kinds;
  SpBuffer roots; // uint32_t
  SpBuffer order; // uint32_t: the objects, parents first
  SpBuffer index; // uint64_t: half of an ID's hash, then its entry plus one
  uint32_t indexed, resource_count, record_count;
  bool captured;   // its owners are right by construction
  bool unscanned;  // it has shared tables that its document has not noted
  SpBuffer frames; // lent to whatever reads its records
} SpImage;

#define SP_NO_ENTRY UINT32_MAX

// Pushes the table of a new, empty image.
SpImage *sp_push_image(lua_State *L);
SpImage *sp_to_image(lua_State *L, int table);
// Frees the records, and leaves what a look-up by ID needs.
void sp_image_drop_records(SpImage *image);
void sp_image_free(SpImage *image);
// Notes the shared tables of an image that was built here, as opening a file does.
void sp_scan_built_image(lua_State *L, SpImage *image);
// Tells the image's table how many entries there are of each role.
void sp_image_publish(lua_State *L, const SpImage *image, int table);

SP_INLINE SpEntry *sp_entry(const SpImage *image, uint32_t number) {
  return &SP_ITEMS(SpEntry, image->entries)[number];
}

SP_INLINE uint32_t sp_entry_count(const SpImage *image) {
  return SP_COUNT(SpEntry, image->entries);
}

SP_INLINE const SpImageKind *sp_kind_of(const SpImage *image, const SpEntry *entry) {
  return &SP_ITEMS(const SpImageKind, image->kinds)[entry->kind];
}

SP_INLINE void sp_prefetch_id(const SpImage *image, uint32_t number) {
  if (number < sp_entry_count(image) && sp_entry(image, number)->id.type == SP_STRING) {
    sp_prefetch(sp_entry(image, number)->id.text);
  }
}

// Indexes an entry by its ID; but if another has that ID, returns the other's number instead of SP_NO_ENTRY.
uint32_t sp_index_add(lua_State *L, SpImage *image, uint32_t number);
uint32_t sp_index_find(const SpImage *image, const SpScalar *id);
// As sp_index_add, but it refuses a duplicate, and an ID that is longer than `max_bytes`.
void sp_index_add_unique(lua_State *L, SpImage *image, uint32_t number, uint32_t max_bytes);

// The same for each entry before `end` that has an ID of its own, or with `forgives` as sp_index_add.
void sp_index_add_all(lua_State *L, SpImage *image, uint32_t end, uint32_t max_bytes, bool forgives);

// Fills in `order`. An object that owns its ancestor is refused, or with `forgives` stops owning it.
void sp_order_parents_first(lua_State *L, SpImage *image, bool forgives);

// Says `Actor "guard_7"`.
void sp_say_entry(SpMessage *message, const SpImage *image, uint32_t number);
// Raises a failure whose message is the entry, a colon and the rest.
_Noreturn void sp_fail_entry(lua_State *L, const SpImage *image, uint32_t number, const char *code, const char *rest);
_Noreturn void sp_fail_two_owners(lua_State *L, SpMessage *where, const SpImage *image, uint32_t child);
_Noreturn void sp_fail_object_count(lua_State *L, uint32_t max_objects);

#endif
