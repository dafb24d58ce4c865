// From IDs to live objects: those of the last walk or load, and the roots that have come since. The identity's
// `objects` is a weak list, in the order of the index's IDs.
#include "identity/identity.h"

enum { IDENTITY = 1, ARGUMENT };

typedef struct {
  SpBox box;
  SpIds *ids;      // NULL while it is empty
  SpBuffer owners; // uint32_t: the parent's number plus one, for those that a walk or load found
  uint32_t base;   // how many IDs it had when it was last built
  SpImageSizes sizes;
} Index;

static void release_index(void *box) {
  sp_release_ids(&((Index *)box)->ids);
  sp_buffer_free(&((Index *)box)->owners);
}

// Finalisers that run while Lua closes may still use a world whose index has been freed. It is then empty.
static Index *index_of(lua_State *L, int identity) {
  static Index empty; // never written
  Index *index = lua_touserdata(L, sp_push_field(L, identity, "index"));
  lua_pop(L, 1);
  return index && index->box.release ? index : &empty;
}

static uint32_t count_ids(const Index *index) {
  return index->ids ? sp_id_count(index->ids) : 0;
}

uint32_t sp_index_size(const SpIdentity *identity) {
  return count_ids(index_of(identity->L, identity->table));
}

SpImageSizes sp_last_sizes(const SpIdentity *identity) {
  return index_of(identity->L, identity->table)->sizes;
}

static bool push_holder(lua_State *L, int identity, SpScalar id) {
  uint32_t number = sp_find_id(index_of(L, identity)->ids, id);
  lua_getfield(L, identity, "objects");
  bool found = sp_rawgeti(L, -1, number == SP_NO_ENTRY ? 0 : number + 1) != LUA_TNIL;
  lua_remove(L, -2);
  return found;
}

bool sp_push_holder(const SpIdentity *identity, SpScalar id) {
  return push_holder(identity->L, identity->table, id);
}

// Pops a list of objects and the index under it, and makes them the identity's. This cannot fail.
static void replace_index(lua_State *L, int identity) {
  sp_free_box(index_of(L, identity));
  lua_getfield(L, identity, "objects");
  lua_getmetatable(L, -1);
  lua_setmetatable(L, -3);
  lua_pop(L, 1);
  lua_setfield(L, identity, "objects");
  lua_setfield(L, identity, "index");
}

// learn(identity, view): makes the view's image the index. Its list of objects becomes the index's, and weak.
static int learn(lua_State *L) {
  const SpImage *image = sp_view_image(L, ARGUMENT);
  Index *index = sp_push_box(L, sizeof *index, release_index, 0, NULL);
  uint32_t *owners = sp_buffer_extend_zeroed(L, &index->owners, image->record_count, sizeof *owners);
  for (uint32_t i = 0; i < image->record_count; i++) {
    owners[i] = sp_entry(image, i)->parent;
  }
  index->ids = image->ids;
  index->ids->sharers++;
  index->sizes = (SpImageSizes){sp_entry_count(image), image->table_count, image->ids->text.size, image->body.size};
  index->base = count_ids(index);
  lua_getfield(L, ARGUMENT, "objects");
  replace_index(L, IDENTITY);
  sp_pass_ids(L, IDENTITY, image);
  lua_pushboolean(L, true);
  lua_setfield(L, IDENTITY, "is_walked");
  return 0;
}

// Builds the index anew without the objects that have gone, so that a game which never saves does not fill it.
static void compact(lua_State *L, int identity) {
  const Index *old = index_of(L, identity);
  uint32_t count = count_ids(old);
  uint32_t *numbers = memset(sp_new_userdata(L, (count + 1) * sizeof *numbers), 0, (count + 1) * sizeof *numbers);
  int old_objects = sp_push_field(L, identity, "objects");
  Index *index = sp_push_box(L, sizeof *index, release_index, 0, NULL);
  SpIds *ids = sp_unshare_ids(L, &index->ids);
  lua_newtable(L);
  for (uint32_t i = 0; i < count; i++, lua_settop(L, old_objects + 2)) {
    SpScalar id = sp_id_at(old->ids, i);
    if (sp_rawgeti(L, old_objects, i + 1) != LUA_TNIL && sp_find_id(old->ids, id) == i) {
      numbers[i + 1] = sp_intern_id(L, ids, id) + 1;
      lua_rawseti(L, -2, (int)numbers[i + 1]);
    }
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, old->owners); i++) {
    uint32_t owner = SP_ITEMS(uint32_t, old->owners)[i];
    if (numbers[i + 1] > 0) {
      *SP_PUSH(L, uint32_t, index->owners) = owner <= count ? numbers[owner] : 0;
    }
  }
  index->base = count_ids(index);
  replace_index(L, identity);
  lua_pop(L, 2);
}

static void set_holder(const SpIdentity *identity, SpScalar id, int object) {
  enum { SPARE_IDS = 64 };
  lua_State *L = identity->L;
  Index *index = index_of(L, identity->table);
  if (!index->box.release || count_ids(index) / 2 > index->base + SPARE_IDS) {
    compact(L, identity->table);
    index = index_of(L, identity->table);
  }
  uint32_t number = sp_find_id(index->ids, id);
  number = number != SP_NO_ENTRY ? number : sp_intern_id(L, sp_unshare_ids(L, &index->ids), id);
  lua_getfield(L, identity->table, "objects");
  lua_pushvalue(L, object);
  lua_rawseti(L, -2, (int)number + 1);
}

