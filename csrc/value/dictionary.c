#include "value/dictionary.h"
#include "base/prefetch.h"

static void anchor(lua_State *L, const SpDictionary *dictionary, int index) {
  if (dictionary->anchors) {
    lua_pushvalue(L, index);
    sp_lazy_list_add(L, dictionary->anchors);
  }
}

static uint32_t add_string(lua_State *L, SpDictionary *dictionary, const char *text, size_t length) {
  sp_buffer_add_varint(L, &dictionary->strings, length);
  sp_buffer_add(L, &dictionary->strings, text, length);
  return dictionary->string_count++;
}

// Pops a key, and returns the number that `table` has for it, which is `fresh` if it had none.
static uint32_t number_by_content(lua_State *L, int table, uint32_t fresh) {
  lua_pushvalue(L, -1);
  if (sp_rawget(L, table) == LUA_TNUMBER) {
    uint32_t known = (uint32_t)lua_tointeger(L, -1);
    lua_pop(L, 2);
    return known;
  }
  lua_pop(L, 1);
  lua_pushinteger(L, (lua_Integer)fresh);
  lua_rawset(L, table);
  return fresh;
}

uint32_t sp_pool_text(lua_State *L, SpDictionary *dictionary, const char *text, size_t length) {
  uint32_t number = add_string(L, dictionary, text, length);
  sp_map_set(L, &dictionary->pooled, sp_address_key(text), number + 1);
  return number;
}

uint32_t sp_pool_string(lua_State *L, SpDictionary *dictionary, int index) {
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  uint32_t known = sp_map_get(&dictionary->pooled, sp_address_key(text));
  if (known > 0) {
    return known - 1;
  }
  uint32_t number = dictionary->string_count;
  if (dictionary->by_content) {
    lua_pushvalue(L, index);
    number = number_by_content(L, dictionary->by_content, number);
  }
  if (number < dictionary->string_count) {
    anchor(L, dictionary, index);
    sp_map_set(L, &dictionary->pooled, sp_address_key(text), number + 1);
    return number;
  }
  if (dictionary->pool) {
    lua_pushvalue(L, index);
    lua_rawseti(L, dictionary->pool, (int)number + 1);
  }
  return sp_pool_text(L, dictionary, text, length);
}

void sp_write_unpooled(lua_State *L, SpDictionary *dictionary, SpBuffer *out, int index) {
  if (dictionary->by_content && sp_add_to_set(L, dictionary->by_content, index)) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    sp_put_string(L, out, text, length);
  } else {
    sp_put_pooled(L, out, sp_pool_string(L, dictionary, index));
  }
}

uint32_t sp_add_lone_shape(lua_State *L, SpDictionary *dictionary, const SpSortItem *keys, uint32_t count) {
  sp_buffer_add_varint(L, &dictionary->shapes, count);
  for (uint32_t i = 0; i < count; i++) {
    sp_prefetch(keys[count - i > SP_PREFETCH_BATCH ? i + SP_PREFETCH_BATCH : i].key.text);
    sp_buffer_add_varint(L, &dictionary->shapes, add_string(L, dictionary, keys[i].key.text, keys[i].key.length));
  }
  return dictionary->shape_count++;
}

// It fills in each key's number in the pool.
static uint32_t add_shape(lua_State *L, SpDictionary *dictionary, SpLayoutKey *keys, uint32_t count, int first_key) {
  SpBuffer *shapes = &dictionary->shapes;
  size_t start = shapes->size;
  sp_buffer_add_varint(L, shapes, count);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t position = keys[i].in_turn;
    keys[position].pooled = sp_pool_string(L, dictionary, first_key + 2 * (int)position);
    sp_buffer_add_varint(L, shapes, keys[position].pooled);
  }
  if (dictionary->by_content) {
    lua_pushlstring(L, (const char *)shapes->data + start, shapes->size - start);
    uint32_t number = number_by_content(L, dictionary->by_content + 1, dictionary->shape_count);
    if (number < dictionary->shape_count) {
      shapes->size = start;
      return number;
    }
  }
  return dictionary->shape_count++;
}

const SpLayout *sp_add_layout(lua_State *L, SpDictionary *dictionary, const void *const *keys, uint32_t count,
                              uint64_t hash, int first_key) {
  SpSortItem items[SP_MAX_FIELDS];
  for (uint32_t i = 0; i < count; i++) {
    items[i] = (SpSortItem){.key = sp_to_scalar(L, first_key + 2 * (int)i), .position = i};
    if (items[i].key.type != SP_STRING) {
      return NULL;
    }
  }
  if (dictionary->sorted) {
    sp_sort(items, count);
  }
  SpLayout layout = {.count = count, .first = SP_COUNT(SpLayoutKey, dictionary->layout_keys)};
  SpLayoutKey *known = sp_buffer_extend(L, &dictionary->layout_keys, count * sizeof *known);
  for (uint32_t i = 0; i < count; i++) {
    known[i] = (SpLayoutKey){.address = keys[i], .in_turn = items[i].position};
    layout.is_marked |= keys[i] == dictionary->marking_keys[0] || keys[i] == dictionary->marking_keys[1];
  }
  layout.shape = add_shape(L, dictionary, known, count, first_key);
  SpLayout *added = SP_PUSH(L, SpLayout, dictionary->layouts);
  *added = layout;
  sp_map_set(L, &dictionary->layout_numbers, sp_layout_map_key(hash), SP_COUNT(SpLayout, dictionary->layouts));
  return added;
}

void sp_dictionary_finish(lua_State *L, const SpDictionary *dictionary, SpBuffer *out) {
  uint32_t values_size = (uint32_t)out->size;
  sp_buffer_add_varint(L, out, dictionary->string_count);
  sp_buffer_add(L, out, dictionary->strings.data, dictionary->strings.size);
  sp_buffer_add_varint(L, out, dictionary->shape_count);
  sp_buffer_add(L, out, dictionary->shapes.data, dictionary->shapes.size);
  sp_buffer_add_u32(L, out, values_size);
}

void sp_dictionary_free(SpDictionary *dictionary) {
  sp_buffer_free(&dictionary->strings);
  sp_buffer_free(&dictionary->shapes);
  sp_map_free(&dictionary->pooled);
  sp_address_set_free(&dictionary->met);
  sp_map_free(&dictionary->layout_numbers);
  sp_buffer_free(&dictionary->layouts);
  sp_buffer_free(&dictionary->layout_keys);
}
