#include "image/builder.h"

static void say_record(const SpWriter *writer, SpMessage *message) {
  const SpBuilder *builder = sp_builder_of(writer);
  sp_say_subject(message, builder->image, builder->record);
}

static void write_ref(SpWriter *writer, int id) {
  SpBuilder *builder = sp_builder_of(writer);
  if (!writer->visited) {
    uint32_t offset = sp_put_link(writer->L, &writer->out, 0);
    *SP_PUSH(writer->L, uint32_t, builder->refs) = offset;
    lua_pushvalue(writer->L, id);
    sp_lazy_list_add(writer->L, &builder->ref_ids);
  }
}

static void note_sharing(SpWriter *writer, int index, uint32_t offset) {
  (void)index;
  (void)offset;
  ((SpBuilder *)sp_builder_of(writer))->image->needs_scan = true;
}

void sp_builder_open(SpBuilder *builder, lua_State *L, int registry, SpWriterOptions options) {
  builder->image = sp_push_view(L);
  builder->view = lua_gettop(L);
  builder->ref_ids = sp_lazy_list(L);
  builder->writer.options = options;
  builder->writer.client =
      (SpWriterClient){.write_ref = write_ref, .met_again = note_sharing, .say_subject = say_record};
  sp_writer_open(&builder->writer, L, registry);
}

void sp_builder_free(void *builder) {
  sp_writer_free(&((SpBuilder *)builder)->writer);
  sp_buffer_free(&((SpBuilder *)builder)->refs);
}

void sp_write_empty_record(SpBuilder *builder) {
  sp_put_numbered(builder->writer.L, &builder->writer.out, SP_TAG_ARRAY, 0);
}

bool sp_write_data(SpBuilder *builder, int index, const char *what) {
  lua_State *L = builder->writer.L;
  if (!lua_istable(L, index) || lua_getmetatable(L, index)) {
    SpMessage message;
    sp_writer_locate(&builder->writer, &message);
    sp_say(&message, "%s: expected a plain table, got ", what);
    sp_say_value(&message, L, index);
    sp_say(&message, lua_istable(L, index) ? " with a metatable" : "");
    sp_complain(L, builder->writer.options.complaints, builder->record + 1, &message);
    return false;
  }
  sp_write_copy(&builder->writer, index);
  return true;
}

// Pops an ID, and returns its entry. A long one may be mentioned many times, so the table at `known` remembers it.
static uint32_t find_target(SpBuilder *builder, int known) {
  enum { LONG_ID = 256 };
  lua_State *L = builder->writer.L;
  SpScalar id = sp_to_scalar(L, -1);
  uint32_t target = SP_NO_ENTRY;
  if (id.length > LONG_ID) {
    lua_pushvalue(L, -1);
    lua_rawget(L, known);
    target = sp_to_entry(L, -1);
    lua_pop(L, 1);
  }
  target = target != SP_NO_ENTRY ? target : sp_find_or_add(L, builder->image, id);
  if (id.length > LONG_ID) {
    sp_push_integer(L, target + 1);
    lua_rawset(L, known);
  }
  lua_settop(L, known);
  return target;
}

void sp_builder_finish(SpBuilder *builder) {
  SpWriter *writer = &builder->writer;
  lua_State *L = writer->L;
  SpImage *image = builder->image;
  image->has_refs = builder->refs.size > 0;
  if (image->has_refs) {
    lua_newtable(L);
  }
  for (uint32_t i = 0; i < SP_COUNT(uint32_t, builder->refs); i++) {
    lua_rawgeti(L, builder->ref_ids.slot, (int)i + 1);
    sp_put_u32(writer->out.data + SP_ITEMS(uint32_t, builder->refs)[i], find_target(builder, lua_gettop(L) - 1));
  }
  sp_order_objects(L, image, SP_ITEMS(SpEntry, image->entries), &image->order, writer->options.holds_foreign);
  sp_writer_finish(writer);
  sp_set_body(L, image, &writer->out);
  image->format = sp_has_included(image) ? 2 : writer->format;
  image->table_count = (uint32_t)writer->anchors.count;
  image->document.held_count = (uint32_t)writer->held.count;
  lua_pushvalue(L, builder->view);
}
