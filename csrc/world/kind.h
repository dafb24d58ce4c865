// A kind and its declared fields, as the core needs them. Their strings belong to the kind's Lua table.
#ifndef SP_KIND_H
#define SP_KIND_H

#include "base/scalar.h"

typedef enum {
  SP_FIELD_ANY,
  SP_FIELD_BOOLEAN,
  SP_FIELD_INTEGER,
  SP_FIELD_NUMBER,
  SP_FIELD_STRING,
  SP_FIELD_LINK,
  SP_FIELD_LIST,
  SP_FIELD_MAP,
  SP_FIELD_RECORD,
  SP_FIELD_TYPED
} SpFieldType;

typedef struct {
  const SpScalar *items;
  uint32_t count;
} SpScalars;

typedef struct SpField SpField;

struct SpField {
  SpFieldType type;
  bool optional, weak, has_default, has_zero;
  SpScalar name, min, max, length; // SP_NONE where there is none
  SpScalars choices;               // the values, kinds or type that it accepts; all, if there are none
  SpField *inner;                  // what a list or map is of; or a record's fields, in the order of their names
  uint32_t inner_count, required_count;
  uint32_t serial; // unique in its world, and never 0
  const char *expected, *path;
  // A check numbers each record that it opens, and writes that number on the fields that it finds there.
  uint64_t opened, found_in;
};

typedef struct {
  SpScalar name; // SP_NONE for objects that have no kind
  bool fixed, transient, has_getter;
  SpScalars owning_keys;
  SpField *fields; // a record, or NULL
} SpKind;

// compile_kind(description): a userdata with the SpKind. lua/savepoint/world/kinds.lua makes the description.
int sp_compile_kind(lua_State *L);

// The SpKind of the kind's Lua table at `index`.
const SpKind *sp_to_kind(lua_State *L, int index);
SpField *sp_find_field(const SpField *record, const SpScalar *name);

SP_INLINE bool sp_is_below(const SpScalar *a, const SpScalar *b) {
  if (a->type == SP_INTEGER && b->type == SP_INTEGER) {
    return a->integer < b->integer;
  }
  return (a->type == SP_FLOAT ? a->number : (double)a->integer) <
         (b->type == SP_FLOAT ? b->number : (double)b->integer);
}

SP_INLINE bool sp_is_among(const SpScalars *choices, const SpScalar *scalar) {
  for (uint32_t i = 0; i < choices->count; i++) {
    const SpScalar *choice = &choices->items[i];
    if (choice->type == SP_STRING ? sp_same_string(choice, scalar)
                                  : !sp_is_below(choice, scalar) && !sp_is_below(scalar, choice)) {
      return true;
    }
  }
  return choices->count == 0;
}

// Whether the field takes the scalar, without turning 3.0 into 3.
SP_INLINE bool sp_fits_as_it_is(const SpField *field, const SpScalar *value) {
  if (value->type == SP_STRING) {
    return field->type == SP_FIELD_STRING && sp_is_among(&field->choices, value);
  }
  if (value->type != SP_INTEGER && value->type != SP_FLOAT) {
    return field->type == SP_FIELD_BOOLEAN && value->type == SP_BOOLEAN;
  }
  bool is_of_type = value->type == SP_FLOAT ? field->type == SP_FIELD_NUMBER && isfinite(value->number)
                                            : field->type == SP_FIELD_NUMBER || field->type == SP_FIELD_INTEGER;
  return is_of_type && (field->min.type == SP_NONE || !sp_is_below(value, &field->min)) &&
         (field->max.type == SP_NONE || !sp_is_below(&field->max, value)) && sp_is_among(&field->choices, value);
}

SP_INLINE bool sp_owns_under(const SpKind *kind, const SpScalar *key) {
  for (uint32_t i = 0; i < kind->owning_keys.count; i++) {
    if (sp_same_string(&kind->owning_keys.items[i], key)) {
      return true;
    }
  }
  return false;
}

#endif
