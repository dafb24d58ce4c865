// An image is a world in binary: a document with a record for each resource and object, and a directory of
// entries, which links refer to by number. A walk, a snapshot and a file all become one, and then it never changes.
//
// Lua holds it in a view (lua/savepoint/image/views.lua), and counts entries from 1.
#ifndef SP_IMAGE_H
#define SP_IMAGE_H

#include "base/box.h"
#include "base/message.h"
#include "image/ids.h"
#include "value/document.h"

enum {
  SP_ENTRY_ROOT = 1,
  SP_ENTRY_PLAIN = 2,     // its record is known to mention nothing
  SP_ENTRY_GENERATED = 4, // a live object whose ID is not its own
  SP_ENTRY_INERT = 8,     // a live object whose fields can be read without running code
  SP_ENTRY_REF = 16,      // an outside one, for a ref that a lenient walk has met
  SP_ENTRY_SOUND = 32     // a walk has seen that its record fits its fields, shares no table, and links only to records
};

typedef struct {
  uint32_t parent; // its number plus one, or 0
  uint32_t kind;   // 0 for none
  uint32_t offset; // of its record
  uint32_t flags;
} SpEntry;

// Entries are the resources, then the objects, then the outside ones: what is mentioned but has no record.
typedef struct {
  SpBox box;
  SpBuffer body;
  SpDocument document;
  SpBuffer entries;
  SpIds *ids;       // of each entry; a resource's is its name, and is not indexed
  SpIds kind_names; // from number 1
  SpBuffer roots;   // uint32_t
  SpBuffer order;   // uint32_t: the objects, parents first
  uint32_t resource_count, record_count;
  uint32_t table_count; // about how many were written; 0 for one from a file
  unsigned format;      // of a file that can hold it
  bool is_live;         // made by a walk, so a file only counts its outside entries, unless they are stashed
  bool has_refs;        // some of its links were given as IDs
  bool needs_scan;      // it has shared tables that its document has not noted yet
} SpImage;

typedef struct {
  uint32_t entries, tables;
  size_t id_bytes, body_bytes;
} SpImageSizes;

// Pushes a view of a new, empty image, which joins the scope that is the running function's first argument.
SpImage *sp_push_view(lua_State *L);

SP_INLINE SpImage *sp_view_image(lua_State *L, int view) {
  SpImage *image = sp_to_box(L, sp_push_field(L, view, "image"));
  lua_pop(L, 1);
  return image;
}

SP_INLINE SpEntry *sp_entry(const SpImage *image, uint32_t number) {
  return &SP_ITEMS(SpEntry, image->entries)[number];
}

SP_INLINE uint32_t sp_entry_count(const SpImage *image) {
  return SP_COUNT(SpEntry, image->entries);
}

// Whether an object's record is there only because something links to it.
SP_INLINE bool sp_is_included(const SpEntry *entry) {
  return entry->parent == 0 && !(entry->flags & SP_ENTRY_ROOT);
}

// Only format 2 can hold such objects.
static inline bool sp_has_included(const SpImage *image) {
  uint32_t number = image->resource_count;
  while (number < image->record_count && !sp_is_included(sp_entry(image, number))) {
    number++;
  }
  return number < image->record_count;
}

// The entry that the Lua number at `index` stands for; SP_NO_ENTRY for nil.
SP_INLINE uint32_t sp_to_entry(lua_State *L, int index) {
  return (uint32_t)lua_tointeger(L, index) - 1;
}

// A cursor at a record, in a document whose shared tables can be found.
SpCursor sp_record_cursor(lua_State *L, SpImage *image, uint32_t number);
// Pushes a list of entries, as Lua counts them.
void sp_push_entries(lua_State *L, const SpBuffer *numbers);

// Whether the view at `view` has the entry as a stashed object, which a file must name.
bool sp_is_stashed(lua_State *L, int view, uint32_t number);
// A cursor at the directory of a file's body, in a document that starts with that.
SpCursor sp_directory_cursor(lua_State *L, const SpDocument *document, const SpBuffer *body);
// Moves such a cursor to the IDs of the objects, and returns how many there are.
uint32_t sp_seek_object_ids(SpCursor *cursor);

// For making one.

SP_INLINE uint32_t sp_add_entry(lua_State *L, SpImage *image, uint32_t kind, SpScalar id) {
  *SP_PUSH(L, SpEntry, image->entries) = (SpEntry){.kind = kind};
  return sp_add_id(L, image->ids, id);
}

// The entry that has this ID; a new outside one if none has.
uint32_t sp_find_or_add(lua_State *L, SpImage *image, SpScalar id);
void sp_add_root(lua_State *L, SpImage *image, uint32_t number);
// Indexes an object by its ID. It refuses a duplicate, and an ID that is longer than `max_bytes`.
void sp_index_object(lua_State *L, SpImage *image, uint32_t number, uint32_t max_bytes);
// Takes over a finished document.
void sp_set_body(lua_State *L, SpImage *image, SpBuffer *document);
// Lists the objects, parents first, by the parents in `entries`. An object that owns its ancestor is refused, or
// with `forgives` stops owning it.
void sp_order_objects(lua_State *L, const SpImage *image, SpEntry *entries, SpBuffer *order, bool forgives);

// Messages.

// Says `Actor "guard_7"`.
void sp_say_entry(SpMessage *message, const SpImage *image, uint32_t number);
// The same, and where it is: `Actor "guard_7" (root 2)`.
void sp_say_entry_and_place(SpMessage *message, const SpImage *image, uint32_t number);
// Starts a message with the entry and a colon.
void sp_say_subject(SpMessage *message, const SpImage *image, uint32_t number);
// Raises a failure whose message is the entry, a colon and the rest.
_Noreturn void sp_fail_entry(lua_State *L, const SpImage *image, uint32_t number, const char *code, const char *rest);
void sp_say_two_owners(SpMessage *message, const SpImage *image, uint32_t child, uint32_t owner);
_Noreturn void sp_fail_object_count(lua_State *L, uint32_t max_objects);

// What Lua calls.

extern const luaL_Reg SP_IMAGE_METHODS[];
// open_image(scope, bytes, limits): a task for the view of a binary world, proved well formed.
int sp_open_image(lua_State *L);
// seal(view): the body of its file, as a boxed buffer, and its size. That uses the image up.
int sp_seal(lua_State *L);
// assemble(scope, records, resources, roots, registry, limits, sorted, format): the view of a snapshot's records.
// `resources` is a list of { name, data } in the order of their names, and `roots` one of IDs.
int sp_assemble(lua_State *L);
// join_images(scope, first, second): a view of the records of two checked views, whose links out now lead to each
// other.
int sp_join_images(lua_State *L);

#endif
