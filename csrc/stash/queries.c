// What Lua may ask a shelf.
#include "base/prefetch.h"
#include "image/image.h"
#include "stash/shelf.h"

enum { SHELF = 1, ARGUMENT };

static const SpStashList *to_list(lua_State *L) {
  return ((const SpShelf *)sp_to_box(L, SHELF))->list;
}

static int shelf_size(lua_State *L) {
  const SpStashList *list = to_list(L);
  sp_push_integer(L, list->count);
  sp_push_integer(L, (int64_t)list->object_count);
  sp_push_integer(L, (int64_t)list->body_size);
  return 3;
}

static int stash_names(lua_State *L) {
  const SpStashList *list = to_list(L);
  lua_createtable(L, (int)list->count, 0);
  for (uint32_t i = 0; i < list->count; i++) {
    sp_push_scalar(L, &list->items[i]->name);
    lua_rawseti(L, -2, (int)i + 1);
  }
  return 1;
}

static int has_stash(lua_State *L) {
  uint32_t place;
  lua_pushboolean(L, sp_find_stash(to_list(L), sp_to_scalar(L, ARGUMENT), &place));
  return 1;
}

static int stash_frame(lua_State *L) {
  const SpStashList *list = to_list(L);
  uint32_t place;
  if (!sp_find_stash(list, sp_to_scalar(L, ARGUMENT), &place)) {
    return 0;
  }
  lua_pushlstring(L, (const char *)list->items[place]->frame, list->items[place]->size);
  lua_newtable(L);
  SpDocument document;
  for (SpCursor cursor = sp_held_ids(L, list->items[place], &document); cursor.at < cursor.end;) {
    SpScalar id = sp_take_id(&cursor);
    sp_push_id(L, &id);
    sp_append(L, lua_gettop(L) - 1);
  }
  return 2;
}

static int stash_of(lua_State *L) {
  const SpShelf *shelf = sp_to_box(L, SHELF);
  uint32_t serial = sp_shelved_in(L, shelf, sp_to_scalar(L, ARGUMENT));
  for (uint32_t i = 0; serial != 0 && i < shelf->list->count; i++) {
    if (shelf->list->items[i]->serial == serial) {
      sp_push_scalar(L, &shelf->list->items[i]->name);
      return 1;
    }
  }
  return 0;
}

// Pushes a table with a boolean for each entry, from `first` to before `end`, whose ID is in `table`: whether its
// number there is other than `special`.
static int push_found(lua_State *L, const SpIdTable *table, const SpImage *image, uint32_t first, uint32_t end,
                      uint32_t special) {
  lua_newtable(L);
  while (table->count > 0 && first < end) {
    uint64_t hashes[SP_PREFETCH_BATCH];
    uint32_t batch = end - first < SP_PREFETCH_BATCH ? end - first : SP_PREFETCH_BATCH;
    for (uint32_t i = 0; i < batch; i++) {
      hashes[i] = sp_id_hash(sp_id_at(image->ids, first + i));
      sp_id_table_prefetch(table, hashes[i]);
    }
    for (uint32_t i = 0; i < batch; i++, first++) {
      uint32_t number = sp_id_table_get(table, hashes[i]);
      if (number != 0 && sp_id_at(image->ids, first).type != SP_NONE) {
        lua_pushboolean(L, number != special);
        lua_rawseti(L, -2, (int)first + 1);
      }
    }
  }
  return 1;
}

static int find_shelved(lua_State *L) {
  enum { OUTSIDE_ONLY = ARGUMENT + 1 };
  const SpShelf *shelf = sp_to_box(L, SHELF);
  const SpImage *image = sp_to_box(L, ARGUMENT);
  uint32_t first = lua_toboolean(L, OUTSIDE_ONLY) ? image->record_count : image->resource_count;
  return push_found(L, &sp_catalog_of(L, shelf)->serials, image, first, sp_entry_count(image), sp_kept_serial(shelf));
}

static int find_held(lua_State *L) {
  const SpImage *image = sp_to_box(L, ARGUMENT);
  return push_found(L, &sp_catalog_of(L, sp_to_box(L, SHELF))->held, image, image->resource_count, image->record_count,
                    0);
}

void sp_add_shelf_queries(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"shelf_size", shelf_size}, {"stash_names", stash_names},
                                       {"has_stash", has_stash},   {"stash_frame", stash_frame},
                                       {"stash_of", stash_of},     {"find_shelved", find_shelved},
                                       {"find_held", find_held},   {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
