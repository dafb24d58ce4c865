#include "schema/kind.h"

enum { KIND = 1, VARIANT, NODES, SOURCES, EXCUSED };

static SpScalar scalar_field(lua_State *L, int table, const char *key) {
  SpScalar scalar = sp_to_scalar(L, sp_push_field(L, table, key));
  lua_pop(L, 1);
  return scalar;
}

// Pops a list, or nil, and copies it to `*next`, which it moves on.
static SpScalars take_scalars(lua_State *L, SpScalar **next) {
  SpScalars scalars = {*next, (uint32_t)sp_rawlen(L, -1)};
  for (uint32_t i = 1; i <= scalars.count; i++) {
    lua_rawgeti(L, -1, (int)i);
    *(*next)++ = sp_to_scalar(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return scalars;
}

// Pushes what one of the variant's tables has for a field.
static bool push_for_field(lua_State *L, int table, int node) {
  lua_pushvalue(L, node);
  return sp_rawget(L, table) != LUA_TNIL;
}

static SpFieldType field_type(const char *name) {
  static const char *const NAMES[SP_FIELD_TYPED] = {"any",  "boolean", "integer", "number", "string",
                                                    "link", "list",    "map",     "record"};
  int type = 0;
  while (type < SP_FIELD_TYPED && strcmp(NAMES[type], name) != 0) {
    type++;
  }
  return (SpFieldType)type;
}

static SpField compile_field(lua_State *L, int node, SpField *fields, SpScalar **scalars) {
  SpField field = {
      .type = field_type(scalar_field(L, node, "type").text),
      .optional = sp_flag_field(L, node, "optional") || push_for_field(L, EXCUSED, node),
      .weak = sp_flag_field(L, node, "weak"),
      .has_default = sp_flag_field(L, node, "has_default"),
      .has_zero = sp_flag_field(L, node, "has_zero"),
      .is_open = sp_flag_field(L, node, "is_open"),
      .min = scalar_field(L, node, "min"),
      .max = scalar_field(L, node, "max"),
      .length = scalar_field(L, node, "length"),
      .inner = fields + sp_count_field(L, node, "before_inner"),
      .inner_count = sp_count_field(L, node, "inner_count"),
      .key = {scalar_field(L, node, "name"), scalar_field(L, node, "fallback"), sp_count_field(L, node, "serial")},
      .expected = scalar_field(L, node, "expected").text,
      .path = scalar_field(L, node, "path").text};
  field.has_sources = push_for_field(L, SOURCES, node);
  field.sources = take_scalars(L, scalars);
  lua_getfield(L, node, "choices");
  field.choices = take_scalars(L, scalars);
  field.takes_any_number = field.type == SP_FIELD_NUMBER && field.min.type == SP_NONE && field.max.type == SP_NONE &&
                           field.choices.count == 0;
  return field;
}

typedef struct {
  SpKind kind;
  SpField fields[]; // and after them, the scalars
} Compiled;

int sp_compile_kind(lua_State *L) {
  size_t field_count = sp_rawlen(L, sp_push_field(L, KIND, "nodes"));
  lua_getfield(L, VARIANT, "sources");
  lua_getfield(L, VARIANT, "excused");
  size_t scalar_count = sp_rawlen(L, sp_push_field(L, KIND, "owning_keys"));
  scalar_count += sp_rawlen(L, sp_push_field(L, VARIANT, "ignored_keys"));
  for (size_t i = 1; i <= field_count; i++) {
    lua_settop(L, EXCUSED);
    lua_rawgeti(L, NODES, (int)i);
    scalar_count += push_for_field(L, SOURCES, EXCUSED + 1) ? sp_rawlen(L, -1) : 0;
    scalar_count += sp_rawlen(L, sp_push_field(L, EXCUSED + 1, "choices"));
  }
  Compiled *compiled =
      sp_new_userdata(L, sizeof(Compiled) + field_count * sizeof(SpField) + scalar_count * sizeof(SpScalar));
  int result = lua_gettop(L);
  SpScalar *scalars = (SpScalar *)(void *)(compiled->fields + field_count);
  compiled->kind = (SpKind){.name = scalar_field(L, KIND, "name"),
                            .fixed = sp_flag_field(L, KIND, "fixed"),
                            .transient = sp_flag_field(L, KIND, "transient"),
                            .is_weak = sp_flag_field(L, KIND, "is_weak"),
                            .has_getter = sp_flag_field(L, KIND, "get_save_data"),
                            .all_fields = sp_flag_field(L, KIND, "skipped"),
                            .asks_to_skip = sp_flag_field(L, KIND, "skip"),
                            .partial = sp_flag_field(L, VARIANT, "partial"),
                            .fields = field_count > 0 ? compiled->fields : NULL};
  lua_getfield(L, KIND, "owning_keys");
  compiled->kind.owning_keys = take_scalars(L, &scalars);
  lua_getfield(L, VARIANT, "ignored_keys");
  compiled->kind.ignored_keys = take_scalars(L, &scalars);
  for (size_t i = field_count; i-- > 0;) { // inner fields first
    lua_rawgeti(L, NODES, (int)i + 1);
    SpField *field = &compiled->fields[i];
    *field = compile_field(L, result + 1, compiled->fields, &scalars);
    for (uint32_t j = 0; field->type == SP_FIELD_RECORD && j < field->inner_count; j++) {
      field->required_count += !field->inner[j].optional;
    }
    lua_settop(L, result);
  }
  return 1;
}

const SpKind *sp_to_kind(lua_State *L, int index) {
  const SpKind *kind = lua_touserdata(L, sp_push_field(L, index, "compiled"));
  lua_pop(L, 1);
  return kind;
}

SpField *sp_find_field(const SpField *record, const SpScalar *key, uint32_t *rank) {
  uint32_t low = 0;
  for (uint32_t high = record->inner_count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (sp_compare_scalars(&record->inner[middle].key.name, key) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  *rank = 0;
  if (low < record->inner_count && !record->inner[low].has_sources &&
      sp_same_string(&record->inner[low].key.name, key)) {
    return &record->inner[low];
  }
  for (SpField *field = record->inner; field < record->inner + record->inner_count; field++) {
    for (*rank = 0; *rank < field->sources.count; ++*rank) {
      if (sp_same_string(&field->sources.items[*rank], key)) {
        return field;
      }
    }
  }
  return NULL;
}

bool sp_is_free_key(const SpField *record, const SpScalar *key) {
  bool is_free = record->is_open;
  for (uint32_t i = 0; is_free && i < record->inner_count; i++) { // its field may be read from another key now
    is_free = !sp_same_string(&record->inner[i].key.name, key);
  }
  return is_free;
}
