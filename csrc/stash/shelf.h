// A shelf has the records that are saved and not live: a world's stashes, and under an empty name those that a load has
// kept. It never changes: a stash or an unstash makes another, which shares all that the two have in common.
#ifndef SP_SHELF_H
#define SP_SHELF_H

#include "base/box.h"
#include "stash/id_table.h"
#include "store/stashes.h"
#include "value/document.h"

// Which stash has each ID. It is too large to copy, so shelves that were made from one another share one, and it
// follows whichever was last asked, at the cost of the stashes in which the two differ.
typedef struct {
  uint32_t holders, last_serial;
  SpStashList *listed; // what it reflects; NULL for nothing
  bool is_torn;        // a failure stopped it half way to another list
  SpIdTable serials;   // an ID -> its stash's
  SpIdTable held;      // an ID -> how many stashes keep that object in the world's saves
  SpBuffer body, hashes;
} SpCatalog;

typedef struct {
  SpBox box;
  SpStashList *list;
  SpCatalog *catalog;
} SpShelf;

// stash.c: one stash's frame.

// Copies the frame at the start of the bytes, which it checks. Nothing holds the result yet, and the caller must add
// it to a list before anything can fail.
SpStash *sp_read_stash(lua_State *L, const uint8_t *bytes, size_t size);
// A cursor at the IDs of the objects that the stash keeps in saves. `document` is for its use.
SpCursor sp_held_ids(lua_State *L, const SpStash *stash, SpDocument *document);
// Decompresses the stash into `body`, and returns a cursor at the IDs of its objects.
SpCursor sp_stashed_ids(lua_State *L, const SpStash *stash, SpBuffer *body, SpDocument *document);
// pack_stash(name, draft, object_count, held_ids): the frame, as a string.
int sp_pack_stash(lua_State *L);

// catalog.c

// The shelf's catalog, made to reflect it.
const SpCatalog *sp_catalog_of(lua_State *L, const SpShelf *shelf);
// To fill a new catalog a stash at a time, and then say which list that was.
void sp_catalog_stash(lua_State *L, SpCatalog *catalog, const SpStash *stash);
void sp_catalog_reflects(SpCatalog *catalog, SpStashList *list);
void sp_release_catalog(SpCatalog *catalog);

// The serial of the stash that has the ID, or 0. The shelf may be NULL.
SP_INLINE uint32_t sp_shelved_in(lua_State *L, const SpShelf *shelf, SpScalar id) {
  return shelf && sp_is_id(&id) ? sp_id_table_get(&sp_catalog_of(L, shelf)->serials, sp_id_hash(id)) : 0;
}

// The serial of the kept records; 0 if there are none.
SP_INLINE uint32_t sp_kept_serial(const SpShelf *shelf) {
  return shelf->list->count > 0 && shelf->list->items[0]->name.length == 0 ? shelf->list->items[0]->serial : 0;
}

// Each adds what Lua calls to the table on top of the stack. types/core_stash.lua describes those.
void sp_add_shelf_functions(lua_State *L);
void sp_add_shelf_queries(lua_State *L);

#endif
