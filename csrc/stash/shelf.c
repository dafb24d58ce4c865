// Making shelves: from a file, and from another shelf.
#include "stash/shelf.h"
#include "image/image.h"
#include "store/frame.h"
#include "value/writer.h"

enum { SCOPE = 1 };

static void release_shelf(void *box) {
  sp_release_stashes(((SpShelf *)box)->list);
  sp_release_catalog(((SpShelf *)box)->catalog);
}

// Pushes a shelf with no list yet. It shares the catalog of `kin`, unless that is NULL.
static SpShelf *push_shelf(lua_State *L, const SpShelf *kin, int scope) {
  SpShelf *shelf = sp_push_box(L, sizeof *shelf, release_shelf, scope, NULL);
  shelf->catalog = kin ? kin->catalog : calloc(1, sizeof(SpCatalog));
  if (!shelf->catalog) {
    sp_fail_memory(L);
  }
  shelf->catalog->holders++;
  return shelf;
}

static void make_list(lua_State *L, SpShelf *shelf, uint32_t room) {
  shelf->list = sp_new_stash_list(room);
  if (!shelf->list) {
    sp_fail_memory(L);
  }
}

static const SpStash *add_stash(lua_State *L, SpShelf *shelf, const uint8_t *bytes, size_t size) {
  SpStash *stash = sp_read_stash(L, bytes, size);
  sp_list_stashes(shelf->list, &stash, 1);
  stash->serial = ++shelf->catalog->last_serial;
  return stash;
}

// keep_shelf(shelf): the same shelf in a box of its own, which belongs to no scope.
static int keep_shelf(lua_State *L) {
  const SpShelf *shelf = sp_to_box(L, 1);
  SpShelf *kept = push_shelf(L, shelf, 0); // first, since it may raise
  kept->list = sp_hold_stashes(shelf->list);
  return 1;
}

// shelve(scope, shelf, changes): another shelf. Each change has a `name` and that stash's new `frame`, if it has one.
// They are in the order of their names.
static int shelve(lua_State *L) {
  enum { OLD = 2, CHANGES };
  const SpShelf *old = lua_toboolean(L, OLD) ? sp_to_box(L, OLD) : NULL;
  uint32_t old_count = old ? old->list->count : 0;
  uint32_t next = 0;
  SpShelf *shelf = push_shelf(L, old, SCOPE);
  int top = lua_gettop(L);
  make_list(L, shelf, old_count + (uint32_t)sp_rawlen(L, CHANGES));
  for (int i = 1; sp_rawgeti(L, CHANGES, i) != LUA_TNIL; i++, lua_settop(L, top)) {
    if (old) {
      uint32_t place;
      bool replaces = sp_find_stash(old->list, sp_to_scalar(L, sp_push_field(L, top + 1, "name")), &place);
      sp_list_stashes(shelf->list, old->list->items + next, place - next);
      next = place + replaces;
    }
    size_t size;
    const char *frame = lua_tolstring(L, sp_push_field(L, top + 1, "frame"), &size);
    if (frame) {
      add_stash(L, shelf, (const uint8_t *)frame, size);
    }
  }
  if (old) {
    sp_list_stashes(shelf->list, old->list->items + next, old_count - next);
  }
  lua_settop(L, top);
  return 1;
}

typedef struct {
  SpTask task;
  SpShelf *shelf;
  const uint8_t *at, *end; // the frames that are still to be copied
  uint32_t room, catalogued;
  uint64_t other_bytes, other_objects; // of the rest of the file
  SpLimits limits;
} Opening;

enum { BYTES = 2, LIMITS, OTHER_OBJECTS, TASK, SHELF };

static void copy_stash(lua_State *L, Opening *opening) {
  const SpStashList *list = opening->shelf->list;
  if (list->count == opening->room) {
    sp_fail(L, "corrupt", "malformed data: there are more stashes than it says");
  }
  const SpStash *stash = add_stash(L, opening->shelf, opening->at, (size_t)(opening->end - opening->at));
  SpScalar name = stash->name;
  opening->at += stash->size;
  if (!sp_is_id(&name) || (list->count > 1 && sp_compare_scalars(&list->items[list->count - 2]->name, &name) >= 0)) {
    sp_fail(L, "corrupt", "malformed data: the stashes are not in the order of their names");
  }
  if (list->body_size + opening->other_bytes > opening->limits.bytes) {
    sp_fail_size(L, opening->limits.bytes);
  }
  if (list->object_count + opening->other_objects > opening->limits.objects) {
    sp_fail_object_count(L, opening->limits.objects);
  }
}

// All are copied, and so held to the limits, before any is decompressed.
static bool open_stashes(lua_State *L, void *task, uint32_t records) {
  enum { RECORDS_FOR_A_COPY = 16 }; // a stash is copied in about the time that so many records are scanned
  Opening *opening = task;
  SpStashList *list = opening->shelf->list;
  SpCatalog *catalog = opening->shelf->catalog;
  int64_t left = records < UINT32_MAX ? records : INT64_MAX;
  for (; opening->at < opening->end; left -= RECORDS_FOR_A_COPY) {
    if (left <= 0) {
      return false;
    }
    copy_stash(L, opening);
  }
  if (list->count != opening->room) {
    sp_fail(L, "corrupt", "malformed data: there are fewer stashes than it says");
  }
  for (; opening->catalogued < list->count; opening->catalogued++) {
    if (left <= 0) {
      return false;
    }
    sp_catalog_stash(L, catalog, list->items[opening->catalogued]);
    left -= 1 + (int64_t)list->items[opening->catalogued]->object_count;
  }
  sp_catalog_reflects(catalog, list);
  lua_pushvalue(L, SHELF);
  return true;
}

// open_shelf(scope, bytes, limits, other_objects): a task for the shelf of a binary world that open_image has taken.
static int open_shelf(lua_State *L) {
  lua_settop(L, OTHER_OBJECTS);
  size_t size;
  const uint8_t *bytes = (const uint8_t *)lua_tolstring(L, BYTES, &size);
  SpFrame frame;
  SpStatus status;
  if (!sp_frame_read_head(bytes, size, SP_MAX_BYTES, &frame, &status) || !sp_frame_find_stashes(&frame, &status)) {
    sp_fail_status(L, &status);
  }
  if (frame.stash_count == 0) {
    lua_pushboolean(L, false);
    return 1;
  }
  Opening *opening = sp_push_task(L, sizeof *opening, NULL, open_stashes);
  opening->shelf = push_shelf(L, NULL, SCOPE);
  make_list(L, opening->shelf, opening->room = frame.stash_count);
  opening->at = frame.stashes;
  opening->end = frame.stored;
  opening->other_bytes = frame.header_size + frame.body_size;
  opening->other_objects = (uint64_t)lua_tonumber(L, OTHER_OBJECTS);
  opening->limits = sp_to_limits(L, LIMITS);
  return sp_run_task(L, &opening->task);
}

void sp_add_shelf_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"pack_stash", sp_pack_stash},
                                       {"shelve", shelve},
                                       {"keep_shelf", keep_shelf},
                                       {"open_shelf", open_shelf},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  sp_add_shelf_queries(L);
}
