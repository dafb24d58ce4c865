// Keeps a catalog in step with the shelf that is asked.
#include "base/message.h"
#include "base/prefetch.h"
#include "stash/shelf.h"

static void empty_catalog(SpCatalog *catalog) {
  sp_id_table_free(&catalog->serials);
  sp_id_table_free(&catalog->held);
  sp_release_stashes(catalog->listed);
  catalog->listed = NULL;
}

static void free_scratch(SpCatalog *catalog) {
  sp_buffer_free(&catalog->body);
  sp_buffer_free(&catalog->hashes);
}

void sp_release_catalog(SpCatalog *catalog) {
  if (catalog && --catalog->holders == 0) {
    empty_catalog(catalog);
    free_scratch(catalog);
    free(catalog);
  }
}

static SP_APART void refuse_duplicate(const SpStash *stash, SpCursor ids, uint32_t position) {
  SpScalar id = sp_take_id(&ids);
  while (position-- > 0) {
    id = sp_take_id(&ids);
  }
  SpMessage message;
  sp_message_start(&message);
  sp_say(&message, "object ");
  sp_say_scalar(&message, &id);
  sp_say(&message, ": duplicate ID: it is in stash ");
  sp_say_scalar(&message, &stash->name);
  sp_fail(ids.L, "invalid", "%s, and so is another object's", message.text);
}

// Gives each of the stash's objects its serial, or with 0 takes them out. The table is far larger than the cache, so
// their slots are asked for ahead.
static void set_serials(lua_State *L, SpCatalog *catalog, const SpStash *stash, uint32_t serial) {
  SpDocument document;
  const SpCursor ids = sp_stashed_ids(L, stash, &catalog->body, &document);
  SpCursor cursor = ids;
  uint32_t count = stash->object_count;
  catalog->hashes.size = 0;
  for (uint32_t i = 0; i < count; i++) {
    *SP_PUSH(L, uint64_t, catalog->hashes) = sp_id_hash(sp_take_id(&cursor));
  }
  const uint64_t *hashes = SP_ITEMS(uint64_t, catalog->hashes);
  sp_id_table_fit(L, &catalog->serials, (uint64_t)catalog->serials.count + (serial ? count : 0));
  for (uint32_t i = 0; i < count; i++) {
    if (count - i > SP_PREFETCH_BATCH) {
      sp_id_table_prefetch(&catalog->serials, hashes[i + SP_PREFETCH_BATCH]);
    }
    if (sp_id_table_set(&catalog->serials, hashes[i], serial) != 0 && serial != 0) {
      refuse_duplicate(stash, ids, i);
    }
  }
}

static void count_held(lua_State *L, SpCatalog *catalog, const SpStash *stash, bool adds) {
  SpDocument document;
  for (SpCursor cursor = sp_held_ids(L, stash, &document); cursor.at < cursor.end;) {
    uint64_t hash = sp_id_hash(sp_take_id(&cursor));
    uint32_t count = sp_id_table_get(&catalog->held, hash);
    sp_id_table_fit(L, &catalog->held, (uint64_t)catalog->held.count + 1);
    sp_id_table_set(&catalog->held, hash, adds ? count + 1 : count - 1);
  }
}

void sp_catalog_stash(lua_State *L, SpCatalog *catalog, const SpStash *stash) {
  set_serials(L, catalog, stash, stash->serial);
  count_held(L, catalog, stash, true);
}

static void uncatalog_stash(lua_State *L, SpCatalog *catalog, const SpStash *stash) {
  set_serials(L, catalog, stash, 0);
  count_held(L, catalog, stash, false);
}

// Calls `act` for each stash of `list` that `other`, which may be NULL, lacks.
static void for_each_lacking(lua_State *L, SpCatalog *catalog, const SpStashList *list, const SpStashList *other,
                             void (*act)(lua_State *, SpCatalog *, const SpStash *)) {
  uint32_t other_count = other ? other->count : 0;
  for (uint32_t i = 0, at = 0; list && i < list->count; i++) {
    const SpStash *stash = list->items[i];
    while (at < other_count && other->items[at] != stash &&
           sp_compare_scalars(&other->items[at]->name, &stash->name) <= 0) {
      at++;
    }
    if (at < other_count && other->items[at] == stash) {
      at++;
    } else {
      act(L, catalog, stash);
    }
  }
}

const SpCatalog *sp_catalog_of(lua_State *L, const SpShelf *shelf) {
  SpCatalog *catalog = shelf->catalog;
  if (catalog->is_torn) {
    empty_catalog(catalog);
  }
  if (catalog->listed != shelf->list) {
    catalog->is_torn = true;
    for_each_lacking(L, catalog, catalog->listed, shelf->list, uncatalog_stash);
    for_each_lacking(L, catalog, shelf->list, catalog->listed, sp_catalog_stash);
    sp_catalog_reflects(catalog, shelf->list);
  }
  return catalog;
}

void sp_catalog_reflects(SpCatalog *catalog, SpStashList *list) {
  sp_release_stashes(catalog->listed);
  catalog->listed = sp_hold_stashes(list);
  catalog->is_torn = false;
  free_scratch(catalog);
}
