// Large tables of scalars, read in place. Nothing here calls Lua, except to fail.
#include "base/prefetch.h"
#include "value/in_place.h"

enum { RUN = 1024 }; // how many numbers room is made for at a time

SP_INLINE uint8_t *put_integers(uint8_t *at, const uint8_t *array, uint32_t first, uint32_t end) {
  for (uint32_t i = first; i < end; i++) {
    int64_t integer;
    if (!sp_raw_is_integer(sp_raw_item(array, i), &integer)) {
      return NULL;
    }
    uint64_t bits = sp_zigzag(integer);
    if (bits < 1 << 14) { // with no branch on one byte or two, which a processor would often guess wrong
      unsigned is_long = bits >= 0x80;
      at[0] = (uint8_t)(bits | is_long << 7);
      at[1] = (uint8_t)(bits >> 7);
      at += 1 + is_long;
    } else {
      at = sp_put_varint(at, bits);
    }
  }
  return at;
}

SP_INLINE uint8_t *put_floats(uint8_t *at, const uint8_t *array, uint32_t first, uint32_t end, bool canonical) {
  for (uint32_t i = first; i < end; i++) {
    SpRaw value = sp_raw_item(array, i);
    int64_t integer;
    if (!sp_raw_is_number(value) || sp_raw_is_integer(value, &integer)) {
      return NULL;
    }
    at = sp_put_float(at, canonical ? sp_canonical(sp_raw_float(value)) : sp_raw_float(value));
  }
  return at;
}

bool sp_write_raw_numbers(SpWriter *writer, SpRawTable table, uint32_t count) {
  SpBuffer *out = &writer->out;
  const uint8_t *array = sp_raw_array(table);
  size_t start = out->size;
  int64_t integer;
  bool integers = sp_raw_is_integer(sp_raw_item(array, 0), &integer);
  sp_put_numbered(writer->L, out, integers ? SP_TAG_INTEGERS : SP_TAG_FLOATS, count);
  for (uint32_t first = 0, end; first < count; first = end) {
    end = count - first < RUN ? count : first + RUN;
    uint8_t *at = sp_buffer_reserve(writer->L, out, (size_t)(end - first) * SP_VARINT_MAX);
    at = integers ? put_integers(at, array, first, end) : put_floats(at, array, first, end, writer->options.canonical);
    if (!at) {
      out->size = start;
      return false;
    }
    sp_buffer_commit(out, at);
  }
  return true;
}

SP_INLINE bool is_scalar(SpRaw value) {
  return sp_raw_is_string(value) || sp_raw_is_number(value) || sp_raw_is_boolean(value);
}

// How many entries the nodes have; UINT32_MAX unless all are scalars, and none starts a sequence.
static uint32_t count_scalar_pairs(SpRawTable table) {
  const uint8_t *nodes = sp_raw_nodes(table);
  uint32_t pairs = 0;
  for (uint32_t i = 0, count = sp_raw_node_count(table); i < count; i++) {
    SpRaw key = sp_raw_node_key(sp_raw_node(nodes, i));
    SpRaw value = sp_raw_node_value(sp_raw_node(nodes, i));
    int64_t integer;
    if (sp_raw_is_nil(value)) {
      continue;
    }
    if (!is_scalar(value) || !is_scalar(key) || (sp_raw_is_integer(key, &integer) && integer == 1)) {
      return UINT32_MAX;
    }
    pairs++;
  }
  return pairs;
}

SP_INLINE void write_scalar(SpWriter *writer, SpRaw value) {
  if (sp_raw_is_string(value)) {
    sp_write_raw_string(writer, sp_raw_string(value));
  } else {
    sp_buffer_commit(&writer->out,
                     sp_spell_raw(writer, sp_buffer_reserve(writer->L, &writer->out, SP_MOST_SPELT), value));
  }
}

static void write_pairs(SpWriter *writer, SpRawTable table, uint32_t pairs) {
  const uint8_t *nodes = sp_raw_nodes(table);
  bool has_lone_keys = sp_has_lone_keys(writer);
  sp_put_numbered(writer->L, &writer->out, SP_TAG_MAP, 0);
  sp_buffer_add_u32(writer->L, &writer->out, pairs);
  for (uint32_t i = 0, count = sp_raw_node_count(table); i < count; i++) {
    if (count - i > SP_PREFETCH_BATCH) {
      const uint8_t *ahead = sp_raw_node(nodes, i + SP_PREFETCH_BATCH);
      sp_raw_prefetch_value(sp_raw_node_key(ahead));
      sp_raw_prefetch_value(sp_raw_node_value(ahead));
      sp_raw_prefetch(sp_raw_address(sp_raw_node_value(ahead)), 112);
    }
    SpRaw key = sp_raw_node_key(sp_raw_node(nodes, i));
    SpRaw value = sp_raw_node_value(sp_raw_node(nodes, i));
    if (sp_raw_is_nil(value)) {
      continue;
    }
    if (has_lone_keys && sp_raw_is_string(key)) {
      sp_put_string(writer->L, &writer->out, sp_raw_text(sp_raw_string(key)), sp_raw_length(sp_raw_string(key)));
    } else {
      write_scalar(writer, key);
    }
    write_scalar(writer, value);
  }
}

bool sp_write_flat_table(SpWriter *writer, SpRawTable table) {
  uint32_t count;
  if (!sp_count_raw_items(table, &count)) {
    return false;
  }
  if (count > 0) {
    return count > SP_MAX_GATHERED && count_scalar_pairs(table) == 0 && sp_write_raw_numbers(writer, table, count);
  }
  if (writer->options.sorted || writer->dictionary.pool) { // a string might have to be on the stack
    return false;
  }
  uint32_t pairs = count_scalar_pairs(table);
  if (pairs == 0 || pairs == UINT32_MAX) {
    return false;
  }
  write_pairs(writer, table, pairs);
  return true;
}
