// A document is encoded values, followed by the strings and shapes that they share. This is how it is taken
// apart, one checked token at a time, for everything that reads one.
#ifndef SP_DOCUMENT_H
#define SP_DOCUMENT_H

#include "value/format.h"

typedef struct {
  uint32_t first_key, count;
} SpShape;

typedef struct {
  uint32_t start, end;
} SpExtent;

typedef struct {
  const uint8_t *start, *values_end;
  uint32_t string_count, shape_count;
  uint32_t link_count, held_count; // zero unless a world sets them
  SpBuffer strings;                // SpScalar
  SpBuffer shapes;                 // SpShape
  SpBuffer keys;                   // uint32_t: the shapes' keys, as pool numbers
  SpBuffer shared;                 // SpExtent of each shared table that sp_scan_value has passed
  SpBuffer scan_stack;
} SpDocument;

typedef struct {
  lua_State *L;
  const SpDocument *document;
  const uint8_t *at, *end;
} SpCursor;

// Short forms come back as their long tag, and a pooled string as SP_TAG_POOLED with its text.
typedef struct {
  SpTag tag;
  bool shared;
  uint32_t number;      // of a pooled string, name, shape, link or held value; or an offset
  uint32_t count;       // of the values that follow without keys
  uint32_t pairs;       // of the keys and values after those
  const uint32_t *keys; // of a shape
  SpScalar scalar;      // a value, an ID or a name
} SpToken;

void sp_document_open(lua_State *L, SpDocument *document, const uint8_t *bytes, size_t size);
void sp_document_free(SpDocument *document);

// Passes over one value, proving that it is well formed and noting its shared tables. It returns whether
// the value holds anything but scalars and tables written in place.
bool sp_scan_value(SpDocument *document, SpCursor *cursor, uint32_t max_depth);
// The scanned shared table that starts at `offset`; it fails if there is none.
const SpExtent *sp_find_shared(const SpCursor *cursor, uint32_t offset);

_Noreturn void sp_malformed(const SpCursor *cursor, const char *what);
_Noreturn void sp_fail_depth(lua_State *L, const char *where, uint32_t max_depth);
_Noreturn void sp_fail_inexact(lua_State *L, int64_t integer);
SpScalar sp_take_id(SpCursor *cursor);

static inline SpCursor sp_cursor(lua_State *L, const SpDocument *document, uint32_t offset) {
  return (SpCursor){L, document, document->start + offset, document->values_end};
}

SP_INLINE uint32_t sp_offset(const SpCursor *cursor) {
  return (uint32_t)(cursor->at - cursor->document->start);
}

SP_INLINE const SpScalar *sp_pooled(const SpDocument *document, uint32_t number) {
  return &SP_ITEMS(const SpScalar, document->strings)[number];
}

SP_INLINE const uint8_t *sp_take_bytes(SpCursor *cursor, uint64_t size) {
  if (size > (size_t)(cursor->end - cursor->at)) {
    sp_malformed(cursor, "a value runs past the end");
  }
  cursor->at += size;
  return cursor->at - size;
}

SP_INLINE uint64_t sp_take_varint(SpCursor *cursor) {
  uint64_t value;
  const uint8_t *next = sp_get_varint(cursor->at, cursor->end, &value);
  if (!next) {
    sp_malformed(cursor, "a number runs past the end");
  }
  cursor->at = next;
  return value;
}

SP_INLINE uint32_t sp_below(const SpCursor *cursor, uint64_t number, uint32_t count) {
  if (number >= count) {
    sp_malformed(cursor, "it refers to something that is not there");
  }
  return (uint32_t)number;
}

// Whatever is counted takes at least a byte each.
SP_INLINE uint32_t sp_fitting(const SpCursor *cursor, uint64_t count) {
  if (count > (size_t)(cursor->end - cursor->at)) {
    sp_malformed(cursor, "a count is larger than the bytes that are left");
  }
  return (uint32_t)count;
}

SP_INLINE uint32_t sp_take_count(SpCursor *cursor) {
  return sp_fitting(cursor, sp_take_varint(cursor));
}

SP_INLINE int64_t sp_take_integer(SpCursor *cursor) {
  int64_t integer = sp_unzigzag(sp_take_varint(cursor));
  if (!sp_holds_integer(integer)) {
    sp_fail_inexact(cursor->L, integer);
  }
  return integer;
}

SP_INLINE SpScalar sp_take_string(SpCursor *cursor, uint64_t length) {
  return sp_string_scalar((const char *)sp_take_bytes(cursor, length), (size_t)length);
}

// The next number of an SP_TAG_FLOATS or SP_TAG_INTEGERS table.
SP_INLINE SpScalar sp_take_packed(SpCursor *cursor, SpTag table) {
  if (table == SP_TAG_FLOATS) {
    return (SpScalar){.type = SP_FLOAT, .number = sp_get_float(sp_take_bytes(cursor, 8))};
  }
  return sp_integer_scalar(sp_take_integer(cursor));
}

SP_INLINE void sp_take_pooled(SpCursor *cursor, SpToken *token, SpTag tag, uint64_t number) {
  token->tag = tag;
  token->number = sp_below(cursor, number, cursor->document->string_count);
  token->scalar = *sp_pooled(cursor->document, token->number);
}

