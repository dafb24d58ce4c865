// An object's ID: its own, or one that is generated here.
#include "identity/identity.h"

// The counter stays where every Lua can count exactly.
#define LAST_COUNTED ((INT64_C(1) << 53) - 1)

// A function that keeps returning IDs in use is broken, but one that counts may have to pass them all.
enum { SPARE_ATTEMPTS = 1000 };

void sp_identity_open(SpIdentity *identity, lua_State *L, int table) {
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  *identity = (SpIdentity){.L = L, .table = table, .shelf = sp_box_field(L, table, "shelf")};
  identity->generated = sp_push_field(L, table, "generated");
  identity->id_key = sp_push_field(L, table, "id_field");
  lua_pushliteral(L, "save_kind");
  identity->kind_key = lua_gettop(L);
  lua_pushliteral(L, "get_save_data");
  identity->getter_key = lua_gettop(L);
  identity->handler = sp_push_traceback_handler(L);
  identity->kind_of = sp_getfield(L, table, "kind_of") == LUA_TNIL ? 0 : lua_gettop(L);
}

bool sp_identity_push(const SpIdentity *identity, const char *name, int key) {
  lua_State *L = identity->L;
  lua_getfield(L, identity->table, name);
  lua_pushvalue(L, key);
  bool found = sp_gettable(L, -2) != LUA_TNIL; // not raw: see lua/savepoint/value/lookalikes.lua
  lua_remove(L, -2);
  return found;
}

SpScalar sp_push_own_id(const SpIdentity *identity, int object, bool inert) {
  sp_look_up(identity->L, object, identity->id_key, inert);
  SpScalar id = sp_to_scalar(identity->L, -1);
  return sp_is_id(&id) ? id : (SpScalar){.type = SP_NONE};
}

SpScalar sp_push_generated_id(const SpIdentity *identity, int object) {
  lua_pushvalue(identity->L, object);
  lua_rawget(identity->L, identity->generated);
  return sp_to_scalar(identity->L, -1);
}

bool sp_is_reserved(const SpIdentity *identity, int id) {
  int top = lua_gettop(identity->L);
  bool is_reserved = sp_identity_push(identity, "fixed", id) ||
                     sp_shelved_in(identity->L, identity->shelf, sp_to_scalar(identity->L, id));
  lua_settop(identity->L, top);
  return is_reserved;
}

// It leaves the counter on the stack too.
static int64_t read_counter(lua_State *L, int identity) {
  lua_getfield(L, identity, "next_id");
  return (int64_t)lua_tonumber(L, -1);
}

static SpScalar push_candidate(const SpIdentity *identity, int object, bool *is_counted) {
  lua_State *L = identity->L;
  *is_counted = sp_getfield(L, identity->table, "make_id") == LUA_TNIL;
  if (*is_counted) {
    int64_t counter = read_counter(L, identity->table);
    if (counter > LAST_COUNTED) {
      sp_fail(L, "limit", "the ID counter has run out");
    }
    lua_remove(L, -2);
    sp_push_integer(L, counter + 1);
    lua_setfield(L, identity->table, "next_id");
    return sp_integer_scalar(counter);
  }
  lua_pushvalue(L, object);
  if (!sp_call_game_code(L, 1, 1, identity->handler)) {
    sp_fail_hook(L, "", "ids");
  }
  SpScalar id = sp_to_scalar(L, -1);
  if (!sp_is_id(&id)) {
    SpMessage found;
    sp_message_start(&found);
    sp_say_value(&found, L, -1);
    sp_fail(L, "invalid", "ids: expected it to return an integer or a string that is not blank, got %s", found.text);
  }
  sp_push_id(L, &id); // it may have been 3.0
  lua_remove(L, -2);
  return sp_to_scalar(L, -1);
}

static bool is_taken(const SpIdentity *identity, SpScalar id, const SpTakenIds *taken) {
  lua_State *L = identity->L;
  int slot = lua_gettop(L);
  lua_pushvalue(L, slot);
  bool found = (taken->set && sp_rawget(L, taken->set) != LUA_TNIL) || sp_is_reserved(identity, slot) ||
               sp_find_id(taken->lists[0], id) != SP_NO_ENTRY || sp_find_id(taken->lists[1], id) != SP_NO_ENTRY ||
               (taken->in_index && sp_push_holder(identity, id));
  lua_settop(L, slot);
  return found;
}

static uint64_t count_taken(const SpIdentity *identity, const SpTakenIds *taken) {
  lua_State *L = identity->L;
  const int sets[] = {sp_push_field(L, identity->table, "fixed"), taken->set};
  uint64_t count = sp_index_size(identity) + (identity->shelf ? identity->shelf->list->object_count : 0);
  for (int i = 0; i < 2; i++) {
    count += taken->lists[i] ? taken->lists[i]->indexed : 0;
    for (lua_pushnil(L); sets[i] && lua_next(L, sets[i]); lua_pop(L, 1)) {
      count++;
    }
  }
  lua_settop(L, sets[0] - 1);
  return count;
}

