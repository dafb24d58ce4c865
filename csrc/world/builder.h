// What a capture and a snapshot share in becoming an image: entries, records, and links by ID.
#ifndef SP_BUILDER_H
#define SP_BUILDER_H

#include "value/writer.h"
#include "world/image.h"

// A link that is written, but whose target's number is not known yet.
typedef struct {
  uint32_t offset, record;
} SpPendingRef;

typedef struct {
  SpWriter writer; // first, so that the writer's client can find the rest
  SpImage *image;
  int table, ids, kind_names; // stack slots: the image's table, and two of its lists
  uint32_t record;            // the entry whose record is being written
  SpBuffer refs;              // SpPendingRef
  SpLazyList ref_ids;         // the ID of each
  SpMap disowned;             // a live entry + 1 -> the unclaimed owner + 1 of a record that it has displaced
} SpBuilder;

// Pushes the image's table and the slots that the builder works in. The writer's options are set before this.
void sp_builder_open(SpBuilder *builder, lua_State *L, int registry, uint32_t expected_count);
void sp_builder_free(SpBuilder *builder);

SP_INLINE uint32_t sp_add_entry(SpBuilder *builder, SpRole role, uint32_t kind) {
  *SP_PUSH(builder->writer.L, SpEntry, builder->image->entries) = (SpEntry){.role = (uint8_t)role, .kind = kind};
  return sp_entry_count(builder->image) - 1;
}

// Pops the entry's ID, which `id` is the scalar of.
SP_INLINE void sp_set_id(SpBuilder *builder, uint32_t number, SpScalar id) {
  lua_State *L = builder->writer.L;
  if (id.type == SP_INTEGER) { // it may have been 3.0
    lua_pop(L, 1);
    sp_push_integer(L, id.integer);
  }
  lua_rawseti(L, builder->ids, (int)number + 1);
  sp_entry(builder->image, number)->id = id;
}

SP_INLINE void sp_begin_record(SpBuilder *builder, uint32_t number) {
  builder->record = number;
  sp_entry(builder->image, number)->offset = (uint32_t)builder->writer.out.size;
}

// Writes a link, and returns the offset of its number.
SP_INLINE uint32_t sp_put_link(SpBuilder *builder, uint32_t number) {
  uint8_t *at = sp_buffer_extend(builder->writer.L, &builder->writer.out, 5);
  *at = SP_TAG_LINK;
  sp_put_u32(at + 1, number);
  return (uint32_t)builder->writer.out.size - 4;
}

// Pops a name, and returns the number of the new kind.
uint32_t sp_add_kind(SpBuilder *builder, const SpKind *known);
void sp_add_root(SpBuilder *builder, uint32_t number);
void sp_write_empty_record(SpBuilder *builder);
// Points each ref at the entry with its ID. For an ID that none has, it adds one of the given role.
void sp_resolve_refs(SpBuilder *builder, SpRole role);
// Returns the entry with the ID that it pops, adding one of the given role if need be.
uint32_t sp_find_or_add(SpBuilder *builder, SpRole role);
// Hands the document to the image.
void sp_builder_finish(SpBuilder *builder);

#endif
