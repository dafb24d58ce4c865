// A loop over some of a view's entries, with the kind and the object of each. It serves a function that Lua calls with
// the view, a list of its entries, and the first and last positions in that list to do now, so a load can pause
// between any two records.
#ifndef SP_ENTRY_LOOP_H
#define SP_ENTRY_LOOP_H

#include "identity/identity.h"

enum { SP_LOOP_VIEW = 1, SP_LOOP_ENTRIES, SP_LOOP_FIRST, SP_LOOP_LAST, SP_LOOP_REST };
enum { SP_CACHED_METATABLES = 32, SP_CACHED_KINDS = 32 };

typedef struct {
  const void *address;
  bool inert, has_newindex;
} SpKnownMetatable;

typedef struct {
  bool is_known;
  bool has_key;     // the loop's
  bool sets_fields; // its objects can take data with no hook
  bool refills;     // and take all of their fields at once
} SpKnownKind;

typedef struct {
  lua_State *L;
  SpImage *image;
  int objects, kinds, own_kinds; // stack slots: three lists of the view,
  int key, kind, from_kind;      // a key, the kind at hand and what that has under the key,
  int object;                    // and the object at hand
  int position, last;
  uint32_t entry, kind_number;
  uint32_t own_kinds_end; // no later entry has a kind of its own
  SpKnownKind known;      // of the kind at hand
  SpKnownKind known_kinds[SP_CACHED_KINDS];
  SpKnownMetatable *metatable; // the object's
  SpKnownMetatable cache[SP_CACHED_METATABLES + 1];
  SpRawTable entry_list, object_list; // NULL unless tables are read in place
  SpRawNames names;
} SpEntryLoop;

// `key` is the slot of a short string.
void sp_open_loop(SpEntryLoop *loop, lua_State *L, int key);
void sp_find_loop_kind(SpEntryLoop *loop);

// Moves on to the next entry, and leaves the stack with its kind.
SP_INLINE bool sp_next_entry(SpEntryLoop *loop) {
  lua_State *L = loop->L;
  if (++loop->position > loop->last) {
    return false;
  }
  lua_rawgeti(L, SP_LOOP_ENTRIES, loop->position);
  loop->entry = sp_to_entry(L, -1);
  if (loop->entry < loop->own_kinds_end || sp_entry(loop->image, loop->entry)->kind != loop->kind_number) {
    sp_find_loop_kind(loop);
  } else {
    lua_settop(L, loop->from_kind);
  }
  return true;
}

// Pushes the entry's object, and maybe more. It returns false if there is none.
bool sp_push_loop_object(SpEntryLoop *loop);

// Pushes the hook that the kind gives, or else the object's own, and says whether there is one.
SP_INLINE bool sp_push_loop_hook(const SpEntryLoop *loop) {
  if (loop->known.has_key) {
    lua_pushvalue(loop->L, loop->from_kind);
    return true;
  }
  return sp_look_up_hook(loop->L, loop->object, loop->key, loop->metatable->inert);
}

// The entry that is `ahead` places on; SP_NO_ENTRY if there is none, or it cannot be read in place.
SP_INLINE uint32_t sp_entry_ahead(const SpEntryLoop *loop, int ahead) {
  int64_t number;
  bool is_there = loop->entry_list && ahead <= loop->last - loop->position &&
                  sp_raw_is_integer(sp_raw_item(sp_raw_array(loop->entry_list), loop->position + ahead - 1), &number);
  return is_there ? (uint32_t)number - 1 : SP_NO_ENTRY;
}

// Its object, likewise; or nil.
SP_INLINE SpRaw sp_object_ahead(const SpEntryLoop *loop, int ahead) {
  uint32_t entry = sp_entry_ahead(loop, ahead);
  bool is_there = entry != SP_NO_ENTRY && entry < sp_raw_array_size(loop->object_list);
  return is_there ? sp_raw_item(sp_raw_array(loop->object_list), entry) : sp_raw_nil();
}

// Asks for the memory of the objects that come next: for where they would have `key`, or with NULL for all of it.
SP_INLINE void sp_prefetch_objects(const SpEntryLoop *loop, SpRawString key) {
  sp_raw_prefetch_value(sp_object_ahead(loop, 2 * SP_RAW_LOOKAHEAD));
  SpRaw sooner = sp_object_ahead(loop, SP_RAW_LOOKAHEAD);
  if (sp_raw_is_table(sooner) && key) {
    sp_raw_prefetch(sp_raw_home(sp_raw_table(sooner), key), SP_NODE_KEY);
  } else if (sp_raw_is_table(sooner)) {
    sp_raw_prefetch_entries(sp_raw_table(sooner));
  }
}

#endif
