// The loops of a load that touch every object.
#include "world/all_fields.h"
#include "world/entry_loop.h"
#include "world/world.h"

// A record with more keys than this is a collection, which a hook will not copy into its object.
enum { MOST_PRESIZED = 64 };

// Whether it shows, in place, that the next object is of no interest to find_hooks.
SP_INLINE bool is_next_passed(const SpEntryLoop *loop, SpRawString name, bool collects) {
  uint32_t entry = sp_entry_ahead(loop, 1);
  if (entry == SP_NO_ENTRY || entry < loop->own_kinds_end || sp_entry(loop->image, entry)->kind >= SP_CACHED_KINDS) {
    return false;
  }
  const SpKnownKind *kind = &loop->known_kinds[sp_entry(loop->image, entry)->kind];
  if (!kind->is_known) {
    return false;
  }
  if (kind->has_key || (kind->sets_fields && !collects)) {
    return !collects;
  }
  sp_prefetch_objects(loop, name);
  SpRaw object = sp_object_ahead(loop, 1);
  SpRawChain chain;
  if (!sp_raw_is_table(object) || !sp_find_chain(&chain, sp_raw_table(object), &loop->names)) {
    return false;
  }
  SpRaw hook = sp_raw_field(&chain, name);
  return collects ? sp_raw_is_nil(hook) : sp_raw_is_function(hook);
}

SP_INLINE bool next_of_interest(SpEntryLoop *loop, SpRawString name, bool collects) {
  while (is_next_passed(loop, name, collects)) {
    loop->position++;
  }
  return sp_next_entry(loop);
}

// find_hooks(view, entries, first, last, name, calls): adds to `calls` the entry, the object and the hook of each that
// has one. With no `calls`, it returns the first entry that has neither the hook nor a kind that can set fields.
static int find_hooks(lua_State *L) {
  enum { NAME = SP_LOOP_REST, CALLS };
  lua_settop(L, CALLS);
  bool collects = lua_istable(L, CALLS);
  int count = collects ? (int)sp_rawlen(L, CALLS) : 0;
  SpEntryLoop loop;
  SpRawString name = sp_key_address(L, NAME);
  for (sp_open_loop(&loop, L, NAME); next_of_interest(&loop, name, collects);) {
    if (!sp_push_loop_object(&loop)) {
      continue;
    }
    bool found = sp_push_loop_hook(&loop);
    if (found && collects) {
      sp_push_integer(L, loop.entry + 1);
      lua_rawseti(L, CALLS, count + 1);
      lua_pushvalue(L, loop.object);
      lua_rawseti(L, CALLS, count + 2);
      lua_rawseti(L, CALLS, count += 3);
    } else if (!found && !collects && !loop.known.sets_fields) {
      sp_push_integer(L, loop.entry + 1);
      return 1;
    }
  }
  return 0;
}

// spawn_blanks(view, entries, first, last, ids, id_field): makes a table for each entry, with the ID at its position
// in `ids` and room for its record's fields. It returns the position of the first whose kind needs the game's code.
static int spawn_blanks(lua_State *L) {
  enum { IDS = SP_LOOP_REST, ID_FIELD, BLANK_KEY };
  lua_settop(L, ID_FIELD);
  lua_pushliteral(L, "blank_metatable");
  SpEntryLoop loop;
  for (sp_open_loop(&loop, L, BLANK_KEY); sp_next_entry(&loop);) {
    if (!loop.known.has_key) {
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

enum { READ = SP_LOOP_REST, PROGRESS, IDENTITY, NEW_IDS, APPLY_KEY, HANDLER };

static void push_read_call(const SpEntryLoop *loop) {
  lua_pushvalue(loop->L, READ);
  sp_push_integer(loop->L, loop->entry + 1);
  lua_pushvalue(loop->L, loop->object);
}

// Reads the record straight into an object that has no hook, and makes no table for its data.
static bool read_into_object(const SpEntryLoop *loop) {
  lua_State *L = loop->L;
  if (!lua_iscfunction(L, READ) || !lua_istable(L, loop->object)) {
    return false;
  }
  if (loop->known.refills) {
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

static void apply_record(SpEntryLoop *loop) {
  lua_State *L = loop->L;
  sp_push_loop_object(loop);
  if (!sp_push_loop_hook(loop)) {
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

// Asks for the memory of a later object's ID.
SP_INLINE void prefetch_id(const SpEntryLoop *loop, SpRawString key) {
  SpRaw object = sp_object_ahead(loop, 2);
  if (key && sp_raw_is_table(object)) {
    sp_raw_prefetch_value(sp_raw_get(sp_raw_table(object), key));
  }
}

// Whether it shows, in place, that the object at hand has its entry's ID.
SP_INLINE bool has_kept_id(const SpEntryLoop *loop, SpRawString key) {
  SpRaw object = sp_object_ahead(loop, 0);
  return key && sp_raw_is_table(object) &&
         sp_same_id(sp_raw_scalar(sp_raw_get(sp_raw_table(object), key)), sp_id_at(loop->image->ids, loop->entry));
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
  SpRawString id_key = NULL;
  if (lua_istable(L, IDENTITY)) {
    sp_identity_open(&identity, L, IDENTITY);
    id_key = has_new_ids ? NULL : sp_raw_id_key(&identity);
  }
  SpEntryLoop loop;
  for (sp_open_loop(&loop, L, APPLY_KEY); sp_next_entry(&loop);) {
    lua_pushinteger(L, loop.position);
    lua_rawseti(L, PROGRESS, 1);
    sp_prefetch_objects(&loop, NULL);
    prefetch_id(&loop, id_key);
    apply_record(&loop);
    if (identity.L && loop.entry >= loop.image->resource_count && !has_kept_id(&loop, id_key)) {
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
