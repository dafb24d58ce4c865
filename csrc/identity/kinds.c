// Tells objects from other tables, and finds their kinds.
#include "identity/identity.h"

// What is known of a metatable: these flags, and above them the number of its kind.
enum { LEARNT = 1, INERT = 2, ALSO_OF_A_CLASS = 4, KIND_SHIFT = 3 };

static bool identity_has(const SpIdentity *identity, const char *name, int key) {
  bool found = sp_identity_push(identity, name, key);
  lua_pop(identity->L, 1);
  return found;
}

// Replaces the name on top of the stack with its kind, or nil.
static bool replace_name(const SpIdentity *identity) {
  bool found = sp_identity_push(identity, "kind_by_name", lua_gettop(identity->L));
  lua_remove(identity->L, -2);
  return found;
}

static bool push_kind_of_metatable(const SpIdentity *identity, int metatable) {
  sp_identity_push(identity, "name_by_metatable", metatable);
  return replace_name(identity);
}

// Pushes the kind that the object's save_kind or the world's kind_of names, or nil; or a traceback, and false.
static bool push_named_kind(const SpIdentity *identity, int object, bool inert) {
  lua_State *L = identity->L;
  bool is_named = sp_look_up(L, object, identity->kind_key, inert) != LUA_TNIL;
  if (!identity->kind_of || !lua_istable(L, object)) {
    if (is_named) {
      replace_name(identity);
    }
    return true;
  }
  // A save_kind that a load wrote, and that only repeated what kind_of said, must not overrule it later.
  bool gives_way = is_named && sp_identity_push(identity, "stamped_kinds", object) && lua_rawequal(L, -1, -2);
  lua_pop(L, is_named);
  if (replace_name(identity) && !gives_way) {
    return true;
  }
  lua_pushvalue(L, identity->kind_of);
  lua_pushvalue(L, object);
  bool answered = sp_call_game_code(L, 1, 1, identity->handler);
  lua_remove(L, !answered || replace_name(identity) ? -2 : -1);
  return answered;
}

const SpKind *sp_push_kind(const SpIdentity *identity, int object) {
  lua_State *L = identity->L;
  int kind = lua_gettop(L) + 1;
  if (!(lua_getmetatable(L, object) && push_kind_of_metatable(identity, kind)) &&
      !(push_named_kind(identity, object, false) && lua_istable(L, -1))) {
    lua_getfield(L, identity->table, "no_kind");
  }
  lua_insert(L, kind);
  lua_settop(L, kind);
  return sp_to_kind(L, kind);
}

int sp_kind_of(lua_State *L) {
  SpIdentity identity;
  sp_identity_open(&identity, L, 1);
  sp_push_kind(&identity, 2);
  return 1;
}

// Pops a kind's table, or nil, and returns its number in the image.
static uint32_t number_kind(SpFinder *finder) {
  lua_State *L = finder->identity.L;
  uint64_t address = sp_address_key(lua_topointer(L, -1));
  uint32_t number = address ? sp_map_get(&finder->kind_numbers, address) : 0;
  if (number > 0 || !address) {
    lua_pop(L, 1);
    return number;
  }
  const SpKind *kind = sp_to_kind(L, lua_gettop(L));
  *SP_PUSH(L, const SpKind *, finder->compiled) = kind;
  number = sp_add_id(L, &finder->image->kind_names, kind->name);
  sp_map_set(L, &finder->kind_numbers, address, number);
  if (kind->name.type == SP_STRING) {
    sp_map_set(L, &finder->kind_numbers, sp_address_key(kind->name.text), number);
  }
  lua_rawseti(L, finder->kinds, (int)number);
  return number;
}

static SP_APART uint32_t learn_metatable(SpFinder *finder, int index, const void *address) {
  lua_State *L = finder->identity.L;
  uint32_t known = LEARNT | (sp_is_inert(L, index) ? INERT : 0);
  lua_getmetatable(L, index);
  int metatable = lua_gettop(L);
  known |= identity_has(&finder->identity, "class_metatables", metatable) ? ALSO_OF_A_CLASS : 0;
  push_kind_of_metatable(&finder->identity, metatable);
  known |= number_kind(finder) << KIND_SHIFT;
  sp_lazy_list_add(L, finder->anchors);
  sp_map_set(L, &finder->metatables, sp_address_key(address), known);
  return known;
}

SpVerdict sp_classify(SpFinder *finder, int index, const void *metatable, SpClass *found) {
  const SpIdentity *identity = &finder->identity;
  lua_State *L = identity->L;
  uint32_t known = metatable               ? sp_map_get(&finder->metatables, sp_address_key(metatable))
                   : lua_istable(L, index) ? LEARNT | INERT
                                           : LEARNT;
  if (known == 0) {
    known = learn_metatable(finder, index, metatable);
  }
  *found = (SpClass){known >> KIND_SHIFT, known & INERT};
  if (found->kind > 0) {
    return (known & ALSO_OF_A_CLASS) && identity_has(identity, "classes", index) ? SP_A_CLASS : SP_AN_OBJECT;
  }
  if (push_named_kind(identity, index, found->inert)) {
    found->kind = number_kind(finder);
  } else if (finder->lenient) {
    lua_pop(L, 1);
  } else {
    return SP_KIND_OF_RAISED;
  }
  if (found->kind == 0) {
    bool has_getter = sp_look_up(L, index, identity->getter_key, found->inert) == LUA_TFUNCTION;
    lua_pop(L, 1);
    if (!has_getter) {
      return SP_NO_OBJECT;
    }
  }
  return identity_has(identity, "classes", index) ? SP_A_CLASS : SP_AN_OBJECT;
}

void sp_finder_read_in_place(SpFinder *finder) {
  const SpIdentity *identity = &finder->identity;
  lua_State *L = identity->L;
  finder->reads_in_place = true;
  finder->names = sp_push_raw_names(L);
  finder->id_key = sp_raw_id_key(identity);
  finder->kind_key = sp_key_address(L, identity->kind_key);
  finder->getter_key = sp_key_address(L, identity->getter_key);
  finder->object_list = lua_topointer(L, finder->objects);
  finder->classes = sp_push_field(L, identity->table, "classes");
}

// The number of the kind that the table's save_kind names; 0 if the walk has not met that.
static uint32_t find_named_kind(const SpFinder *finder, SpRawTable table) {
  SpRawChain chain;
  if (finder->identity.kind_of || !sp_find_chain(&chain, table, &finder->names)) {
    return 0;
  }
  SpRaw name = sp_raw_field(&chain, finder->kind_key);
  return sp_raw_is_string(name) ? sp_map_get(&finder->kind_numbers, sp_address_key(sp_raw_text(sp_raw_string(name))))
                                : 0;
}

bool sp_classify_in_place(const SpFinder *finder, SpRawTable table, SpClass *found) {
  lua_State *L = finder->identity.L;
  SpRawTable metatable = sp_raw_metatable(table);
  uint32_t known = metatable ? sp_map_get(&finder->metatables, sp_address_key(metatable)) : LEARNT | INERT;
  *found = (SpClass){known >> KIND_SHIFT, known & INERT};
  if (found->kind > 0 && !(known & ALSO_OF_A_CLASS)) {
    return true;
  }
  if (found->kind == 0 && found->inert) {
    found->kind = find_named_kind(finder, table);
  }
  bool is_class = sp_is_in_set(L, finder->classes, -1);
  return found->kind > 0 && !is_class;
}
