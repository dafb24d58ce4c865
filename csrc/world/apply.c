// The loops of a load that touch every object. Each takes a view, a list of its entries, and the first and last
// positions in that list to do now, so a load can pause between any two records.
#include "identity/identity.h"
#include "world/all_fields.h"
#include "world/world.h"

enum { VIEW = 1, ENTRIES, FIRST, LAST, REST };

// A record with more keys than this is a collection, which a hook will not copy into its object.
enum { MOST_PRESIZED = 64, CACHED_METATABLES = 32, CACHED_KINDS = 32 };

typedef struct {
  const void *address;
  bool inert, has_newindex;
} Metatable;

typedef struct {
  bool is_known, has_key, refills;
} KnownKind;

typedef struct {
  lua_State *L;
  SpImage *image;
  int objects, kinds, own_kinds; // stack slots: three lists of the view,
  int key, kind, from_kind;      // a key, the kind at hand and what that has under the key,
  int object;                    // and the object at hand
  int position, last;
  uint32_t entry, kind_number;
  uint32_t own_kinds_end;    // no later entry has a kind of its own
  bool kind_has_it, refills; // the second: its objects take all of their fields at once
  KnownKind known_kinds[CACHED_KINDS];
  Metatable *metatable; // the object's
  Metatable cache[CACHED_METATABLES + 1];
} Loop;

static void open_loop(Loop *loop, lua_State *L, int key) {
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  *loop = (Loop){.L = L, .image = sp_view_image(L, VIEW), .key = key, .kind_number = UINT32_MAX};
  loop->position = (int)lua_tointeger(L, FIRST) - 1;
  loop->last = (int)lua_tointeger(L, LAST);
  loop->objects = sp_push_field(L, VIEW, "objects");
  loop->kinds = sp_push_field(L, VIEW, "kinds");
  loop->own_kinds = sp_push_field(L, VIEW, "own_kinds");
  // Mostly the resources are the only ones.
  loop->own_kinds_end = loop->image->resource_count;
  for (lua_pushnil(L); loop->own_kinds_end < UINT32_MAX && lua_next(L, loop->own_kinds); lua_pop(L, 1)) {
    loop->own_kinds_end = sp_to_entry(L, -2) < loop->own_kinds_end ? loop->own_kinds_end : UINT32_MAX;
  }
  loop->kind = loop->own_kinds + 1;
  loop->from_kind = loop->kind + 1;
  loop->object = loop->from_kind + 1;
}

static SP_APART void find_kind(Loop *loop) {
  lua_State *L = loop->L;
  lua_settop(L, loop->own_kinds);
  loop->kind_number = UINT32_MAX;
  if (loop->entry >= loop->own_kinds_end || sp_rawgeti(L, loop->own_kinds, loop->entry + 1) == LUA_TNIL) {
    lua_settop(L, loop->own_kinds);
    loop->kind_number = sp_entry(loop->image, loop->entry)->kind;
    lua_rawgeti(L, loop->kinds, (int)loop->kind_number);
  }
  KnownKind unlisted = {0};
  KnownKind *known = loop->kind_number < CACHED_KINDS ? &loop->known_kinds[loop->kind_number] : &unlisted;
  if (known->is_known && !known->has_key) {
    lua_pushnil(L);
  } else {
    lua_pushvalue(L, loop->key);
    known->has_key = sp_rawget(L, loop->kind) != LUA_TNIL;
  }
  if (!known->is_known) {
    const SpKind *compiled = sp_to_kind(L, loop->kind);
    known->is_known = true;
    known->refills = compiled->all_fields && !compiled->asks_to_skip;
  }
  loop->refills = known->refills;
  loop->kind_has_it = known->has_key;
}

