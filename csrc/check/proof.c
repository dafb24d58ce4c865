#include "check/proof.h"

static const SpField ANYTHING = {.type = SP_FIELD_ANY};

static SP_APART uint32_t add_plan(lua_State *L, SpProofs *proofs, const SpField *record, const void *const *keys,
                                  uint32_t count) {
  uint32_t start = SP_COUNT(const SpField *, proofs->plans);
  const SpField **plan = sp_buffer_extend_zeroed(L, &proofs->plans, count + 1, sizeof(const SpField *));
  uint32_t required = 0;
  bool fits = true;
  for (uint32_t i = 0; fits && i < count; i++) {
    SpScalar key = sp_raw_string_scalar(keys[i]);
    uint32_t rank;
    const SpField *field = sp_find_field(record, &key, &rank);
    fits = field ? rank == 0 && sp_same_string(&field->key.name, &key) : sp_is_free_key(record, &key);
    required += field && !field->optional;
    plan[i + 1] = field ? field : &ANYTHING;
  }
  plan[0] = fits && required == record->required_count ? record : NULL;
  return start + 1;
}

// The field for each of the layout's keys; NULL if those do not fit the record.
SP_INLINE const SpField *const *find_plan(lua_State *L, SpProofs *proofs, const SpDictionary *dictionary,
                                          const SpField *record, const SpLayout *layout) {
  uint64_t pair = (uint64_t)(layout->first + 1) << 32 | (uint32_t)(uintptr_t)record;
  uint32_t start = sp_map_get(&proofs->starts, pair);
  if (start == 0) {
    start = add_plan(L, proofs, record, sp_layout_keys(dictionary, layout), layout->count);
    sp_map_set(L, &proofs->starts, pair, start);
  }
  const SpField *const *plan = SP_ITEMS(const SpField *, proofs->plans) + start;
  return plan[-1] == record ? plan : NULL;
}

SP_INLINE bool prove_value(const SpField *field, SpRaw value, const void **inner) {
  *inner = field->type == SP_FIELD_ANY ? NULL : field;
  if (!*inner || sp_raw_is_table(value)) {
    return true;
  }
  SpScalar scalar = sp_raw_scalar(value);
  return sp_fits_as_it_is(field, &scalar);
}

bool sp_prove_table(lua_State *L, SpProofs *proofs, const SpDictionary *dictionary, const SpField *field,
                    const SpLayout *layout, uint32_t length, const SpRaw *values, uint32_t count, const void **inner) {
  if (field->type == SP_FIELD_RECORD) {
    if (!layout) {
      return length == 0 && field->required_count == 0;
    }
    const SpField *const *plan = find_plan(L, proofs, dictionary, field, layout);
    bool fits = plan;
    for (uint32_t i = 0; fits && i < count; i++) {
      fits = prove_value(plan[i], values[i], &inner[i]);
    }
    return fits;
  }
  bool is_list = !layout && (field->length.type == SP_NONE || field->length.integer == length);
  bool fits = field->type == SP_FIELD_MAP || (field->type == SP_FIELD_LIST && is_list);
  for (uint32_t i = 0; fits && i < count; i++) {
    fits = prove_value(field->inner, values[i], &inner[i]);
  }
  return fits;
}

void sp_proofs_free(SpProofs *proofs) {
  sp_map_free(&proofs->starts);
  sp_buffer_free(&proofs->plans);
}
