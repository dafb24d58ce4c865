#include "value/document.h"

void sp_malformed(const SpCursor *cursor, const char *what) {
  sp_fail(cursor->L, "corrupt", "malformed data at byte %u: %s", (unsigned)sp_offset(cursor), what);
}

void sp_fail_depth(lua_State *L, const char *where, uint32_t max_depth) {
  sp_fail(L, "limit", "%stables are nested deeper than the limit of %u", where, (unsigned)max_depth);
}

void sp_fail_inexact(lua_State *L, int64_t integer) {
  sp_fail(L, "invalid", "this Lua cannot hold the integer %lld exactly", (long long)integer);
}

SpScalar sp_take_id(SpCursor *cursor) {
  unsigned byte = *sp_take_bytes(cursor, 1);
  if (byte == SP_TAG_INTEGER) {
    return sp_integer_scalar(sp_take_integer(cursor));
  }
  if (byte >= SP_TAG_SHORT_INTEGER && byte < SP_TAG_ARRAY) {
    return sp_integer_scalar(byte - SP_TAG_SHORT_INTEGER);
  }
  if (byte == SP_TAG_STRING || (byte >= SP_TAG_SHORT_STRING && byte < SP_TAG_SHORT_POOLED)) {
    SpScalar id = sp_take_string(cursor, byte == SP_TAG_STRING ? sp_take_varint(cursor) : byte - SP_TAG_SHORT_STRING);
    if (sp_is_id(&id)) {
      return id;
    }
  }
  sp_malformed(cursor, "expected an ID");
}

static void take_shapes(SpDocument *document, SpCursor *cursor) {
  lua_State *L = cursor->L;
  for (uint32_t left = sp_take_count(cursor); left > 0; left--) {
    SpShape shape = {.first_key = SP_COUNT(uint32_t, document->keys), .count = sp_take_count(cursor)};
    if (shape.count == 0) {
      sp_malformed(cursor, "a shape has no keys");
    }
    for (uint32_t i = 0; i < shape.count; i++) {
      uint32_t key = sp_below(cursor, sp_take_varint(cursor), document->string_count);
      *SP_PUSH(L, uint32_t, document->keys) = key;
    }
    *SP_PUSH(L, SpShape, document->shapes) = shape;
    document->shape_count++;
  }
}

void sp_document_open(lua_State *L, SpDocument *document, const uint8_t *bytes, size_t size) {
  if (size < 4 || sp_get_u32(bytes + size - 4) > size - 4) {
    sp_fail(L, "corrupt", "malformed data: its parts do not fit its size");
  }
  document->start = bytes;
  document->values_end = bytes + sp_get_u32(bytes + size - 4);
  SpCursor cursor = {L, document, document->values_end, bytes + size - 4};
  for (uint32_t left = sp_take_count(&cursor); left > 0; left--) {
    SpScalar string = sp_take_string(&cursor, sp_take_varint(&cursor));
    *SP_PUSH(L, SpScalar, document->strings) = string;
    document->string_count++;
  }
  take_shapes(document, &cursor);
  if (cursor.at != cursor.end) {
    sp_malformed(&cursor, "there are bytes after the shapes");
  }
}

void sp_document_free(SpDocument *document) {
  sp_buffer_free(&document->strings);
  sp_buffer_free(&document->shapes);
  sp_buffer_free(&document->keys);
  sp_buffer_free(&document->shared);
  sp_buffer_free(&document->scan_stack);
  *document = (SpDocument){0};
}

const SpExtent *sp_find_shared(const SpCursor *cursor, uint32_t offset) {
  const SpExtent *extents = SP_ITEMS(const SpExtent, cursor->document->shared);
  uint32_t low = 0;
  uint32_t high = SP_COUNT(SpExtent, cursor->document->shared);
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (extents[middle].start == offset) {
      return &extents[middle];
    }
    if (extents[middle].start < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  sp_malformed(cursor, "it refers to a table that is not there");
}

void sp_skip_value(SpCursor *cursor) {
  for (uint32_t left = 1; left > 0; left--) {
    SpToken token = sp_pass_token(cursor);
    left += sp_inner_count(&token);
  }
}

// An open table or typed value.
typedef struct {
  uint32_t left;   // values still to come, keys among them
  uint32_t keyed;  // how many of the last of them are keys and values in turn
  uint32_t extent; // its place in `shared`, counted from 1
  bool typed;
} Open;

SP_INLINE void check_placement(const SpCursor *cursor, const Open *open, const SpToken *token) {
  if (token->tag == SP_TAG_NIL && !open->typed) {
    sp_malformed(cursor, "a table holds nil");
  }
  if (open->left < open->keyed && open->left % 2 == 1 && token->tag == SP_TAG_FLOAT && isnan(token->scalar.number)) {
    sp_malformed(cursor, "a key is NaN");
  }
}

bool sp_scan_value(SpDocument *document, SpCursor *cursor, uint32_t max_depth) {
  lua_State *L = cursor->L;
  SpBuffer *stack = &document->scan_stack;
  Open open = {.left = 1, .typed = true};
  uint32_t depth = 0;
  bool mentions = false;
  stack->size = 0;
  while (open.left > 0 || depth > 0) {
    if (open.left == 0) {
      if (open.extent) {
        SP_ITEMS(SpExtent, document->shared)[open.extent - 1].end = sp_offset(cursor);
      }
      open = SP_ITEMS(Open, *stack)[--depth];
      stack->size -= sizeof(Open);
      continue;
    }
    uint32_t start = sp_offset(cursor);
    SpToken token = {0};
    sp_take_token(cursor, &token);
    open.left--;
    check_placement(cursor, &open, &token);
    mentions |= !sp_is_scalar(token.tag) && !sp_is_table(token.tag);
    if (token.tag == SP_TAG_SAME) {
      sp_find_shared(cursor, token.number);
    } else if (sp_is_table(token.tag) || token.tag == SP_TAG_TYPED) {
      if (++depth > max_depth) {
        sp_fail_depth(L, "", max_depth);
      }
      *SP_PUSH(L, Open, *stack) = open;
      bool typed = token.tag == SP_TAG_TYPED;
      open = (Open){.left = sp_inner_count(&token), .keyed = 2 * token.pairs, .typed = typed};
      if (token.shared) {
        *SP_PUSH(L, SpExtent, document->shared) = (SpExtent){start, start};
        open.extent = SP_COUNT(SpExtent, document->shared);
      }
      for (; sp_is_packed(token.tag) && open.left > 0; open.left--) {
        sp_take_packed(cursor, token.tag);
      }
    }
  }
  return mentions;
}
