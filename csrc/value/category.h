// What a table, function or userdata is to a writer, by the types and constants that are registered.
#ifndef SP_CATEGORY_H
#define SP_CATEGORY_H

#include "base/lazy_list.h"
#include "base/map.h"
#include "value/tagged.h"

typedef enum {
  // These push an ID or a name.
  SP_IS_REF = SP_REF,
  SP_IS_CONSTANT = SP_CONSTANT,
  SP_IS_RESOURCE = SP_RESOURCE,
  // These push the type's name, and then:
  SP_IS_TAGGED = SP_TYPED, // the value that was saved for it; or a bind's data
  SP_IS_CLASSED,           // the table itself
  SP_IS_ENCODED,           // the type's encode function
  SP_IS_UNIQUE,            // the same, for a type with identity
  SP_IS_TRIMMED,           // a function that copies the table without its class library's keys
  // These push nothing.
  SP_IS_PLAIN,
  SP_IS_FOREIGN
} SpCategory;

typedef struct {
  int stand_ins; // stack slots, or zero: constant or resource -> its tagged table
  int types;     // metatable -> type
  int ctype_of;  // function: cdata -> type
  SpLazyList *anchors;
  SpMap by_metatable;
} SpCategories;

// Pushes the slots that it needs from `registry`, which may hold nil.
void sp_categories_open(SpCategories *categories, lua_State *L, int registry, SpLazyList *anchors);

SP_INLINE bool sp_may_stand_in(const SpCategories *categories, lua_State *L, int index) {
  return categories->stand_ins && sp_is_in_set(L, categories->stand_ins, index);
}

// Whether a table with this metatable, which may be NULL, is known to be of no type.
SP_INLINE bool sp_is_untyped(const SpCategories *categories, const void *metatable) {
  uint32_t known = metatable ? sp_map_get(&categories->by_metatable, sp_address_key(metatable)) : 1 + SP_IS_PLAIN;
  return known == 1 + SP_IS_PLAIN || known == 1 + SP_IS_FOREIGN;
}

// The category of the value at the absolute `index`, given its Lua type and its metatable.
SpCategory sp_category(SpCategories *categories, lua_State *L, int index, int type, const void *metatable);

// NULL for a value that has none.
SP_INLINE const void *sp_metatable_address(lua_State *L, int index) {
  const void *metatable = NULL;
  if (lua_getmetatable(L, index)) {
    metatable = lua_topointer(L, -1);
    lua_pop(L, 1);
  }
  return metatable;
}

#endif