// Moves on to the next entry, and leaves the stack with its kind.
SP_INLINE bool next_entry(Loop *loop) {
  lua_State *L = loop->L;
  if (++loop->position > loop->last) {
    return false;
  }
  lua_rawgeti(L, ENTRIES, loop->position);
  loop->entry = sp_to_entry(L, -1);
  if (loop->entry < loop->own_kinds_end || sp_entry(loop->image, loop->entry)->kind != loop->kind_number) {
    find_kind(loop);
  } else {
    lua_settop(L, loop->from_kind);
  }
  return true;
}

// Pushes the entry's object, and maybe more. It returns false if there is none.
SP_INLINE bool push_object(Loop *loop) {
  lua_State *L = loop->L;
  int type = sp_rawgeti(L, loop->objects, loop->entry + 1);
  if (type != LUA_TTABLE || !lua_getmetatable(L, loop->object)) {
    loop->metatable = &loop->cache[CACHED_METATABLES];
    *loop->metatable = (Metatable){.inert = type == LUA_TTABLE, .has_newindex = type != LUA_TTABLE};
    return type != LUA_TNIL;
  }
  const void *address = lua_topointer(L, -1);
  uint32_t home = (uint32_t)(sp_address_key(address) * SP_GOLDEN_RATIO >> 32) % CACHED_METATABLES;
  // Each has a second place, or else two classes that happen to have one home would slow every load of that run.
  bool is_taken = loop->cache[home].address && loop->cache[home].address != address;
  loop->metatable = &loop->cache[is_taken ? home ^ 1 : home];
  if (loop->metatable->address != address) {
    *loop->metatable =
        (Metatable){address, sp_is_inert(L, loop->object), luaL_getmetafield(L, loop->object, "__newindex")};
  }
  return true;
}

// Pushes the hook that the kind gives, or else the object's own, and says whether there is one.
SP_INLINE bool push_hook(const Loop *loop) {
  if (loop->kind_has_it) {
    lua_pushvalue(loop->L, loop->from_kind);
    return true;
  }
  return sp_look_up_hook(loop->L, loop->object, loop->key, loop->metatable->inert);
}

// find_hooks(view, entries, first, last, name, calls): adds to `calls` the entry, the object and the hook of each that
// has one. With no `calls`, it returns the first entry that has neither the hook nor a kind that can set fields.
static int find_hooks(lua_State *L) {
  enum { NAME = REST, CALLS };
  lua_settop(L, CALLS);
  bool collects = lua_istable(L, CALLS);
  int count = collects ? (int)sp_rawlen(L, CALLS) : 0;
  Loop loop;
  for (open_loop(&loop, L, NAME); next_entry(&loop);) {
    if (!push_object(&loop)) {
      continue;
    }
    bool found = push_hook(&loop);
    if (found && collects) {
      sp_push_integer(L, loop.entry + 1);
      lua_rawseti(L, CALLS, count + 1);
      lua_pushvalue(L, loop.object);
      lua_rawseti(L, CALLS, count + 2);
      lua_rawseti(L, CALLS, count += 3);
    } else if (!found && !collects && !sp_flag_field(L, loop.kind, "set_fields")) {
      sp_push_integer(L, loop.entry + 1);
      return 1;
    }
  }
  return 0;
}

// spawn_blanks(view, entries, first, last, ids, id_field): makes a table for each entry, with the ID at its position
// in `ids` and room for its record's fields. It returns the position of the first whose kind needs the game's code.
static int spawn_blanks(lua_State *L) {
  enum { IDS = REST, ID_FIELD, BLANK_KEY };
  lua_settop(L, ID_FIELD);
  lua_pushliteral(L, "blank_metatable");
  Loop loop;
  for (open_loop(&loop, L, BLANK_KEY); next_entry(&loop);) {
    if (!loop.kind_has_it) {
      break;
    }
    SpCursor cursor = sp_cursor(L, &loop.image->document, sp_entry(loop.image, loop.entry)->offset);
    SpToken token = {0};
    sp_take_table(&cursor, &token, *cursor.at++);
    lua_createtable(L, 0, 1 + (token.keys && token.count < MOST_PRESIZED ? (int)token.count : 0));
    lua_pushvalue(L, ID_FIELD);
    lua_rawgeti(L, IDS, loop.position);
    lua_rawset(L, -3);
    lua_pushvalue(L, loop.from_kind);
    lua_setmetatable(L, -2);
    lua_rawseti(L, loop.objects, (int)loop.entry + 1);
  }
  lua_pushinteger(L, loop.position);
  return 1;
}

