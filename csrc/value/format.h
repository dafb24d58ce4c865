// The tags of the binary encoding, which docs/format.md specifies. Saved files depend on every number here.
#ifndef SP_FORMAT_H
#define SP_FORMAT_H

#include "base/buffer.h"
#include "base/scalar.h"

typedef enum {
  SP_TAG_NIL = 0x00,
  SP_TAG_FALSE = 0x01,
  SP_TAG_TRUE = 0x02,
  SP_TAG_INTEGER = 0x03,  // zigzag varint
  SP_TAG_FLOAT = 0x04,    // 8 bytes
  SP_TAG_STRING = 0x05,   // length, bytes
  SP_TAG_POOLED = 0x06,   // the number of a string in the pool
  SP_TAG_SAME = 0x07,     // the offset of an earlier, shared table
  SP_TAG_LINK = 0x08,     // 4 bytes: the number of an entry in a world's directory
  SP_TAG_REF = 0x09,      // an ID
  SP_TAG_CONSTANT = 0x0A, // the pool number of its name
  SP_TAG_RESOURCE = 0x0B, // the pool number of its name
  SP_TAG_TYPED = 0x0C,    // the pool number of its type's name, then a value
  SP_TAG_HELD = 0x0D,     // a value held by reference for a rollback; never in a file
  // Three ranges that hold a small length, pool number or integer in the tag itself.
  SP_TAG_SHORT_STRING = 0x10,
  SP_TAG_SHORT_POOLED = 0x30,
  SP_TAG_SHORT_INTEGER = 0x50,
  SP_TAG_ARRAY = 0x80,       // count, values
  SP_TAG_LIST = 0x81,        // the same, but it closes the gap that a dropped mention leaves
  SP_TAG_FLOATS = 0x82,      // count, 8 bytes each
  SP_TAG_INTEGERS = 0x83,    // count, zigzag varints
  SP_TAG_MAP = 0x84,         // count, 4 bytes of pair count, values, then keys and values in turn
  SP_TAG_SHAPED = 0x85,      // the number of a shape, a value for each of its keys
  SP_TAG_SHORT_SHAPED = 0x88 // the same, with the number in the tag
} SpTag;

enum {
  SP_SHARED_BIT = 0x40, // set on a table's tag if SP_TAG_SAME refers to it
  SP_SHORT_STRINGS = SP_TAG_SHORT_POOLED - SP_TAG_SHORT_STRING,
  SP_SHORT_POOLED = SP_TAG_SHORT_INTEGER - SP_TAG_SHORT_POOLED,
  SP_SHORT_INTEGERS = SP_TAG_ARRAY - SP_TAG_SHORT_INTEGER,
  SP_SHORT_SHAPES = SP_TAG_ARRAY + SP_SHARED_BIT - SP_TAG_SHORT_SHAPED
};

typedef struct {
  uint32_t bytes, depth, objects, id;
} SpLimits;

// Nil stands for the defaults, which spares a tiny value the look-ups.
static inline SpLimits sp_to_limits(lua_State *L, int table) {
  if (lua_isnil(L, table)) {
    return (SpLimits){.bytes = 1 << 30, .depth = 1000000, .objects = 10000000, .id = 256};
  }
  return (SpLimits){.bytes = sp_count_field(L, table, "bytes"),
                    .depth = sp_count_field(L, table, "depth"),
                    .objects = sp_count_field(L, table, "objects"),
                    .id = sp_count_field(L, table, "id")};
}

SP_INLINE void sp_put_tag(lua_State *L, SpBuffer *out, SpTag tag) {
  *(uint8_t *)sp_buffer_extend(L, out, 1) = (uint8_t)tag;
}

// Each sp_spell_ function writes at most this many bytes at `at`, where the caller has made room, and returns their
// end.
enum { SP_MOST_SPELT = 1 + SP_VARINT_MAX };

SP_INLINE uint8_t *sp_spell_numbered(uint8_t *at, SpTag tag, uint64_t number) {
  *at = (uint8_t)tag;
  return sp_put_varint(at + 1, number);
}

// A number below `count` goes in the tag, from `first` on.
SP_INLINE uint8_t *sp_spell_short(uint8_t *at, SpTag first, unsigned count, SpTag tag, uint64_t number) {
  *at = (uint8_t)(first + number);
  return number < count ? at + 1 : sp_spell_numbered(at, tag, number);
}

SP_INLINE uint8_t *sp_spell_shape(uint8_t *at, uint32_t shape) {
  return sp_spell_short(at, SP_TAG_SHORT_SHAPED, SP_SHORT_SHAPES, SP_TAG_SHAPED, shape);
}

SP_INLINE uint8_t *sp_spell_integer(uint8_t *at, int64_t integer) {
  *at = (uint8_t)(SP_TAG_SHORT_INTEGER + (uint64_t)integer);
  return (uint64_t)integer < SP_SHORT_INTEGERS ? at + 1 : sp_spell_numbered(at, SP_TAG_INTEGER, sp_zigzag(integer));
}

SP_INLINE uint8_t *sp_spell_float(uint8_t *at, double number) {
  *at = SP_TAG_FLOAT;
  return sp_put_float(at + 1, number);
}

SP_INLINE void sp_put_numbered(lua_State *L, SpBuffer *out, SpTag tag, uint64_t number) {
  sp_buffer_commit(out, sp_spell_numbered(sp_buffer_reserve(L, out, SP_MOST_SPELT), tag, number));
}

SP_INLINE void sp_put_shape(lua_State *L, SpBuffer *out, uint32_t shape) {
  sp_buffer_commit(out, sp_spell_shape(sp_buffer_reserve(L, out, SP_MOST_SPELT), shape));
}

SP_INLINE void sp_put_integer(lua_State *L, SpBuffer *out, int64_t integer) {
  sp_buffer_commit(out, sp_spell_integer(sp_buffer_reserve(L, out, SP_MOST_SPELT), integer));
}

SP_INLINE void sp_put_pooled(lua_State *L, SpBuffer *out, uint32_t number) {
  uint8_t *at = sp_buffer_reserve(L, out, SP_MOST_SPELT);
  sp_buffer_commit(out, sp_spell_short(at, SP_TAG_SHORT_POOLED, SP_SHORT_POOLED, SP_TAG_POOLED, number));
}

SP_INLINE void sp_put_string(lua_State *L, SpBuffer *out, const char *text, size_t length) {
  uint8_t *at = sp_buffer_reserve(L, out, SP_MOST_SPELT + length);
  at = sp_spell_short(at, SP_TAG_SHORT_STRING, SP_SHORT_STRINGS, SP_TAG_STRING, length);
  sp_buffer_commit(out, at + length);
  if (length > 0) {
    memcpy(at, text, length);
  }
}

SP_INLINE void sp_put_tagged_float(lua_State *L, SpBuffer *out, double number) {
  sp_buffer_commit(out, sp_spell_float(sp_buffer_reserve(L, out, SP_MOST_SPELT), number));
}

static inline void sp_put_id(lua_State *L, SpBuffer *out, const SpScalar *id) {
  if (id->type == SP_STRING) {
    sp_put_string(L, out, id->text, id->length);
  } else {
    sp_put_integer(L, out, id->integer);
  }
}

// Each ID of the Lua list at `list`, with no count.
static inline void sp_put_ids(lua_State *L, SpBuffer *out, int list) {
  for (int i = 1; sp_rawgeti(L, list, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    SpScalar id = sp_to_scalar(L, -1);
    sp_is_id(&id);
    sp_put_id(L, out, &id);
  }
  lua_pop(L, 1);
}

#endif
