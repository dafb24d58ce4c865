#include "world/image.h"

#define IMAGE "savepoint.image"

void sp_image_drop_records(SpImage *image) {
  sp_buffer_free(&image->body);
  sp_document_free(&image->document);
  sp_buffer_free(&image->frames);
}

void sp_image_free(SpImage *image) {
  sp_image_drop_records(image);
  sp_buffer_free(&image->entries);
  sp_buffer_free(&image->kinds);
  sp_buffer_free(&image->roots);
  sp_buffer_free(&image->order);
  sp_buffer_free(&image->index);
  *image = (SpImage){0};
}

static int collect_image(lua_State *L) {
  sp_image_free(lua_touserdata(L, 1));
  return 0;
}

SpImage *sp_push_image(lua_State *L) {
  lua_createtable(L, 0, 16);
  SpImage *image = sp_new_userdata(L, sizeof(SpImage));
  *image = (SpImage){0};
  // The metatable is registered only when it is complete, in case memory runs out half way.
  if (sp_getfield(L, LUA_REGISTRYINDEX, IMAGE) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, collect_image);
    lua_setfield(L, -2, "__gc");
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, IMAGE);
  }
  lua_setmetatable(L, -2);
  lua_setfield(L, -2, "handle");
  *SP_PUSH(L, SpImageKind, image->kinds) = (SpImageKind){0};
  return image;
}

SpImage *sp_to_image(lua_State *L, int table) {
  lua_getfield(L, table, "handle");
  SpImage *image = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return image;
}

void sp_scan_built_image(lua_State *L, SpImage *image) {
  if (image->unscanned) {
    image->document.shared.size = 0;
    for (SpCursor cursor = sp_cursor(L, &image->document, 0); cursor.at < cursor.end;) {
      sp_scan_value(&image->document, &cursor, UINT32_MAX);
    }
    image->unscanned = false;
  }
}

void sp_image_publish(lua_State *L, const SpImage *image, int table) {
  sp_push_integer(L, image->resource_count);
  lua_setfield(L, table, "resource_count");
  sp_push_integer(L, image->record_count);
  lua_setfield(L, table, "record_count");
  sp_push_integer(L, sp_entry_count(image));
  lua_setfield(L, table, "entry_count");
}

void sp_order_parents_first(lua_State *L, SpImage *image, bool forgives) {
  enum { WAITING, CLIMBED, PLACED };
  uint32_t count = image->record_count - image->resource_count;
  image->order.size = 0;
  // The objects' states borrow the room after their order.
  uint32_t *order =
      sp_buffer_extend_zeroed(L, &image->order, (size_t)count + image->record_count / 4 + 1, sizeof *order);
  uint8_t *states = (uint8_t *)(order + count);
  image->order.size = count * sizeof *order;
  uint32_t placed = 0;
  for (uint32_t first = image->resource_count; first < image->record_count; first++) {
    // Ancestors that are still waiting pile up from the far end, and then move over, eldest first.
    uint32_t pile = count;
    uint32_t at = first;
    while (at < image->record_count && states[at] == WAITING) {
      states[at] = CLIMBED;
      order[--pile] = at;
      at = sp_entry(image, at)->parent - 1;
    }
    if (at < image->record_count && states[at] == CLIMBED) {
      if (!forgives) {
        SpMessage message;
        sp_message_start(&message);
        sp_say(&message, at == order[pile] ? "it owns itself" : "it owns its own ancestor, ");
        if (at != order[pile]) {
          sp_say_entry(&message, image, order[pile]);
        }
        sp_fail_entry(L, image, at, "invalid", message.text);
      }
      sp_entry(image, order[pile])->parent = 0;
    }
    for (; pile < count; pile++) {
      states[order[pile]] = PLACED;
      order[placed++] = order[pile];
    }
  }
}

static void say_one(SpMessage *message, const SpImage *image, const SpEntry *entry) {
  const SpScalar *kind = &sp_kind_of(image, entry)->name;
  if (kind->type == SP_STRING) {
    sp_say_name(message, kind);
  } else {
    sp_say(message, entry->role == SP_ROLE_RESOURCE ? "resource" : "object");
  }
  sp_say(message, entry->id.type == SP_NONE ? " with no ID" : " ");
  if (entry->id.type != SP_NONE) {
    sp_say_scalar(message, &entry->id);
  }
}

void sp_say_entry(SpMessage *message, const SpImage *image, uint32_t number) {
  const SpEntry *entry = sp_entry(image, number);
  say_one(message, image, entry);
  if (entry->id.type == SP_NONE && entry->parent > 0) {
    sp_say(message, " in ");
    say_one(message, image, sp_entry(image, entry->parent - 1));
  }
}

void sp_fail_entry(lua_State *L, const SpImage *image, uint32_t number, const char *code, const char *rest) {
  SpMessage message;
  sp_message_start(&message);
  sp_say_entry(&message, image, number);
  sp_fail(L, code, "%s: %s", message.text, rest);
}

void sp_fail_two_owners(lua_State *L, SpMessage *where, const SpImage *image, uint32_t child) {
  sp_say_entry(where, image, child);
  sp_say(where, " has two owners: it already belongs to ");
  sp_say_entry(where, image, sp_entry(image, child)->parent - 1);
  sp_fail(L, "invalid", "%s", where->text);
}

void sp_fail_object_count(lua_State *L, uint32_t max_objects) {
  sp_fail(L, "limit", "there are more objects than the limit of %u", (unsigned)max_objects);
}
