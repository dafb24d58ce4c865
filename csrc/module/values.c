// Values to and from bytes. Every function takes (value or bytes, registry, limits, ...). sp_reader_open says what
// else may stand for the registry.
#include "base/class_name.h"
#include "module/functions.h"
#include "store/frame.h"
#include "value/built_in.h"
#include "value/reader.h"
#include "value/writer.h"
#include "json/reader.h"
#include "json/writer.h"

enum { SUBJECT = 1, REGISTRY, LIMITS, FIRST_FLAG, SECOND_FLAG };

typedef struct {
  SpWriter writer;
  SpDocument document;
  SpJsonWriter json;
} Encoding;

static void release_encoding(void *state) {
  Encoding *encoding = state;
  sp_writer_free(&encoding->writer);
  sp_document_free(&encoding->document);
  sp_json_writer_free(&encoding->json);
}

static int run_encoding(lua_State *L, lua_CFunction body) {
  Encoding encoding = {0};
  lua_settop(L, SECOND_FLAG);
  return sp_run_and_release(L, body, &encoding, release_encoding);
}

static SpBuffer *write_document(lua_State *L, SpWriter *writer, bool sorted, bool canonical) {
  writer->options = (SpWriterOptions){.limits = sp_to_limits(L, LIMITS), .sorted = sorted, .canonical = canonical};
  sp_writer_open(writer, L, REGISTRY);
  sp_write_value(writer, SUBJECT);
  sp_writer_finish(writer);
  return &writer->out;
}

static int push_bytes(lua_State *L, const SpBuffer *bytes) {
  lua_pushlstring(L, (const char *)bytes->data, bytes->size);
  return 1;
}

static int pack_body(lua_State *L) {
  Encoding *encoding = sp_take_state(L);
  bool sorted = lua_toboolean(L, FIRST_FLAG);
  push_bytes(L, write_document(L, &encoding->writer, sorted, sorted));
  sp_push_integer(L, encoding->writer.format);
  return 2;
}

// pack(value, registry, limits, sorted): a bare document, with no frame; and the format that it needs.
static int pack(lua_State *L) {
  return run_encoding(L, pack_body);
}

static int encode_body(lua_State *L) {
  Encoding *encoding = sp_take_state(L);
  bool sorted = lua_toboolean(L, FIRST_FLAG);
  SpBuffer *bytes = write_document(L, &encoding->writer, sorted, sorted);
  SpStatus status;
  if (!sp_frame_build(bytes, encoding->writer.format, lua_toboolean(L, SECOND_FLAG), &status)) {
    sp_fail_status(L, &status);
  }
  return push_bytes(L, bytes);
}

// encode(value, registry, limits, sorted, compress): a binary save.
static int encode(lua_State *L) {
  return run_encoding(L, encode_body);
}

static int to_json_body(lua_State *L) {
  Encoding *encoding = sp_take_state(L);
  const SpBuffer *bytes = write_document(L, &encoding->writer, true, false);
  sp_document_open(L, &encoding->document, bytes->data, bytes->size);
  encoding->json.pretty = lua_toboolean(L, FIRST_FLAG);
  encoding->json.max_bytes = encoding->writer.options.limits.bytes;
  sp_write_json(&encoding->json, L, &encoding->document);
  return push_bytes(L, &encoding->json.out);
}

// to_json(value, registry, limits, pretty)
static int to_json(lua_State *L) {
  return run_encoding(L, to_json_body);
}

typedef struct {
  SpBuffer inflated, frames;
  SpDocument document;
  SpReader reader;
  SpJson json;
} Decoding;

static void release_decoding(void *state) {
  Decoding *decoding = state;
  sp_buffer_free(&decoding->inflated);
  sp_document_free(&decoding->document);
  sp_buffer_free(&decoding->frames);
  sp_json_free(&decoding->json);
}

static int run_decoding(lua_State *L, lua_CFunction body) {
  Decoding decoding = {0};
  lua_settop(L, LIMITS);
  return sp_run_and_release(L, body, &decoding, release_decoding);
}

static int read_document(lua_State *L, Decoding *decoding, const uint8_t *bytes, size_t size) {
  SpReader *reader = &decoding->reader;
  sp_document_open(L, &decoding->document, bytes, size);
  sp_push_pool(L, &decoding->document);
  sp_reader_open(reader, L, &decoding->document, lua_gettop(L), REGISTRY);
  reader->max_depth = sp_to_limits(L, LIMITS).depth;
  reader->frames = &decoding->frames;
  reader->budget = (int64_t)size;
  sp_read_value(reader);
  if (reader->cursor.at != reader->cursor.end) {
    sp_malformed(&reader->cursor, "there are bytes after the value");
  }
  return 1;
}

static int unpack_body(lua_State *L) {
  Decoding *decoding = sp_take_state(L);
  size_t size;
  const char *bytes = lua_tolstring(L, SUBJECT, &size);
  return read_document(L, decoding, (const uint8_t *)bytes, size);
}

// unpack(document, registry, limits)
static int unpack(lua_State *L) {
  return run_decoding(L, unpack_body);
}

