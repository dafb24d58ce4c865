// A kind and its declared fields, compiled: what to check, which saved key each field is read from, and what a
// missing one gets. The strings belong to the kind's Lua table (lua/savepoint/world/kinds.lua).
#ifndef SP_KIND_H
#define SP_KIND_H

#include "value/edits.h"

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
  bool is_open;              // a record that may have other keys too
  bool takes_any_number;     // that is finite
  SpScalar min, max, length; // SP_NONE where there is none
  SpScalars choices;         // the values, kinds or type that it accepts; all, if there are none
  SpField *inner;            // what a list or map is of; or a record's fields, in the order of their names
  uint32_t inner_count, required_count;
  // A check numbers each record that it opens, and writes that number on the fields that it finds there.
  uint64_t opened, found_in;
  SpFieldKey key;
  SpScalars sources; // the saved keys that it is read from, best first, if `has_sources`; else just its name
  bool has_sources;
  const char *expected, *path;
};

typedef struct {
  SpScalar name; // SP_NONE for objects that have no kind
  bool fixed, transient, has_getter;
  bool is_weak;                  // it is a resource that is a weak table
  bool all_fields, asks_to_skip; // the second, if its `skip` is a function
  bool partial;                  // its records hold only some traits
  SpScalars owning_keys;
  SpScalars ignored_keys; // of a record's data, which a check passes over
  SpField *fields;        // a record, or NULL
} SpKind;

// compile_kind(kind, variant): a userdata with the SpKind. The variant, if any, is that of
// lua/savepoint/schema/variants.lua.
int sp_compile_kind(lua_State *L);

// The SpKind of the kind's Lua table at `index`; NULL if there is no table there.
const SpKind *sp_to_kind(lua_State *L, int index);
// The field that may be read from a saved key, and how many of its sources are better than that one.
SpField *sp_find_field(const SpField *record, const SpScalar *key, uint32_t *rank);
// Whether the record may have a key that none of its fields is read from.
bool sp_is_free_key(const SpField *record, const SpScalar *key);

SP_INLINE bool sp_is_below(const SpScalar *a, const SpScalar *b) {
  if (a->type == SP_INTEGER && b->type == SP_INTEGER) {
    return a->integer < b->integer;
  }
  return (a->type == SP_FLOAT ? a->number : (double)a->integer) <
         (b->type == SP_FLOAT ? b->number : (double)b->integer);
}

SP_INLINE bool sp_has_key(const SpScalars *keys, const SpScalar *key) {
  for (uint32_t i = 0; i < keys->count; i++) {
    if (sp_same_string(&keys->items[i], key)) {
      return true;
    }
  }
  return false;
}

SP_INLINE bool sp_may_choose(const SpField *field, const SpScalar *scalar) {
  for (uint32_t i = 0; i < field->choices.count; i++) {
    const SpScalar *choice = &field->choices.items[i];
    if (choice->type == SP_STRING ? sp_same_string(choice, scalar)
                                  : !sp_is_below(choice, scalar) && !sp_is_below(scalar, choice)) {
      return true;
    }
  }
  return field->choices.count == 0;
}

// Whether the field takes the scalar, without turning 3.0 into 3.
SP_INLINE bool sp_fits_as_it_is(const SpField *field, const SpScalar *value) {
  if (value->type == SP_STRING) {
    return field->type == SP_FIELD_STRING && sp_may_choose(field, value);
  }
  if (value->type != SP_INTEGER && value->type != SP_FLOAT) {
    return field->type == SP_FIELD_BOOLEAN && value->type == SP_BOOLEAN;
  }
  bool is_of_type = value->type == SP_FLOAT ? field->type == SP_FIELD_NUMBER && isfinite(value->number)
                                            : field->type == SP_FIELD_NUMBER || field->type == SP_FIELD_INTEGER;
  return is_of_type && (field->min.type == SP_NONE || !sp_is_below(value, &field->min)) &&
         (field->max.type == SP_NONE || !sp_is_below(&field->max, value)) && sp_may_choose(field, value);
}

#endif