enum { READ = REST, PROGRESS, IDENTITY, NEW_IDS, APPLY_KEY, HANDLER };

static void push_read_call(const Loop *loop) {
  lua_pushvalue(loop->L, READ);
  sp_push_integer(loop->L, loop->entry + 1);
  lua_pushvalue(loop->L, loop->object);
}

// Reads the record straight into an object that has no hook, and makes no table for its data.
static bool read_into_object(const Loop *loop) {
  lua_State *L = loop->L;
  if (!lua_iscfunction(L, READ) || !lua_istable(L, loop->object)) {
    return false;
  }
  if (loop->refills) {
    push_read_call(loop);
    sp_refill_by_call(L, loop->kind, loop->object, 2);
    return true;
  }
  if (loop->metatable->has_newindex || sp_getfield(L, loop->kind, "optional_names") == LUA_TNIL) {
    return false;
  }
  for (int i = 1, names = lua_gettop(L); sp_rawgeti(L, names, i) != LUA_TNIL; i++) {
    lua_pushnil(L);
    lua_rawset(L, loop->object);
  }
  push_read_call(loop);
  lua_call(L, 2, 0);
  return true;
}

static void apply_record(Loop *loop) {
  lua_State *L = loop->L;
  push_object(loop);
  if (!push_hook(loop)) {
    if (read_into_object(loop)) {
      return;
    }
    if (sp_getfield(L, loop->kind, "set_fields") == LUA_TNIL) {
      sp_fail(L, "invalid", "it has no apply_save_data, and its kind declares no fields");
    }
  }
  lua_pushvalue(L, loop->object);
  lua_pushvalue(L, READ);
  sp_push_integer(L, loop->entry + 1);
  lua_call(L, 1, 1); // outside the hook's protected call, so that a failure in reading keeps its own code
  if (!sp_call_game_code(L, 2, 0, HANDLER)) {
    sp_fail_hook(L, "", "apply_save_data");
  }
}

// apply(view, entries, first, last, read, progress, identity, new_ids): gives each object what read(entry) returns.
// progress[1] is the position that it has come to. With an identity, each object ends with the entry's ID, or with
// the one that `new_ids` has for it.
static int apply(lua_State *L) {
  lua_settop(L, NEW_IDS);
  lua_pushliteral(L, "apply_save_data");
  sp_push_traceback_handler(L);
  bool has_new_ids = lua_istable(L, NEW_IDS);
  SpIdentity identity = {0};
  if (lua_istable(L, IDENTITY)) {
    sp_identity_open(&identity, L, IDENTITY);
  }
  Loop loop;
  for (open_loop(&loop, L, APPLY_KEY); next_entry(&loop);) {
    lua_pushinteger(L, loop.position);
    lua_rawseti(L, PROGRESS, 1);
    apply_record(&loop);
    if (identity.L && loop.entry >= loop.image->resource_count) {
      bool is_new = has_new_ids && sp_rawgeti(L, NEW_IDS, loop.entry + 1) != LUA_TNIL;
      sp_restore_id(&identity, loop.object, loop.metatable->inert,
                    is_new ? sp_to_scalar(L, -1) : sp_id_at(loop.image->ids, loop.entry));
    }
  }
  return 0;
}

void sp_add_apply_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"find_hooks", find_hooks}, {"spawn_blanks", spawn_blanks}, {"apply", apply}, {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  sp_add_all_fields_functions(L);
}
