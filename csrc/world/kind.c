#include "world/kind.h"

enum { DESCRIPTION = 1, NODES };

static SpScalar scalar_field(lua_State *L, int table, const char *key) {
  SpScalar scalar = sp_to_scalar(L, sp_push_field(L, table, key));
  lua_pop(L, 1);
  return scalar;
}

// Copies the list table[key] to `*next`, and moves that on.
static SpScalars take_scalars(lua_State *L, int table, const char *key, SpScalar **next) {
  int list = sp_push_field(L, table, key);
  SpScalars scalars = {*next, (uint32_t)sp_rawlen(L, list)};
  for (uint32_t i = 1; i <= scalars.count; i++) {
    lua_rawgeti(L, list, (int)i);
    *(*next)++ = sp_to_scalar(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return scalars;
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
  return (SpField){.type = field_type(scalar_field(L, node, "type").text),
                   .optional = sp_flag_field(L, node, "optional"),
                   .weak = sp_flag_field(L, node, "weak"),
                   .has_default = sp_flag_field(L, node, "has_default"),
                   .has_zero = sp_flag_field(L, node, "has_zero"),
                   .name = scalar_field(L, node, "name"),
                   .min = scalar_field(L, node, "min"),
                   .max = scalar_field(L, node, "max"),
                   .length = scalar_field(L, node, "length"),
                   .choices = take_scalars(L, node, "choices", scalars),
                   .inner = fields + sp_count_field(L, node, "before_inner"),
                   .inner_count = sp_count_field(L, node, "inner_count"),
                   .required_count = sp_count_field(L, node, "required_count"),
                   .serial = sp_count_field(L, node, "serial"),
                   .expected = scalar_field(L, node, "expected").text,
                   .path = scalar_field(L, node, "path").text};
}

typedef struct {
  SpKind kind;
  SpField fields[]; // and after them, the scalars
} Compiled;

int sp_compile_kind(lua_State *L) {
  lua_settop(L, DESCRIPTION);
  size_t field_count = sp_rawlen(L, sp_push_field(L, DESCRIPTION, "nodes"));
  size_t scalar_count = sp_rawlen(L, sp_push_field(L, DESCRIPTION, "owning_keys"));
  for (size_t i = 1; i <= field_count; i++) {
    lua_settop(L, NODES);
    lua_rawgeti(L, NODES, (int)i);
    scalar_count += sp_rawlen(L, sp_push_field(L, NODES + 1, "choices"));
  }
  Compiled *compiled =
      sp_new_userdata(L, sizeof(Compiled) + field_count * sizeof(SpField) + scalar_count * sizeof(SpScalar));
  SpScalar *scalars = (SpScalar *)(void *)(compiled->fields + field_count);
  compiled->kind = (SpKind){.name = scalar_field(L, DESCRIPTION, "name"),
                            .fixed = sp_flag_field(L, DESCRIPTION, "fixed"),
                            .transient = sp_flag_field(L, DESCRIPTION, "transient"),
                            .has_getter = sp_flag_field(L, DESCRIPTION, "get_save_data"),
                            .owning_keys = take_scalars(L, DESCRIPTION, "owning_keys", &scalars),
                            .fields = field_count > 0 ? compiled->fields : NULL};
  for (size_t i = 0; i < field_count; i++) {
    lua_rawgeti(L, NODES, (int)i + 1);
    compiled->fields[i] = compile_field(L, lua_gettop(L), compiled->fields, &scalars);
    lua_pop(L, 1);
  }
  return 1;
}

const SpKind *sp_to_kind(lua_State *L, int index) {
  lua_getfield(L, index, "compiled");
  const SpKind *kind = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return kind;
}

SpField *sp_find_field(const SpField *record, const SpScalar *name) {
  uint32_t low = 0;
  uint32_t high = record->inner_count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    int order = sp_compare_scalars(&record->inner[middle].name, name);
    if (order == 0) {
      return &record->inner[middle];
    }
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return NULL;
}