SP_INLINE void sp_take_table(SpCursor *cursor, SpToken *token, unsigned byte) {
  const SpDocument *document = cursor->document;
  unsigned tag = byte & ~(unsigned)SP_SHARED_BIT;
  token->shared = byte & SP_SHARED_BIT;
  token->pairs = 0;
  token->keys = NULL;
  if (tag >= SP_TAG_SHORT_SHAPED || tag == SP_TAG_SHAPED) {
    uint64_t number = tag == SP_TAG_SHAPED ? sp_take_varint(cursor) : tag - SP_TAG_SHORT_SHAPED;
    token->tag = SP_TAG_SHAPED;
    token->number = sp_below(cursor, number, document->shape_count);
    const SpShape *shape = &SP_ITEMS(const SpShape, document->shapes)[number];
    token->count = shape->count;
    token->keys = SP_ITEMS(const uint32_t, document->keys) + shape->first_key;
  } else if (tag <= SP_TAG_MAP) {
    token->tag = (SpTag)tag;
    token->count = sp_take_count(cursor);
    if (tag == SP_TAG_MAP) {
      token->pairs = sp_get_u32(sp_take_bytes(cursor, 4));
      sp_fitting(cursor, token->count + 2 * (uint64_t)token->pairs);
    }
  } else {
    sp_malformed(cursor, "an unknown tag");
  }
}

SP_INLINE void sp_take_token(SpCursor *cursor, SpToken *token) {
  unsigned byte = *sp_take_bytes(cursor, 1);
  if (byte == SP_TAG_FLOAT) {
    token->tag = SP_TAG_FLOAT;
    token->scalar = sp_take_packed(cursor, SP_TAG_FLOATS);
  } else if (byte >= SP_TAG_ARRAY) {
    sp_take_table(cursor, token, byte);
  } else if (byte >= SP_TAG_SHORT_INTEGER || byte == SP_TAG_INTEGER) {
    token->tag = SP_TAG_INTEGER;
    token->scalar = sp_integer_scalar(byte == SP_TAG_INTEGER ? sp_take_integer(cursor) : byte - SP_TAG_SHORT_INTEGER);
  } else if (byte >= SP_TAG_SHORT_POOLED || byte == SP_TAG_POOLED) {
    sp_take_pooled(cursor, token, SP_TAG_POOLED,
                   byte == SP_TAG_POOLED ? sp_take_varint(cursor) : byte - SP_TAG_SHORT_POOLED);
  } else if (byte >= SP_TAG_SHORT_STRING || byte == SP_TAG_STRING) {
    token->tag = SP_TAG_STRING;
    token->scalar = sp_take_string(cursor, byte == SP_TAG_STRING ? sp_take_varint(cursor) : byte - SP_TAG_SHORT_STRING);
  } else if (byte <= SP_TAG_TRUE) {
    token->tag = (SpTag)byte;
    token->scalar = (SpScalar){.type = byte == SP_TAG_NIL ? SP_NONE : SP_BOOLEAN, .integer = byte == SP_TAG_TRUE};
  } else if (byte == SP_TAG_LINK) {
    token->tag = SP_TAG_LINK;
    token->number = sp_below(cursor, sp_get_u32(sp_take_bytes(cursor, 4)), cursor->document->link_count);
  } else if (byte == SP_TAG_SAME || byte == SP_TAG_HELD) {
    uint32_t bound = byte == SP_TAG_SAME ? sp_offset(cursor) : cursor->document->held_count;
    token->tag = (SpTag)byte;
    token->number = sp_below(cursor, sp_take_varint(cursor), bound);
  } else if (byte == SP_TAG_REF) {
    token->tag = SP_TAG_REF;
    token->scalar = sp_take_id(cursor);
  } else if (byte <= SP_TAG_TYPED) {
    sp_take_pooled(cursor, token, (SpTag)byte, sp_take_varint(cursor));
  } else {
    sp_malformed(cursor, "an unknown tag");
  }
}

SP_INLINE bool sp_is_table(SpTag tag) {
  return tag >= SP_TAG_ARRAY;
}

SP_INLINE bool sp_is_scalar(SpTag tag) {
  return tag <= SP_TAG_POOLED;
}

// The same, of a value's first byte.
SP_INLINE bool sp_starts_scalar(uint8_t byte) {
  return byte <= SP_TAG_POOLED || (byte >= SP_TAG_SHORT_STRING && byte < SP_TAG_ARRAY);
}

SP_INLINE bool sp_is_packed(SpTag tag) {
  return tag == SP_TAG_FLOATS || tag == SP_TAG_INTEGERS;
}

// Takes a token, and the numbers of a packed table with it.
SP_INLINE SpToken sp_pass_token(SpCursor *cursor) {
  SpToken token = {0};
  sp_take_token(cursor, &token);
  for (; sp_is_packed(token.tag) && token.count > 0; token.count--) {
    sp_take_packed(cursor, token.tag);
  }
  return token;
}

// How many values lie directly in the one that the token starts.
SP_INLINE uint32_t sp_inner_count(const SpToken *token) {
  return token->tag == SP_TAG_TYPED ? 1 : token->count + 2 * token->pairs;
}

// Passes over a value that is known to be well formed.
void sp_skip_value(SpCursor *cursor);

#endif
