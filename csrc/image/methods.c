// What Lua may ask an image. types/core.lua says what each method returns.
#include "image/image.h"

enum { IMAGE = 1, ARGUMENT };

static int push_entry(lua_State *L, uint32_t number) {
  if (number == SP_NO_ENTRY) {
    lua_pushnil(L);
  } else {
    sp_push_integer(L, number + 1);
  }
  return 1;
}

static int counts(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  sp_push_integer(L, image->resource_count);
  sp_push_integer(L, image->record_count);
  sp_push_integer(L, sp_entry_count(image));
  return 3;
}

static int format(lua_State *L) {
  sp_push_integer(L, ((const SpImage *)sp_to_box(L, IMAGE))->format);
  return 1;
}

static int find(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  uint32_t number = sp_find_id(image->ids, sp_to_scalar(L, ARGUMENT));
  return push_entry(L, number < image->record_count ? number : SP_NO_ENTRY);
}

static int id(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  sp_push_id_at(L, image->ids, sp_to_entry(L, ARGUMENT));
  return 1;
}

static int ids(lua_State *L) {
  enum { LIST = ARGUMENT, FIRST, LAST, FOUND };
  lua_settop(L, FOUND);
  const SpImage *image = sp_to_box(L, IMAGE);
  bool has_list = lua_istable(L, LIST);
  uint32_t count = has_list ? (uint32_t)sp_rawlen(L, LIST) : sp_entry_count(image);
  if (lua_isnil(L, FOUND)) {
    lua_createtable(L, (int)count, 0);
  }
  uint32_t last = (uint32_t)luaL_optinteger(L, LAST, count);
  for (uint32_t i = (uint32_t)luaL_optinteger(L, FIRST, 1); i <= last; i++) {
    uint32_t number = i - 1;
    if (has_list) {
      lua_rawgeti(L, LIST, (int)i);
      number = sp_to_entry(L, -1);
      lua_pop(L, 1);
    }
    sp_push_id_at(L, image->ids, number);
    lua_rawseti(L, -2, (int)i);
  }
  return 1;
}

static int parent(lua_State *L) {
  return push_entry(L, sp_entry(sp_to_box(L, IMAGE), sp_to_entry(L, ARGUMENT))->parent - 1);
}

static int kind(lua_State *L) {
  sp_push_integer(L, sp_entry(sp_to_box(L, IMAGE), sp_to_entry(L, ARGUMENT))->kind);
  return 1;
}

static int kind_and_parent(lua_State *L) {
  const SpEntry *entry = sp_entry(sp_to_box(L, IMAGE), sp_to_entry(L, ARGUMENT));
  sp_push_integer(L, entry->kind);
  sp_push_integer(L, entry->parent);
  return 2;
}

static int kind_names(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  lua_createtable(L, (int)sp_id_count(&image->kind_names) - 1, 0);
  for (uint32_t i = 1; i < sp_id_count(&image->kind_names); i++) {
    sp_push_id_at(L, &image->kind_names, i);
    lua_rawseti(L, -2, (int)i);
  }
  return 1;
}

static int order(lua_State *L) {
  sp_push_entries(L, &((const SpImage *)sp_to_box(L, IMAGE))->order);
  return 1;
}

static int roots(lua_State *L) {
  sp_push_entries(L, &((const SpImage *)sp_to_box(L, IMAGE))->roots);
  return 1;
}

static int included(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  lua_newtable(L);
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    if (sp_is_included(sp_entry(image, i))) {
      lua_pushboolean(L, true);
      lua_rawseti(L, -2, (int)i + 1);
    }
  }
  return 1;
}

// Pushes a flag for each entry, counted from 1 as parents are.
static bool *push_members(lua_State *L, const SpImage *image) {
  return memset(sp_new_userdata(L, sp_entry_count(image) + 1), 0, sp_entry_count(image) + 1);
}

static int push_with_descendants(lua_State *L, const SpImage *image, bool *is_member) {
  lua_newtable(L);
  for (uint32_t i = 0, count = 0; i < SP_COUNT(uint32_t, image->order); i++) {
    uint32_t number = SP_ITEMS(uint32_t, image->order)[i];
    is_member[number + 1] |= is_member[sp_entry(image, number)->parent];
    if (is_member[number + 1]) {
      sp_push_integer(L, number + 1);
      lua_rawseti(L, -2, (int)++count);
    }
  }
  return 1;
}

static int family(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  bool *is_member = push_members(L, image);
  for (int i = 1; sp_rawgeti(L, ARGUMENT, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    is_member[sp_to_entry(L, -1) + 1] = true;
  }
  return push_with_descendants(L, image, is_member);
}

static int held_by_links(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  if (!sp_has_included(image)) {
    lua_newtable(L);
    return 1;
  }
  bool *is_member = push_members(L, image);
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    is_member[i + 1] = sp_is_included(sp_entry(image, i));
  }
  return push_with_descendants(L, image, is_member);
}

static int linked_outside(lua_State *L) {
  const SpImage *image = sp_to_box(L, IMAGE);
  lua_newtable(L);
  for (SpCursor cursor = sp_cursor(L, &image->document, 0); cursor.at < cursor.end;) {
    SpToken token = sp_pass_token(&cursor);
    if (token.tag == SP_TAG_LINK && token.number >= image->record_count && token.number < sp_entry_count(image)) {
      lua_pushboolean(L, true);
      lua_rawseti(L, -2, (int)token.number + 1);
    }
  }
  return 1;
}

static int describe(lua_State *L) {
  SpMessage message;
  sp_message_start(&message);
  sp_say_entry(&message, sp_to_box(L, IMAGE), sp_to_entry(L, ARGUMENT));
  lua_pushlstring(L, message.text, message.length);
  return 1;
}

const luaL_Reg SP_IMAGE_METHODS[] = {{"counts", counts},
                                     {"format", format},
                                     {"find", find},
                                     {"id", id},
                                     {"ids", ids},
                                     {"parent", parent},
                                     {"kind", kind},
                                     {"kind_and_parent", kind_and_parent},
                                     {"kind_names", kind_names},
                                     {"order", order},
                                     {"roots", roots},
                                     {"linked_outside", linked_outside},
                                     {"included", included},
                                     {"family", family},
                                     {"held_by_links", held_by_links},
                                     {"describe", describe},
                                     {NULL, NULL}};
