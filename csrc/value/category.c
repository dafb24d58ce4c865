#include "value/category.h"
#include "value/built_in.h"

// `by_metatable` holds a category + 1, where SP_IS_CLASSED is for a weak table; or, past those, where the type is among
// the anchors.
enum { FIRST_TYPE = SP_IS_FOREIGN + 1 };

static int optional_slot(lua_State *L, int registry, const char *name) {
  if (sp_getfield(L, registry, name) == LUA_TNIL) {
    lua_pop(L, 1);
    return 0;
  }
  return lua_gettop(L);
}

void sp_categories_open(SpCategories *categories, lua_State *L, int registry, SpLazyList *anchors) {
  categories->anchors = anchors;
  if (lua_istable(L, registry)) {
    categories->stand_ins = optional_slot(L, registry, "stand_ins");
    categories->types = optional_slot(L, registry, "type_of");
    categories->ctype_of = optional_slot(L, registry, "ctype_of");
  }
}

static uint32_t learn_metatable(SpCategories *categories, lua_State *L, int index) {
  lua_getmetatable(L, index);
  int sort = sp_tagged_sort(L);
  uint32_t known = 1 + (uint32_t)(sort < 0 ? SP_IS_FOREIGN : sort == SP_TAGGED_SORTS ? SP_IS_PLAIN : sort);
  if (sort < 0 && categories->types) {
    lua_pushvalue(L, -1);
    if (sp_gettable(L, categories->types) == LUA_TNIL) { // not raw: see lua/savepoint/value/lookalikes.lua
      lua_pop(L, 1);
    } else {
      known = FIRST_TYPE + (uint32_t)sp_lazy_list_add(L, categories->anchors);
    }
  }
  if (known == 1 + SP_IS_FOREIGN && sp_weak_type(L)) {
    known = 1 + SP_IS_CLASSED;
  }
  sp_map_set(L, &categories->by_metatable, sp_address_key(lua_topointer(L, -1)), known);
  sp_lazy_list_add(L, categories->anchors);
  return known;
}

// Replaces the type on top of the stack with what its category pushes.
static SpCategory unpack_type(lua_State *L, int index, int type) {
  lua_getfield(L, -1, "name");
  bool encoded = sp_getfield(L, -2, "encode") != LUA_TNIL;
  bool has_identity = encoded && sp_flag_field(L, -3, "identity");
  if (!encoded) {
    lua_pop(L, 1);
    lua_getfield(L, -2, "trim");
  }
  lua_remove(L, -3);
  if (encoded) {
    return has_identity ? SP_IS_UNIQUE : SP_IS_ENCODED;
  }
  if (type != LUA_TTABLE) {
    lua_pop(L, 2);
    return SP_IS_FOREIGN;
  }
  if (!lua_isnil(L, -1)) {
    return SP_IS_TRIMMED;
  }
  lua_pop(L, 1);
  lua_pushvalue(L, index);
  return SP_IS_CLASSED;
}

static SpCategory unpack_weak(lua_State *L, int index, int type) {
  lua_getmetatable(L, index);
  const char *name = type == LUA_TTABLE ? sp_weak_type(L) : NULL;
  lua_pop(L, 1);
  if (!name) {
    return SP_IS_FOREIGN;
  }
  lua_pushstring(L, name);
  lua_pushvalue(L, index);
  return SP_IS_CLASSED;
}

static SpCategory unpack_stand_in(lua_State *L) {
  lua_getmetatable(L, -1);
  int sort = sp_tagged_sort(L);
  lua_getfield(L, -2, SP_TAGGED_KEYS[sort]);
  lua_replace(L, -3);
  lua_pop(L, 1);
  return (SpCategory)sort;
}

SpCategory sp_category(SpCategories *categories, lua_State *L, int index, int type, const void *metatable) {
  if (categories->stand_ins) {
    lua_pushvalue(L, index);
    if (sp_rawget(L, categories->stand_ins) != LUA_TNIL) {
      return unpack_stand_in(L);
    }
    lua_pop(L, 1);
  }
  if (type == SP_TCDATA && categories->ctype_of) {
    lua_pushvalue(L, categories->ctype_of);
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
    if (!lua_isnil(L, -1)) {
      return unpack_type(L, index, type);
    }
    lua_pop(L, 1);
  }
  if (type == LUA_TFUNCTION && sp_push_bind_data(L, index)) {
    lua_pushliteral(L, SP_BIND_TYPE);
    lua_insert(L, -2);
    return SP_IS_TAGGED;
  }
  if (!metatable) {
    return type == LUA_TTABLE ? SP_IS_PLAIN : SP_IS_FOREIGN;
  }
  uint32_t known = sp_map_get(&categories->by_metatable, sp_address_key(metatable));
  if (known == 0) {
    known = learn_metatable(categories, L, index);
  }
  if (known > FIRST_TYPE) {
    lua_rawgeti(L, categories->anchors->slot, (int)(known - FIRST_TYPE));
    return unpack_type(L, index, type);
  }
  SpCategory category = (SpCategory)(known - 1);
  if (category == SP_IS_CLASSED) {
    return unpack_weak(L, index, type);
  }
  if (category <= SP_IS_TAGGED) {
    lua_getfield(L, index, SP_TAGGED_KEYS[category]);
  }
  if (category == SP_IS_TAGGED) {
    lua_getfield(L, index, "value");
  }
  return category;
}
