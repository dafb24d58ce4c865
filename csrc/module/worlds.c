// What Lua asks of images. It counts their entries from 1.
#include "base/hash.h"
#include "module/functions.h"
#include "world/capture.h"
#include "world/check.h"
#include "world/directory.h"
#include "world/image.h"
#include "world/lookup.h"
#include "world/record_reader.h"
#include "world/records.h"
#include <stdio.h>

static void push_entry(lua_State *L, const SpImage *image, uint32_t number) {
  if (number < image->record_count) {
    sp_push_integer(L, number + 1);
  } else {
    lua_pushnil(L);
  }
}

// find(image, id): the entry of the object with that ID, or nil.
static int find(lua_State *L) {
  const SpImage *image = sp_to_image(L, 1);
  SpScalar id = sp_to_scalar(L, 2);
  push_entry(L, image, sp_is_id(&id) ? sp_index_find(image, &id) : SP_NO_ENTRY);
  return 1;
}

// match(saved, live): for each entry of the first image, the object of the second that has its ID; and the reverse.
static int match(lua_State *L) {
  const SpImage *saved = sp_to_image(L, 1);
  const SpImage *live = sp_to_image(L, 2);
  uint32_t count = live->indexed > 0 ? sp_entry_count(saved) : 0;
  lua_createtable(L, (int)count, 0);
  lua_createtable(L, (int)live->record_count, 0);
  uint32_t twin = 0;
  for (uint32_t i = saved->resource_count; i < count; i++) {
    const SpScalar *id = &sp_entry(saved, i)->id;
    // A world that has not changed much is in the same order. Of live objects with one ID, any will do.
    bool is_next = ++twin >= live->resource_count && twin < live->record_count &&
                   sp_compare_scalars(&sp_entry(live, twin)->id, id) == 0;
    twin = is_next ? twin : sp_index_find(live, id);
    if (twin < live->record_count) {
      sp_push_integer(L, twin + 1);
      lua_rawseti(L, -3, (int)i + 1);
      sp_push_integer(L, i + 1);
      lua_rawseti(L, -2, (int)twin + 1);
    }
  }
  return 2;
}

static void set_numbers(lua_State *L, const char *key, const SpBuffer *numbers) {
  sp_push_new_field(L, 1, key, SP_COUNT(uint32_t, *numbers));
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, *numbers); i++) {
    sp_push_integer(L, SP_ITEMS(uint32_t, *numbers)[i] + 1);
    lua_rawseti(L, -2, (int)i + 1);
  }
}

// add_columns(image): gives the image's table its `order`, `roots`, `parents` and `kind_numbers`.
static int add_columns(lua_State *L) {
  const SpImage *image = sp_to_image(L, 1);
  set_numbers(L, "order", &image->order);
  set_numbers(L, "roots", &image->roots);
  bool has_kindless = false;
  int parents = sp_push_new_field(L, 1, "parents", image->record_count);
  int kinds = sp_push_new_field(L, 1, "kind_numbers", image->record_count);
  for (uint32_t i = 0; i < image->record_count; i++) {
    sp_push_integer(L, sp_entry(image, i)->parent);
    lua_rawseti(L, parents, (int)i + 1);
    sp_push_integer(L, sp_entry(image, i)->kind);
    lua_rawseti(L, kinds, (int)i + 1);
    has_kindless |= i >= image->resource_count && sp_entry(image, i)->kind == 0;
  }
  lua_pushboolean(L, has_kindless);
  lua_setfield(L, 1, "has_kindless");
  return 0;
}

// pick(list, positions): a new list of the items at those positions.
static int pick(lua_State *L) {
  int count = (int)sp_rawlen(L, 2);
  lua_settop(L, 2);
  lua_createtable(L, count, 0);
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(L, 2, i);
    lua_rawgeti(L, 1, (int)lua_tointeger(L, -1));
    lua_rawseti(L, 3, i);
    lua_pop(L, 1);
  }
  return 1;
}

// highest_id(image): of those that a counter could have given; 0 if there is none.
static int highest_id(lua_State *L) {
  const SpImage *image = sp_to_image(L, 1);
  int64_t highest = 0;
  for (uint32_t i = 0; i < sp_entry_count(image); i++) {
    const SpScalar *id = &sp_entry(image, i)->id;
    if (id->type == SP_INTEGER && id->integer > highest && id->integer < INT64_C(1) << 52) {
      highest = id->integer;
    }
  }
  sp_push_integer(L, highest);
  return 1;
}

// describe(image, entry): `Actor "guard_7"`.
static int describe(lua_State *L) {
  SpMessage message;
  sp_message_start(&message);
  sp_say_entry(&message, sp_to_image(L, 1), (uint32_t)lua_tointeger(L, 2) - 1);
  lua_pushlstring(L, message.text, message.length);
  return 1;
}

// drop_records(image): frees them now, since the collector does not know how large they are.
static int drop_records(lua_State *L) {
  sp_image_drop_records(sp_to_image(L, 1));
  return 0;
}

// discard(image): the same, for all of it.
static int discard(lua_State *L) {
  sp_image_free(sp_to_image(L, 1));
  return 0;
}

// hash(text): sixteen hexadecimal digits.
static int hash(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  char digits[17];
  (void)snprintf(digits, sizeof digits, "%016llx", (unsigned long long)sp_hash(text, size));
  lua_pushstring(L, digits);
  return 1;
}

void sp_add_world_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"compile_kind", sp_compile_kind},
                                       {"capture", sp_capture},
                                       {"assemble", sp_assemble},
                                       {"open_image", sp_open_image},
                                       {"seal", sp_seal_image},
                                       {"check", sp_check},
                                       {"reader", sp_make_record_reader},
                                       {"spawn_blanks", sp_spawn_blanks},
                                       {"look_up", sp_look_up_one},
                                       {"look_up_all", sp_look_up_all},
                                       {"find", find},
                                       {"pick", pick},
                                       {"match", match},
                                       {"add_columns", add_columns},
                                       {"highest_id", highest_id},

                                       {"describe", describe},
                                       {"drop_records", drop_records},
                                       {"discard", discard},
                                       {"hash", hash},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