static int read_json(lua_State *L, SpJson *json) {
  SpLimits limits = sp_to_limits(L, LIMITS);
  SpStatus status;
  if (json->size > limits.bytes) {
    sp_fail_size(L, limits.bytes);
  }
  if (!sp_json_parse(json, &status)) {
    sp_fail_status(L, &status);
  }
  bool has_names = sp_push_json(L, json);
  lua_pushliteral(L, "json");
  sp_push_integer(L, json->nesting);
  lua_pushboolean(L, has_names);
  return 4;
}

static int decode_body(lua_State *L) {
  Decoding *decoding = sp_take_state(L);
  size_t size;
  const char *text = lua_tolstring(L, SUBJECT, &size);
  const uint8_t *bytes = (const uint8_t *)text;
  if (!sp_looks_binary(bytes, size)) {
    decoding->json = (SpJson){.text = text, .size = size};
    return read_json(L, &decoding->json);
  }
  SpFrame frame;
  SpStatus status;
  if (!sp_frame_read(bytes, size, sp_to_limits(L, LIMITS).bytes, &frame, &status)) {
    sp_fail_status(L, &status);
  }
  if (frame.flags & SP_FRAME_WORLD) {
    lua_pushnil(L);
    lua_pushliteral(L, "world");
    return 2;
  }
  if (!(frame.flags & SP_FRAME_COMPRESSED)) {
    return read_document(L, decoding, frame.stored, (size_t)frame.stored_size);
  }
  if (!sp_frame_unpack(&frame, &decoding->inflated, &status)) {
    sp_fail_status(L, &status);
  }
  return read_document(L, decoding, decoding->inflated.data, decoding->inflated.size);
}

// decode(bytes, registry, limits): the value, and for anything but a binary value what the bytes were.
// "world" comes with no value. "json" comes with its depth, and whether it has names, which are still tagged.
static int decode(lua_State *L) {
  return run_decoding(L, decode_body);
}

// ref(id), constant(name), resource(name), typed(name): a tagged table.
static int make_tagged(lua_State *L) {
  lua_settop(L, 1);
  sp_make_tagged(L, (SpTaggedSort)lua_tointeger(L, lua_upvalueindex(1)));
  return 1;
}

// to_id(value): the value as an ID (3.0 is 3), or nil if it cannot be one.
static int to_id(lua_State *L) {
  SpScalar id = sp_to_scalar(L, 1);
  if (!sp_is_id(&id)) {
    id.type = SP_NONE;
  }
  sp_push_id(L, &id);
  return 1;
}

// quote(value): the value as messages show it, safe to print.
static int quote(lua_State *L) {
  SpMessage message;
  sp_message_start(&message);
  sp_say_value(&message, L, 1);
  lua_pushlstring(L, message.text, message.length);
  return 1;
}

// class_name(value): nil where nothing knows it.
static int class_name(lua_State *L) {
  if (!sp_push_class_name(L, 1)) {
    lua_pushnil(L);
  }
  return 1;
}

// sorted(list, key): a copy of the list in the order of its scalars, or of each item's `key`, in any locale.
static int sorted(lua_State *L) {
  lua_settop(L, 2);
  uint32_t count = (uint32_t)sp_rawlen(L, 1);
  SpSortItem *items = sp_push_sort_items(L, count);
  for (uint32_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (int)i + 1);
    if (!lua_isnil(L, 2)) {
      lua_pushvalue(L, 2);
      lua_rawget(L, -2);
    }
    items[i] = (SpSortItem){.key = sp_to_scalar(L, -1), .position = i};
    lua_settop(L, 3);
  }
  sp_sort(items, count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (int)items[i].position + 1);
    lua_rawseti(L, -2, (int)i + 1);
  }
  return 1;
}

static void add_default_limits(lua_State *L) {
  lua_pushnil(L);
  SpLimits limits = sp_to_limits(L, -1);
  lua_pop(L, 1);
  const char *const names[] = {"bytes", "depth", "objects", "id"};
  const uint32_t values[] = {limits.bytes, limits.depth, limits.objects, limits.id};
  lua_newtable(L);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    sp_push_integer(L, values[i]);
    lua_setfield(L, -2, names[i]);
  }
  lua_setfield(L, -2, "default_limits");
}

void sp_add_value_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"pack", pack},
                                       {"unpack", unpack},
                                       {"encode", encode},
                                       {"decode", decode},
                                       {"to_json", to_json},
                                       {"to_id", to_id},
                                       {"quote", quote},
                                       {"class_name", class_name},
                                       {"sorted", sorted},
                                       {"call_decode", sp_call_decode},
                                       {"call_finish", sp_call_finish},
                                       {NULL, NULL}};
  static const char *const TAGGED[SP_TAGGED_SORTS] = {"ref", "constant", "resource", "typed"};
  luaL_setfuncs(L, FUNCTIONS, 0);
  add_default_limits(L);
  lua_pushboolean(L, sp_choose_path(L));
  lua_setfield(L, -2, "fast_path");
  sp_push_built_in(L);
  lua_setfield(L, -2, "built_in");
  for (int sort = 0; sort < SP_TAGGED_SORTS; sort++) {
    lua_pushinteger(L, sort);
    lua_pushcclosure(L, make_tagged, 1);
    lua_setfield(L, -2, TAGGED[sort]);
  }
}
