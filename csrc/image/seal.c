// An image to the body of a world's file: its document, then its directory. docs/format.md has the layout.
#include "image/image.h"
#include "value/edits.h"

// Siblings and roots mostly follow one another, so their numbers are written as steps.
static void put_step(lua_State *L, SpBuffer *out, uint32_t number, uint32_t *previous) {
  sp_buffer_add_varint(L, out, sp_zigzag((int64_t)number - *previous));
  *previous = number;
}

static void put_directory(lua_State *L, const SpImage *image, const SpIds *outside, SpBuffer *out, int gone) {
  uint32_t named_count = image->record_count + sp_id_count(outside);
  sp_buffer_add_varint(L, out, image->resource_count);
  sp_buffer_add_varint(L, out, image->record_count - image->resource_count);
  sp_buffer_add_varint(L, out, named_count - image->record_count);
  sp_buffer_add_varint(L, out, image->document.link_count - named_count);
  sp_buffer_add_varint(L, out, sp_id_count(&image->kind_names) - 1);
  for (uint32_t i = 1; i < sp_id_count(&image->kind_names); i++) {
    SpScalar name = sp_id_at(&image->kind_names, i);
    sp_buffer_add_varint(L, out, name.length);
    sp_buffer_add(L, out, name.text, name.length);
  }
  for (uint32_t i = 0; i < named_count; i++) {
    SpScalar id = i < image->record_count ? sp_id_at(image->ids, i) : sp_id_at(outside, i - image->record_count);
    sp_put_id(L, out, &id);
  }
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    sp_buffer_add_varint(L, out, sp_entry(image, i)->kind);
  }
  uint32_t previous = 0;
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    put_step(L, out, sp_entry(image, i)->parent, &previous);
  }
  previous = 0;
  sp_buffer_add_varint(L, out, SP_COUNT(uint32_t, image->roots));
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, image->roots); i++) {
    put_step(L, out, SP_ITEMS(uint32_t, image->roots)[i], &previous);
  }
  sp_buffer_add_varint(L, out, sp_rawlen(L, gone));
  sp_put_ids(L, out, gone);
}

enum { VIEW = 1 };

// The outside entries that a file names, and for each of the image's its number among those.
typedef struct {
  SpIds ids;
  SpBuffer numbers; // uint32_t
} Outside;

static void release_outside(void *outside) {
  sp_ids_free(&((Outside *)outside)->ids);
  sp_buffer_free(&((Outside *)outside)->numbers);
}

// Those that it names must come first, so the links to the others may have to move.
static void name_outside(lua_State *L, SpImage *image, Outside *outside) {
  uint32_t first = image->record_count;
  uint32_t count = sp_entry_count(image) - first;
  bool is_in_order = true;
  for (uint32_t i = 0; i < count; i++) {
    bool is_named = !image->is_live || sp_is_stashed(L, VIEW, first + i);
    uint32_t number = is_named ? sp_intern_id(L, &outside->ids, sp_id_at(image->ids, first + i)) : SP_NO_ENTRY;
    *SP_PUSH(L, uint32_t, outside->numbers) = number;
    is_in_order &= !is_named || number == i;
  }
  for (SpCursor cursor = sp_cursor(L, &image->document, 0); !is_in_order && cursor.at < cursor.end;) {
    SpToken token = sp_pass_token(&cursor);
    if (token.tag == SP_TAG_LINK && token.number >= first) {
      uint32_t number = SP_ITEMS(uint32_t, outside->numbers)[token.number - first];
      sp_put_u32(image->body.data + sp_offset(&cursor) - 4,
                 first + (number != SP_NO_ENTRY ? number : sp_id_count(&outside->ids)));
    }
  }
}

static int seal_body(lua_State *L) {
  Outside *outside = sp_take_state(L);
  SpImage *image = sp_view_image(L, VIEW);
  SpBuffer *body = &image->body;
  name_outside(L, image, outside);
  for (const SpEdit *edit = sp_first_edit(sp_box_field(L, VIEW, "edits")); edit->offset < body->size; edit++) {
    if (edit->action == SP_EDIT_CLOSE_GAPS) {
      body->data[edit->offset] = sp_as_list(body->data[edit->offset]);
    }
  }
  uint32_t document_size = (uint32_t)body->size;
  put_directory(L, image, &outside->ids, body, sp_push_field(L, VIEW, "gone"));
  sp_buffer_add_u32(L, body, document_size);
  SpBuffer *sealed = sp_push_buffer(L);
  *sealed = sp_buffer_take(body);
  sp_free_box(image);
  sp_push_integer(L, (int64_t)sealed->size);
  return 2;
}

int sp_seal(lua_State *L) {
  Outside outside = {0};
  return sp_run_and_release(L, seal_body, &outside, release_outside);
}
