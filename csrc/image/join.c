// Two images to one. Their records are copied token by token, with numbers that fit the new image.
#include "image/builder.h"
#include "value/edits.h"

enum { SCOPE = 1, FIRST, SECOND };

typedef struct {
  const SpImage *image;
  const SpEdit *edit;                 // the next
  uint32_t next;                      // its first entry that has no place yet
  uint32_t first_string, first_shape; // in the new document
  SpBuffer numbers;                   // uint32_t: each entry's, in the new image
  SpMap offsets;                      // a shared table's + 1 -> its new one + 1
} Source;

typedef struct {
  SpBox box;
  lua_State *L;
  SpImage *image;
  Source sources[2];
  SpBuffer out;
} Join;

static void release_join(void *box) {
  Join *join = box;
  for (int i = 0; i < 2; i++) {
    sp_buffer_free(&join->sources[i].numbers);
    sp_map_free(&join->sources[i].offsets);
  }
  sp_buffer_free(&join->out);
}

// The source of the next entry: resources go by name, and then come the objects of each in turn.
static Source *next_source(Join *join) {
  Source *first = &join->sources[0];
  Source *second = &join->sources[1];
  if (second->next >= second->image->resource_count) {
    return first->next < first->image->record_count ? first : second;
  }
  if (first->next >= first->image->resource_count) {
    return second;
  }
  SpScalar first_name = sp_id_at(first->image->ids, first->next);
  SpScalar second_name = sp_id_at(second->image->ids, second->next);
  return sp_compare_scalars(&first_name, &second_name) < 0 ? first : second;
}

static void add_entries(Join *join) {
  lua_State *L = join->L;
  SpImage *image = join->image;
  for (uint32_t number = 0; number < image->record_count; number++) {
    Source *source = next_source(join);
    SpScalar kind = sp_id_at(&source->image->kind_names, sp_entry(source->image, source->next)->kind);
    sp_add_entry(L, image, kind.type == SP_NONE ? 0 : sp_intern_id(L, &image->kind_names, kind),
                 sp_id_at(source->image->ids, source->next++));
    *SP_PUSH(L, uint32_t, source->numbers) = number;
    if (number >= image->resource_count) {
      sp_index_object(L, image, number, UINT32_MAX);
    }
  }
}

static void add_stashed(Join *join, const Source *source, int view) {
  for (uint32_t i = source->image->record_count; i < sp_entry_count(source->image); i++) {
    if (sp_is_stashed(join->L, view, i)) {
      sp_find_or_add(join->L, join->image, sp_id_at(source->image->ids, i));
    }
  }
}

// Whatever else the new image lacks becomes its one dropped entry, which comes after all others.
static void link_entries(Join *join, Source *source) {
  SpImage *image = join->image;
  const SpImage *old = source->image;
  for (uint32_t i = old->record_count; i < sp_entry_count(old); i++) {
    uint32_t found = sp_find_id(image->ids, sp_id_at(old->ids, i));
    *SP_PUSH(join->L, uint32_t, source->numbers) = found != SP_NO_ENTRY ? found : sp_entry_count(image);
  }
  const uint32_t *numbers = SP_ITEMS(uint32_t, source->numbers);
  for (uint32_t i = 0; i < old->record_count; i++) {
    uint32_t parent = sp_entry(old, i)->parent;
    sp_entry(image, numbers[i])->parent = parent > 0 ? numbers[parent - 1] + 1 : 0;
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, old->roots); i++) {
    sp_add_root(join->L, image, numbers[SP_ITEMS(uint32_t, old->roots)[i]]);
  }
  source->next = 0;
}

