// What a walk and a snapshot share in becoming an image: records, and links by ID.
#ifndef SP_BUILDER_H
#define SP_BUILDER_H

#include "image/image.h"
#include "value/writer.h"

typedef struct {
  SpTask task;
  SpWriter writer;
  SpImage *image;
  int view;           // a stack slot
  uint32_t record;    // the entry whose record is being written
  SpBuffer refs;      // uint32_t: the offset of each link whose target is known only by its ID
  SpLazyList ref_ids; // those IDs
} SpBuilder;

// The builder that a writer's client is working for.
SP_INLINE void *sp_builder_of(const SpWriter *writer) {
  return (char *)writer - offsetof(SpBuilder, writer);
}

// Pushes the new image's view, and the slots that the builder works in.
void sp_builder_open(SpBuilder *builder, lua_State *L, int registry, SpWriterOptions options);
void sp_builder_free(void *builder);

SP_INLINE void sp_begin_record(SpBuilder *builder, uint32_t number) {
  builder->record = number;
  builder->writer.subject = number + 1;
  sp_entry(builder->image, number)->offset = (uint32_t)builder->writer.out.size;
}

// Writes a link, and returns the offset of its number.
SP_INLINE uint32_t sp_put_link(lua_State *L, SpBuffer *out, uint32_t number) {
  uint8_t *at = sp_buffer_extend(L, out, 5);
  *at = SP_TAG_LINK;
  sp_put_u32(at + 1, number);
  return (uint32_t)out->size - 4;
}

SP_INLINE uint32_t sp_add_object(SpBuilder *builder, uint32_t kind, SpScalar id) {
  uint32_t number = sp_add_entry(builder->writer.L, builder->image, kind, id);
  if (number - builder->image->resource_count >= builder->writer.options.limits.objects) {
    sp_fail_object_count(builder->writer.L, builder->writer.options.limits.objects);
  }
  return number;
}

void sp_write_empty_record(SpBuilder *builder);
// Writes the table at `index` as the record that has been begun, if it is a plain one, and else complains.
bool sp_write_data(SpBuilder *builder, int index, const char *what);
// Points each ref at its entry, orders the objects, and hands the document to the image.
void sp_builder_finish(SpBuilder *builder);

#endif
