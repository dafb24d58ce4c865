#include "image/image.h"

enum { SCOPE = 1 };

static void release_image(void *box) {
  SpImage *image = box;
  sp_buffer_free(&image->body);
  sp_document_free(&image->document);
  sp_buffer_free(&image->entries);
  sp_release_ids(&image->ids);
  sp_ids_free(&image->kind_names);
  sp_buffer_free(&image->roots);
  sp_buffer_free(&image->order);
}

SpImage *sp_push_view(lua_State *L) {
  lua_createtable(L, 0, 16);
  SpImage *image = sp_push_box(L, sizeof *image, release_image, SCOPE, SP_IMAGE_METHODS);
  lua_setfield(L, -2, "image");
  sp_unshare_ids(L, &image->ids);
  sp_add_id(L, &image->kind_names, (SpScalar){.type = SP_NONE});
  return image;
}

SpCursor sp_record_cursor(lua_State *L, SpImage *image, uint32_t number) {
  if (image->needs_scan) { // put off until now, since most saves never read their records
    image->document.shared.size = 0;
    for (SpCursor cursor = sp_cursor(L, &image->document, 0); cursor.at < cursor.end;) {
      sp_scan_value(&image->document, &cursor, UINT32_MAX);
    }
    image->needs_scan = false;
  }
  return sp_cursor(L, &image->document, sp_entry(image, number)->offset);
}

void sp_push_entries(lua_State *L, const SpBuffer *numbers) {
  lua_createtable(L, (int)SP_COUNT(uint32_t, *numbers), 0);
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, *numbers); i++) {
    sp_push_integer(L, SP_ITEMS(uint32_t, *numbers)[i] + 1);
    lua_rawseti(L, -2, (int)i + 1);
  }
}

bool sp_is_stashed(lua_State *L, int view, uint32_t number) {
  int fates = sp_push_field(L, view, "fates");
  bool is_stashed = lua_istable(L, fates) && sp_rawgeti(L, fates, number + 1) == LUA_TSTRING &&
                    strcmp(lua_tostring(L, -1), "stashed") == 0;
  lua_settop(L, fates - 1);
  return is_stashed;
}

uint32_t sp_find_or_add(lua_State *L, SpImage *image, SpScalar id) {
  uint32_t number = sp_intern_id(L, image->ids, id);
  if (number == sp_entry_count(image)) {
    *SP_PUSH(L, SpEntry, image->entries) = (SpEntry){0};
  }
  return number;
}

void sp_add_root(lua_State *L, SpImage *image, uint32_t number) {
  SpEntry *entry = sp_entry(image, number);
  if (!(entry->flags & SP_ENTRY_ROOT)) {
    entry->flags |= SP_ENTRY_ROOT;
    *SP_PUSH(L, uint32_t, image->roots) = number;
  }
}

static SP_APART void refuse_id(lua_State *L, const SpImage *image, uint32_t number, uint32_t other, uint32_t most) {
  SpMessage message;
  sp_message_start(&message);
  if (other == SP_NO_ENTRY) {
    sp_say(&message, "its ID is longer than the limit of %u bytes", (unsigned)most);
    sp_fail_entry(L, image, number, "limit", message.text);
  }
  sp_say_entry_and_place(&message, image, number);
  sp_say(&message, ": duplicate ID: it is also that of ");
  sp_say_entry_and_place(&message, image, other);
  bool may_be_counted = sp_id_at(image->ids, number).type == SP_INTEGER;
  sp_fail(L, "invalid", "%s%s", message.text,
          may_be_counted ? "; if they were numbered in separate runs or worlds, use ids = \"uuid\"" : "");
}

void sp_index_object(lua_State *L, SpImage *image, uint32_t number, uint32_t max_bytes) {
  uint32_t other = sp_index_id(L, image->ids, number);
  if (other != SP_NO_ENTRY || sp_id_at(image->ids, number).length > max_bytes) {
    refuse_id(L, image, number, other, max_bytes);
  }
}

void sp_set_body(lua_State *L, SpImage *image, SpBuffer *document) {
  image->body = sp_buffer_take(document);
  sp_document_open(L, &image->document, image->body.data, image->body.size);
  image->document.link_count = sp_entry_count(image);
}

static SP_APART void refuse_circle(lua_State *L, const SpImage *image, uint32_t owner, uint32_t ancestor) {
  SpMessage message;
  sp_message_start(&message);
  sp_say(&message, owner == ancestor ? "it owns itself" : "it owns its own ancestor, ");
  if (owner != ancestor) {
    sp_say_entry(&message, image, ancestor);
  }
  sp_fail_entry(L, image, owner, "invalid", message.text);
}

void sp_order_objects(lua_State *L, const SpImage *image, SpEntry *entries, SpBuffer *order, bool forgives) {
  enum { WAITING, CLIMBED, PLACED };
  uint32_t count = image->record_count - image->resource_count;
  // The objects' states borrow the room after their order.
  uint32_t *list = sp_buffer_extend_zeroed(L, order, (size_t)count + image->record_count / 4 + 1, sizeof *list);
  uint8_t *states = (uint8_t *)(list + count);
  order->size = count * sizeof *list;
  uint32_t placed = 0;
  for (uint32_t first = image->resource_count; first < image->record_count; first++) {
    // Ancestors that are still waiting pile up from the far end, and then move over, eldest first.
    uint32_t pile = count;
    uint32_t at = first;
    for (; at < image->record_count && states[at] == WAITING; at = entries[at].parent - 1) {
      states[at] = CLIMBED;
      list[--pile] = at;
    }
    if (at < image->record_count && states[at] == CLIMBED) {
      if (!forgives) {
        refuse_circle(L, image, at, list[pile]);
      }
      entries[list[pile]].parent = 0;
    }
    for (; pile < count; pile++) {
      states[list[pile]] = PLACED;
      list[placed++] = list[pile];
    }
  }
}
