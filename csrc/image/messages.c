// How messages name an image's entries.
#include "image/image.h"

static void say_name(SpMessage *message, const SpImage *image, uint32_t number) {
  SpScalar kind = sp_id_at(&image->kind_names, sp_entry(image, number)->kind);
  SpScalar id = sp_id_at(image->ids, number);
  if (kind.type == SP_STRING) {
    sp_say_name(message, &kind);
  } else {
    sp_say(message, number < image->resource_count ? "resource" : "object");
  }
  sp_say(message, id.type == SP_NONE ? " with no ID" : " ");
  if (id.type != SP_NONE) {
    sp_say_scalar(message, &id);
  }
}

static void say_parent(SpMessage *message, const SpImage *image, uint32_t number) {
  if (sp_entry(image, number)->parent > 0) {
    sp_say(message, " in ");
    say_name(message, image, sp_entry(image, number)->parent - 1);
  }
}

void sp_say_entry(SpMessage *message, const SpImage *image, uint32_t number) {
  say_name(message, image, number);
  if (sp_id_at(image->ids, number).type == SP_NONE) {
    say_parent(message, image, number);
  }
}

void sp_say_entry_and_place(SpMessage *message, const SpImage *image, uint32_t number) {
  uint32_t parent = sp_entry(image, number)->parent;
  uint32_t position = 1; // among the roots or its siblings, in the order that they were met
  for (uint32_t i = image->resource_count; i < number; i++) {
    position += sp_entry(image, i)->parent == parent;
  }
  say_name(message, image, number);
  if (image->is_live && sp_is_included(sp_entry(image, number))) {
    sp_say(message, " (only linked to");
  } else if (image->is_live) {
    sp_say(message, parent > 0 ? " (child %u" : " (root %u", (unsigned)position);
  } else {
    sp_say(message, " (record %u", (unsigned)(number - image->resource_count + 1));
  }
  say_parent(message, image, number);
  sp_say(message, ")");
}

void sp_say_subject(SpMessage *message, const SpImage *image, uint32_t number) {
  sp_message_start(message);
  sp_say_entry(message, image, number);
  sp_say(message, ": ");
  message->path_start = message->path_end = message->length;
}

void sp_fail_entry(lua_State *L, const SpImage *image, uint32_t number, const char *code, const char *rest) {
  SpMessage message;
  sp_say_subject(&message, image, number);
  sp_fail(L, code, "%s%s", message.text, rest);
}

void sp_say_two_owners(SpMessage *message, const SpImage *image, uint32_t child, uint32_t owner) {
  sp_say_entry(message, image, child);
  sp_say(message, " has two owners: it already belongs to ");
  sp_say_entry(message, image, owner);
}

void sp_fail_object_count(lua_State *L, uint32_t max_objects) {
  sp_fail(L, "limit", "there are more objects than the limit of %u", (unsigned)max_objects);
}