SpScalar sp_push_new_id(const SpIdentity *identity, int object, SpTakenIds taken) {
  uint64_t most_attempts = SPARE_ATTEMPTS;
  for (uint64_t attempts = 1;; attempts++) {
    bool is_counted;
    SpScalar id = push_candidate(identity, object, &is_counted);
    if (!is_taken(identity, id, &taken)) {
      return id;
    }
    lua_pop(identity->L, 1);
    most_attempts += attempts == SPARE_ATTEMPTS ? count_taken(identity, &taken) : 0;
    if (attempts > most_attempts && !is_counted) {
      sp_fail(identity->L, "invalid", "ids: it returns only IDs that are in use");
    }
  }
}

// An own ID may be any integer. One so high that the counter could run out after it is passed when it comes up.
static void pass_id(int64_t *counter, SpScalar id) {
  if (id.type == SP_INTEGER && id.integer >= *counter && id.integer < LAST_COUNTED / 2) {
    *counter = id.integer + 1;
  }
}

void sp_pass_ids(lua_State *L, int identity, const SpImage *image) {
  int64_t counter = read_counter(L, identity);
  for (uint32_t i = 0; i < sp_entry_count(image); i++) {
    pass_id(&counter, sp_id_at(image->ids, i));
  }
  sp_push_integer(L, counter);
  lua_setfield(L, identity, "next_id");
  lua_pop(L, 1);
}

// Pops an ID into the table's own field.
static void write_id(const SpIdentity *identity, int object) {
  lua_pushvalue(identity->L, identity->id_key);
  lua_insert(identity->L, -2);
  lua_rawset(identity->L, object);
}

void sp_give_id(const SpIdentity *identity, int object, int owner) {
  lua_State *L = identity->L;
  int id = lua_gettop(L);
  if (owner && sp_getfield(L, identity->table, "numbered_under") != LUA_TNIL) {
    lua_pushvalue(L, object);
    lua_pushvalue(L, owner);
    lua_rawset(L, -3);
  }
  lua_pushvalue(L, object);
  lua_pushvalue(L, id);
  lua_rawset(L, identity->generated);
  // An import writes the IDs that it generates on its copies, so one of those has an old one to replace.
  if (lua_istable(L, object) && sp_push_own_id(identity, object, false).type != SP_NONE) {
    lua_pushvalue(L, id);
    write_id(identity, object);
  }
  lua_settop(L, id - 1);
}

void sp_restore_id(const SpIdentity *identity, int object, bool inert, SpScalar id) {
  lua_State *L = identity->L;
  SpScalar own = sp_push_own_id(identity, object, inert);
  if (own.type == SP_NONE && sp_push_generated_id(identity, object).type == SP_NONE) {
    sp_push_id(L, &id);
    sp_give_id(identity, object, 0);
  } else if (own.type != SP_NONE && !sp_same_id(own, id) && lua_istable(L, object)) {
    sp_push_id(L, &id);
    write_id(identity, object);
  }
}

enum { IDENTITY = 1, OBJECT };

// id_of(identity, object): its own ID, else its generated one, else nil.
static int id_of(lua_State *L) {
  SpIdentity identity;
  sp_identity_open(&identity, L, IDENTITY);
  SpScalar id = sp_push_own_id(&identity, OBJECT, false);
  id = id.type != SP_NONE ? id : sp_push_generated_id(&identity, OBJECT);
  sp_push_id(L, &id);
  return 1;
}

// new_id(identity, object, given, image, image): an ID that none of those has. It joins the set `given`.
static int new_id(lua_State *L) {
  enum { GIVEN = OBJECT + 1, IMAGES };
  lua_settop(L, IMAGES + 1);
  SpTakenIds taken = {.set = GIVEN, .in_index = true};
  for (int i = 0; i < 2; i++) {
    taken.lists[i] = lua_isnil(L, IMAGES + i) ? NULL : ((const SpImage *)sp_to_box(L, IMAGES + i))->ids;
  }
  SpIdentity identity;
  sp_identity_open(&identity, L, IDENTITY);
  sp_push_new_id(&identity, OBJECT, taken);
  lua_pushvalue(L, -1);
  lua_pushboolean(L, true);
  lua_rawset(L, GIVEN);
  return 1;
}

// pass_save(identity, saved, live, next_id): moves the counter past what a save and the live world have used.
static int pass_save(lua_State *L) {
  enum { SAVED = IDENTITY + 1, LIVE, NEXT_ID };
  int64_t counter = read_counter(L, IDENTITY);
  int64_t saved_counter = (int64_t)lua_tonumber(L, NEXT_ID);
  counter = counter > saved_counter ? counter : saved_counter;
  int gone = sp_push_field(L, SAVED, "gone");
  for (int i = 1; sp_rawgeti(L, gone, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    pass_id(&counter, sp_to_scalar(L, -1));
  }
  sp_push_integer(L, counter);
  lua_setfield(L, IDENTITY, "next_id");
  sp_pass_ids(L, IDENTITY, sp_view_image(L, SAVED));
  sp_pass_ids(L, IDENTITY, sp_view_image(L, LIVE));
  return 0;
}

// give_id(identity, object, id, owner)
static int give_id(lua_State *L) {
  enum { ID = OBJECT + 1, OWNER };
  lua_settop(L, OWNER);
  SpIdentity identity;
  sp_identity_open(&identity, L, IDENTITY);
  lua_pushvalue(L, ID);
  sp_give_id(&identity, OBJECT, OWNER);
  return 0;
}

void sp_add_id_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"id_of", id_of}, {"new_id", new_id}, {"pass_save", pass_save}, {"give_id", give_id}, {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
