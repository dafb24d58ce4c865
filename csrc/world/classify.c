// Tells objects from other tables, and finds their kinds.
#include "world/lookup.h"
#include "world/walk.h"

// What is known of a metatable: these flags, and above them the number of its kind.
enum { LEARNT = 1, INERT = 2, ALSO_OF_A_CLASS = 4, KIND_SHIFT = 3 };

// Pops a key, pushes what the state's table `name` has for it, and says whether that is anything.
static bool push_from_state(lua_State *L, const char *name) {
  lua_getfield(L, SP_STATE, name);
  lua_insert(L, -2);
  bool found = sp_rawget(L, -2) != LUA_TNIL;
  lua_remove(L, -2);
  return found;
}

// Pops a kind's table, and returns its number in the image.
static uint32_t number_kind(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
  uint64_t address = sp_address_key(lua_topointer(L, -1));
  uint32_t number = sp_map_get(&walk->kind_numbers, address);
  if (number == 0) {
    const SpKind *kind = sp_to_kind(L, -1);
    lua_getfield(L, -1, "name");
    number = sp_add_kind(&walk->builder, kind);
    sp_map_set(L, &walk->kind_numbers, address, number);
    lua_rawseti(L, walk->kinds, (int)number);
  } else {
    lua_pop(L, 1);
  }
  return number;
}

static SP_APART uint32_t learn_metatable(SpWalk *walk, int index, const void *metatable) {
  lua_State *L = walk->builder.writer.L;
  int top = lua_gettop(L);
  uint32_t known = LEARNT | (sp_is_inert(L, index) ? INERT : 0);
  lua_getmetatable(L, index);
  lua_pushvalue(L, top + 1);
  known |= push_from_state(L, "class_metatables") ? ALSO_OF_A_CLASS : 0;
  lua_pushvalue(L, top + 1);
  if (push_from_state(L, "kind_by_metatable")) {
    known |= number_kind(walk) << KIND_SHIFT;
  }
  lua_settop(L, top + 1);
  sp_lazy_list_add(L, &walk->builder.writer.anchors);
  sp_map_set(L, &walk->metatables, sp_address_key(metatable), known);
  return known;
}

static bool is_class(lua_State *L, int index) {
  lua_pushvalue(L, index);
  bool found = push_from_state(L, "classes");
  lua_pop(L, 1);
  return found;
}

// Pops a name, and returns the number of the kind that is registered under it, or 0.
static uint32_t kind_named(SpWalk *walk) {
  lua_State *L = walk->builder.writer.L;
  if (push_from_state(L, "kind_by_name")) {
    return number_kind(walk);
  }
  lua_pop(L, 1);
  return 0;
}

static uint32_t ask_kind_of(SpWalk *walk, int index) {
  SpWriter *writer = &walk->builder.writer;
  lua_State *L = writer->L;
  lua_pushvalue(L, walk->kind_of);
  lua_pushvalue(L, index);
  int status = lua_pcall(L, 1, 1, writer->handler);
  if (status == 0) {
    return kind_named(walk);
  }
  if (status == LUA_ERRMEM) {
    sp_fail_memory(L);
  }
  if (!walk->lenient) {
    SpMessage where;
    sp_message_start(&where);
    if (writer->depth > 0) {
      sp_writer_locate(writer, &where);
    }
    sp_fail_hook(L, where.text, "kind_of");
  }
  lua_pop(L, 1);
  return 0;
}

SpVerdict sp_classify(SpWalk *walk, int index, const void *metatable, SpClass *found) {
  lua_State *L = walk->builder.writer.L;
  uint32_t known = metatable               ? sp_map_get(&walk->metatables, sp_address_key(metatable))
                   : lua_istable(L, index) ? LEARNT | INERT
                                           : LEARNT;
  if (known == 0) {
    known = learn_metatable(walk, index, metatable);
  }
  *found = (SpClass){known >> KIND_SHIFT, known & INERT};
  if (found->kind > 0) {
    return (known & ALSO_OF_A_CLASS) && is_class(L, index) ? SP_A_CLASS : SP_AN_OBJECT;
  }
  if (sp_look_up(L, index, walk->kind_key, found->inert) == LUA_TSTRING) {
    found->kind = kind_named(walk);
  } else {
    lua_pop(L, 1);
  }
  if (found->kind == 0 && walk->kind_of && lua_istable(L, index)) {
    found->kind = ask_kind_of(walk, index);
  }
  if (found->kind == 0) {
    bool has_getter = sp_look_up(L, index, walk->getter_key, found->inert) == LUA_TFUNCTION;
    lua_pop(L, 1);
    if (!has_getter) {
      return SP_NO_OBJECT;
    }
  }
  return is_class(L, index) ? SP_A_CLASS : SP_AN_OBJECT;
}