// Enters an object under the ID that it has, or says that it needs one.
static bool enter_named(const SpIdentity *identity, int object, int fixed) {
  lua_State *L = identity->L;
  const SpKind *kind = sp_push_kind(identity, object);
  SpScalar id = sp_push_own_id(identity, object, false);
  bool is_own = id.type != SP_NONE;
  id = is_own ? id : sp_push_generated_id(identity, object);
  int slot = lua_gettop(L);
  // A load may have given a generated ID to another while its object was out of the world.
  bool is_held = sp_push_holder(identity, id) && !lua_rawequal(L, -1, object);
  if (!is_own && (id.type == SP_NONE || is_held || sp_is_reserved(identity, slot))) {
    return kind->fixed;
  }
  if (!(is_held && kind->transient)) {
    set_holder(identity, id, object);
  }
  if (is_own && kind->fixed && !kind->transient) {
    sp_push_id(L, &id);
    sp_append(L, fixed);
  }
  return true;
}

// enter(identity, objects): indexes them, with new IDs where they need them. It returns the fixed ones' IDs.
static int enter(lua_State *L) {
  SpIdentity identity;
  sp_identity_open(&identity, L, IDENTITY);
  SpLazyList nameless = sp_lazy_list(L);
  lua_newtable(L);
  int fixed = lua_gettop(L);
  int object = fixed + 1;
  for (int i = 1; sp_rawgeti(L, ARGUMENT, i) != LUA_TNIL; i++, lua_settop(L, fixed)) {
    if (!enter_named(&identity, object, fixed)) {
      lua_settop(L, object);
      sp_lazy_list_add(L, &nameless);
    }
  }
  for (int i = 1; lua_settop(L, fixed), i <= nameless.count; i++) {
    lua_rawgeti(L, nameless.slot, i);
    set_holder(&identity, sp_push_new_id(&identity, object, (SpTakenIds){.in_index = true}), object);
    lua_settop(L, object + 1);
    sp_give_id(&identity, object, 0);
  }
  return 1;
}

// leave(identity, id, object): takes the object out of the index, if it is there under that ID.
static int leave(lua_State *L) {
  enum { ID = ARGUMENT, OBJECT };
  SpScalar id = sp_to_scalar(L, ID);
  if (push_holder(L, IDENTITY, id) && lua_rawequal(L, -1, OBJECT)) {
    lua_getfield(L, IDENTITY, "objects");
    lua_pushnil(L);
    lua_rawseti(L, -2, (int)sp_find_id(index_of(L, IDENTITY)->ids, id) + 1);
  }
  return 0;
}

// holder_of(identity, id): the object, or nil.
static int holder_of(lua_State *L) {
  push_holder(L, IDENTITY, sp_to_scalar(L, ARGUMENT));
  return 1;
}

// index_size(identity): how many IDs it has, some of which may have lost their objects.
static int index_size(lua_State *L) {
  sp_push_integer(L, count_ids(index_of(L, IDENTITY)));
  return 1;
}

// known_owner(identity, object): its owner at the last walk or load; false if it had none; nil if that is not known.
static int known_owner(lua_State *L) {
  SpIdentity identity;
  sp_identity_open(&identity, L, IDENTITY);
  int type = lua_type(L, ARGUMENT);
  if (type != LUA_TTABLE && type != LUA_TUSERDATA) {
    return 0;
  }
  SpScalar id = sp_push_own_id(&identity, ARGUMENT, false);
  id = id.type != SP_NONE ? id : sp_push_generated_id(&identity, ARGUMENT);
  if (!push_holder(L, IDENTITY, id) || !lua_rawequal(L, -1, ARGUMENT)) {
    return 0;
  }
  const Index *index = index_of(L, IDENTITY);
  uint32_t number = sp_find_id(index->ids, id);
  uint32_t owner = number < SP_COUNT(uint32_t, index->owners) ? SP_ITEMS(uint32_t, index->owners)[number] : 0;
  lua_pushboolean(L, false);
  if (owner > 0) {
    lua_rawgeti(L, sp_push_field(L, IDENTITY, "objects"), (int)owner);
  }
  return 1;
}

void sp_push_known_children(const SpIdentity *identity) {
  lua_State *L = identity->L;
  const Index *index = index_of(L, identity->table);
  lua_newtable(L);
  int children = lua_gettop(L);
  int objects = sp_push_field(L, identity->table, "objects");
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, index->owners); i++, lua_settop(L, objects)) {
    if (sp_rawgeti(L, objects, i + 1) == LUA_TNIL ||
        sp_rawgeti(L, objects, SP_ITEMS(uint32_t, index->owners)[i]) == LUA_TNIL) {
      continue;
    }
    lua_pushvalue(L, objects + 2);
    if (sp_rawget(L, children) == LUA_TNIL) {
      lua_newtable(L);
      lua_pushvalue(L, objects + 2);
      lua_pushvalue(L, -2);
      lua_rawset(L, children);
    }
    lua_pushvalue(L, objects + 1);
    sp_append(L, lua_gettop(L) - 1);
  }
  lua_pop(L, 1);
}

void sp_add_index_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"learn", learn},
                                       {"enter", enter},
                                       {"leave", leave},
                                       {"holder_of", holder_of},
                                       {"index_size", index_size},
                                       {"known_owner", known_owner},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
