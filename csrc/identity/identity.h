// Who is who in a world: which kind an object is of, which ID it has, and which object has an ID. A world's
// identity is the table that lua/savepoint/world/identity.lua describes. It holds objects only weakly.
#ifndef SP_IDENTITY_H
#define SP_IDENTITY_H

#include "base/lazy_list.h"
#include "base/map.h"
#include "identity/lookup.h"
#include "image/image.h"
#include "schema/kind.h"
#include "stash/shelf.h"
#include "value/vm/fields.h"

// The stack slots of an identity that is in use.
typedef struct {
  lua_State *L;
  int table, generated, id_key, kind_key, getter_key, handler;
  int kind_of;          // 0 if the world has none
  const SpShelf *shelf; // or NULL
} SpIdentity;

void sp_identity_open(SpIdentity *identity, lua_State *L, int table);
// Pushes what the identity's table `name` has for the key at `key`, and says whether that is anything.
bool sp_identity_push(const SpIdentity *identity, const char *name, int key);

// The name of the ID field, for reading in place; NULL if it is too long to be interned.
static inline SpRawString sp_raw_id_key(const SpIdentity *identity) {
  lua_State *L = identity->L;
  bool is_interned =
      lua_type(L, identity->id_key) == LUA_TSTRING && sp_rawlen(L, identity->id_key) <= SP_LONGEST_INTERNED;
  return is_interned ? sp_key_address(L, identity->id_key) : NULL;
}

static inline bool sp_is_empty(lua_State *L, int table) {
  lua_pushnil(L);
  bool has_any = lua_next(L, table);
  lua_pop(L, 2 * has_any);
  return !has_any;
}

// What a walk knows of the objects that it has met.
typedef struct {
  SpIdentity identity;
  SpImage *image;
  int objects, kinds; // stack slots: two lists of the walk's view
  bool lenient;       // it refuses nothing
  int complaints;     // a stack slot, or 0: it refuses in this list, and goes on
  bool any_generated; // when it began
  uint32_t max_id_bytes;
  uint32_t named;     // how many entries have had their IDs read
  SpMap metatables;   // address -> what kinds.c has learnt of it
  SpMap kind_numbers; // the address of a kind's table, or of its name -> its number
  SpBuffer compiled;  // const SpKind *, by number
  SpLazyList *anchors;
  // The rest is for a walk that reads tables in place.
  bool reads_in_place;
  SpRawNames names;
  SpRawString id_key, kind_key, getter_key; // the first may be NULL
  SpRawTable object_list;                   // `objects`
  int classes;                              // a stack slot
} SpFinder;

SP_INLINE const SpKind *sp_kind_numbered(const SpFinder *finder, uint32_t kind) {
  return SP_ITEMS(const SpKind *, finder->compiled)[kind];
}

// The object of an entry; NULL if it cannot be read in place.
SP_INLINE SpRawTable sp_raw_object(const SpFinder *finder, uint32_t number) {
  if (!finder->reads_in_place || number >= sp_raw_array_size(finder->object_list)) {
    return NULL;
  }
  SpRaw object = sp_raw_item(sp_raw_array(finder->object_list), number);
  return sp_raw_is_table(object) ? sp_raw_table(object) : NULL;
}

// kinds.c

typedef struct {
  uint32_t kind;
  bool inert;
} SpClass;

typedef enum { SP_NO_OBJECT, SP_AN_OBJECT, SP_A_CLASS, SP_KIND_OF_RAISED } SpVerdict;

// Whether the table or userdata at `index`, whose metatable is given, is an object; if so it fills in `found`.
// SP_KIND_OF_RAISED leaves a traceback on the stack.
SpVerdict sp_classify(SpFinder *finder, int index, const void *metatable, SpClass *found);
// Pushes the slots that it takes to read objects in place.
void sp_finder_read_in_place(SpFinder *finder);
// Whether the table on top of the stack is an object of a kind that the walk has met. False may only mean that it
// cannot tell without running game code or the collector.
bool sp_classify_in_place(const SpFinder *finder, SpRawTable table, SpClass *found);
// Pushes the kind of one object.
const SpKind *sp_push_kind(const SpIdentity *identity, int object);

// ids.c

// The IDs that a new one must differ from, besides those of fixed objects and of the shelf.
typedef struct {
  const SpIds *lists[2]; // either may be NULL
  int set;               // a stack slot, or 0
  bool in_index;
} SpTakenIds;

// Each pushes an ID, or nil, and returns it.
SpScalar sp_push_own_id(const SpIdentity *identity, int object, bool inert);
SpScalar sp_push_generated_id(const SpIdentity *identity, int object);
SpScalar sp_push_new_id(const SpIdentity *identity, int object, SpTakenIds taken);
// Whether the ID at `id` is that of a fixed object or a record on the shelf, which no generated one may be.
bool sp_is_reserved(const SpIdentity *identity, int id);
// Moves the counter past the IDs of an image.
void sp_pass_ids(lua_State *L, int identity, const SpImage *image);
// Pops a generated ID, and makes it the object's. `owner` may be 0.
void sp_give_id(const SpIdentity *identity, int object, int owner);
// Puts the object's ID back, if data that it was given has changed that.
void sp_restore_id(const SpIdentity *identity, int object, bool inert, SpScalar id);

// walk_ids.c

// Gives each entry before `end` the ID that its object has, or was given before, if any.
void sp_read_ids(SpFinder *finder, uint32_t end);
// Indexes the objects by ID, and lists those of the fixed ones in the view. With `generates`, it gives IDs to the
// objects that need them.
void sp_index_walk(SpFinder *finder, int view, bool generates);

// index.c

// Pushes the object that has the ID, or nil, and says which.
bool sp_push_holder(const SpIdentity *identity, SpScalar id);
uint32_t sp_index_size(const SpIdentity *identity);
// Of the image that the index was last made from; all zeros if there was none.
SpImageSizes sp_last_sizes(const SpIdentity *identity);
// Pushes a table of each owner's children, as the index last knew them.
void sp_push_known_children(const SpIdentity *identity);

// Each adds what Lua calls to the table on top of the stack.
void sp_add_id_functions(lua_State *L);
void sp_add_index_functions(lua_State *L);
// kind_of(identity, object)
int sp_kind_of(lua_State *L);
// match(saved, live, rules): see match.c.
int sp_match(lua_State *L);

#endif