static void copy_token(Join *join, Source *source, SpCursor *cursor) {
  lua_State *L = join->L;
  SpBuffer *out = &join->out;
  uint32_t offset = sp_offset(cursor);
  uint32_t new_offset = (uint32_t)out->size;
  unsigned actions = sp_edit_actions(&source->edit, offset);
  SpToken token = sp_pass_token(cursor);
  if (token.tag == SP_TAG_LINK) {
    uint32_t target = SP_ITEMS(uint32_t, source->numbers)[token.number];
    sp_put_link(L, out, actions & SP_EDIT_DROP ? sp_entry_count(join->image) : target);
  } else if (token.tag == SP_TAG_SAME) {
    sp_put_numbered(L, out, SP_TAG_SAME, sp_map_get(&source->offsets, token.number + 1) - 1);
  } else if (token.tag == SP_TAG_SHAPED) {
    sp_put_shape(L, out, source->first_shape + token.number);
  } else if (token.tag == SP_TAG_POOLED || (token.tag >= SP_TAG_CONSTANT && token.tag <= SP_TAG_TYPED)) {
    sp_put_numbered(L, out, token.tag, source->first_string + token.number);
  } else {
    sp_buffer_add(L, out, cursor->document->start + offset, sp_offset(cursor) - offset);
  }
  if (actions & SP_EDIT_CLOSE_GAPS) {
    out->data[new_offset] = sp_as_list(out->data[new_offset]);
  }
  if (token.shared) {
    out->data[new_offset] |= SP_SHARED_BIT;
    sp_map_set(L, &source->offsets, offset + 1, new_offset + 1);
    join->image->needs_scan = true;
  }
}

static void copy_record(Join *join, uint32_t number) {
  Source *source = next_source(join);
  const SpImage *old = source->image;
  SpCursor cursor = sp_cursor(join->L, &old->document, sp_entry(old, source->next++)->offset);
  if (source->next < old->record_count) {
    cursor.end = old->document.start + sp_entry(old, source->next)->offset;
  }
  sp_entry(join->image, number)->offset = (uint32_t)join->out.size;
  while (cursor.at < cursor.end) {
    copy_token(join, source, &cursor);
  }
}

// The second's strings and shapes come after the first's.
static void put_dictionary(Join *join) {
  lua_State *L = join->L;
  SpBuffer *out = &join->out;
  const Source *end = join->sources + 2;
  uint32_t values_size = (uint32_t)out->size;
  sp_buffer_add_varint(L, out, end[-1].first_string + end[-1].image->document.string_count);
  for (const Source *source = join->sources; source < end; source++) {
    for (uint32_t i = 0; i < source->image->document.string_count; i++) {
      const SpScalar *string = sp_pooled(&source->image->document, i);
      sp_buffer_add_varint(L, out, string->length);
      sp_buffer_add(L, out, string->text, string->length);
    }
  }
  sp_buffer_add_varint(L, out, end[-1].first_shape + end[-1].image->document.shape_count);
  for (const Source *source = join->sources; source < end; source++) {
    const SpDocument *document = &source->image->document;
    for (uint32_t i = 0; i < document->shape_count; i++) {
      const SpShape *shape = &SP_ITEMS(const SpShape, document->shapes)[i];
      sp_buffer_add_varint(L, out, shape->count);
      for (uint32_t key = shape->first_key; key < shape->first_key + shape->count; key++) {
        sp_buffer_add_varint(L, out, source->first_string + SP_ITEMS(const uint32_t, document->keys)[key]);
      }
    }
  }
  sp_buffer_add_u32(L, out, values_size);
}

int sp_join_images(lua_State *L) {
  Join *join = sp_push_box(L, sizeof *join, release_join, SCOPE, NULL);
  SpImage *image = join->image = sp_push_view(L);
  join->L = L;
  for (int i = 0; i < 2; i++) {
    const SpImage *old = join->sources[i].image = sp_view_image(L, FIRST + i);
    join->sources[i].edit = sp_first_edit(sp_box_field(L, FIRST + i, "edits"));
    image->resource_count += old->resource_count;
    image->record_count += old->record_count;
    image->format = old->format > image->format ? old->format : image->format;
  }
  join->sources[1].first_string = join->sources[0].image->document.string_count;
  join->sources[1].first_shape = join->sources[0].image->document.shape_count;
  add_entries(join);
  add_stashed(join, &join->sources[0], FIRST);
  add_stashed(join, &join->sources[1], SECOND);
  link_entries(join, &join->sources[0]);
  link_entries(join, &join->sources[1]);
  for (uint32_t number = 0; number < image->record_count; number++) {
    copy_record(join, number);
  }
  put_dictionary(join);
  if (join->out.size > SP_MAX_BYTES) {
    sp_fail_size(L, SP_MAX_BYTES);
  }
  sp_order_objects(L, image, SP_ITEMS(SpEntry, image->entries), &image->order, false);
  sp_set_body(L, image, &join->out);
  image->document.link_count++;
  return 1;
}
