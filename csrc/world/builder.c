#include "world/builder.h"

static void say_record(const SpWriter *writer, SpMessage *message) {
  const SpBuilder *builder = (const SpBuilder *)writer;
  sp_say_entry(message, builder->image, builder->record);
  sp_say(message, ": ");
}

static void write_ref(SpWriter *writer, int id) {
  SpBuilder *builder = (SpBuilder *)writer;
  if (!writer->visited) {
    SpPendingRef ref = {sp_put_link(builder, 0), builder->record};
    *SP_PUSH(writer->L, SpPendingRef, builder->refs) = ref;
    lua_pushvalue(writer->L, id);
    sp_lazy_list_add(writer->L, &builder->ref_ids);
  }
}

static void note_sharing(SpWriter *writer, int index) {
  (void)index;
  ((SpBuilder *)writer)->image->unscanned = true;
}

void sp_builder_open(SpBuilder *builder, lua_State *L, int registry, uint32_t expected_count) {
  builder->image = sp_push_image(L);
  builder->table = lua_gettop(L);
  builder->ids = sp_push_new_field(L, builder->table, "ids", expected_count);
  builder->kind_names = sp_push_new_field(L, builder->table, "kind_names", 4);
  builder->ref_ids = sp_lazy_list(L);
  builder->writer.client =
      (SpWriterClient){.write_ref = write_ref, .met_again = note_sharing, .say_subject = say_record};
  sp_writer_open(&builder->writer, L, registry);
}

void sp_builder_free(SpBuilder *builder) {
  sp_writer_free(&builder->writer);
  sp_buffer_free(&builder->refs);
  sp_map_free(&builder->disowned);
}

uint32_t sp_add_kind(SpBuilder *builder, const SpKind *known) {
  lua_State *L = builder->writer.L;
  uint32_t number = SP_COUNT(SpImageKind, builder->image->kinds);
  SpImageKind kind = {sp_to_scalar(L, -1), known};
  lua_rawseti(L, builder->kind_names, (int)number);
  *SP_PUSH(L, SpImageKind, builder->image->kinds) = kind;
  return number;
}

void sp_add_root(SpBuilder *builder, uint32_t number) {
  SpEntry *entry = sp_entry(builder->image, number);
  if (!(entry->flags & SP_ENTRY_ROOT)) {
    entry->flags |= SP_ENTRY_ROOT;
    *SP_PUSH(builder->writer.L, uint32_t, builder->image->roots) = number;
  }
}

void sp_write_empty_record(SpBuilder *builder) {
  sp_put_numbered(builder->writer.L, &builder->writer.out, SP_TAG_ARRAY, 0);
}

uint32_t sp_find_or_add(SpBuilder *builder, SpRole role) {
  lua_State *L = builder->writer.L;
  SpScalar id = sp_to_scalar(L, -1);
  sp_make_integer(&id);
  uint32_t number = sp_index_find(builder->image, &id);
  if (number != SP_NO_ENTRY) {
    lua_pop(L, 1);
    return number;
  }
  number = sp_add_entry(builder, role, 0);
  sp_set_id(builder, number, id);
  sp_index_add(L, builder->image, number);
  return number;
}

// As sp_find_or_add. A long ID may be mentioned many times, so its entry is kept in the table at `known`.
static uint32_t find_target(SpBuilder *builder, SpRole role, int known) {
  enum { LONG_ID = 256 };
  lua_State *L = builder->writer.L;
  if (lua_type(L, -1) != LUA_TSTRING || sp_rawlen(L, -1) <= LONG_ID) {
    return sp_find_or_add(builder, role);
  }
  lua_pushvalue(L, -1);
  if (sp_rawget(L, known) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_pushvalue(L, -1);
    sp_push_integer(L, sp_find_or_add(builder, role));
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, known);
  }
  uint32_t target = (uint32_t)lua_tointeger(L, -1);
  lua_pop(L, 2);
  return target;
}

void sp_resolve_refs(SpBuilder *builder, SpRole role) {
  lua_State *L = builder->writer.L;
  if (builder->refs.size == 0) {
    return;
  }
  lua_newtable(L);
  int known = lua_gettop(L);
  for (uint32_t i = 0; i < SP_COUNT(SpPendingRef, builder->refs); i++) {
    const SpPendingRef *ref = &SP_ITEMS(SpPendingRef, builder->refs)[i];
    lua_rawgeti(L, builder->ref_ids.slot, (int)i + 1);
    uint32_t target = find_target(builder, role, known);
    if (sp_map_get(&builder->disowned, target + 1) == ref->record + 1) {
      SpEntry live = *sp_entry(builder->image, target);
      target = sp_add_entry(builder, SP_ROLE_DEAD, live.kind);
      sp_entry(builder->image, target)->id = live.id;
      sp_entry(builder->image, target)->parent = ref->record + 1;
    }
    sp_put_u32(builder->writer.out.data + ref->offset, target);
  }
  lua_pop(L, 1);
}

void sp_builder_finish(SpBuilder *builder) {
  SpWriter *writer = &builder->writer;
  SpImage *image = builder->image;
  sp_writer_finish(writer);
  image->body = sp_buffer_take(&writer->out);
  sp_document_open(writer->L, &image->document, image->body.data, image->body.size);
  image->document.link_count = sp_entry_count(image);
  image->document.held_count = (uint32_t)writer->held.count;
  sp_image_publish(writer->L, image, builder->table);
}
