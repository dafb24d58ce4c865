#include "check/proof.h"

static const SpField ANYTHING = {.type = SP_FIELD_ANY};

static uint32_t add_plan(SpProofs *proofs, const SpField *record, const SpLayout *layout) {
  const SpLayoutKey *keys = sp_layout_keys(&proofs->writer->dictionary, layout);
  uint32_t start = SP_COUNT(const SpField *, proofs->plans);
  const SpField **plan =
      sp_buffer_extend_zeroed(proofs->writer->L, &proofs->plans, layout->count + 1, sizeof(const SpField *));
  uint32_t required = 0;
  bool fits = true;
  for (uint32_t i = 0; fits && i < layout->count; i++) {
    SpScalar key = sp_raw_string_scalar(keys[i].address);
    uint32_t rank;
    const SpField *field = sp_find_field(record, &key, &rank);
    fits = field ? rank == 0 && sp_same_string(&field->key.name, &key) : sp_is_free_key(record, &key);
    required += field && !field->optional;
    plan[i + 1] = field ? field : &ANYTHING;
  }
  plan[0] = fits && required == record->required_count ? record : NULL;
  return start + 1;
}

static SP_APART uint32_t find_start(SpProofs *proofs, uint64_t pair, const SpField *record, const SpLayout *layout) {
  uint32_t start = sp_map_get(&proofs->starts, pair);
  if (start == 0) {
    start = add_plan(proofs, record, layout);
    sp_map_set(proofs->writer->L, &proofs->starts, pair, start);
  }
  return start;
}

// The field for each of the layout's keys; NULL if those do not fit the record.
SP_INLINE const SpField *const *find_plan(SpProofs *proofs, const SpField *record, const SpLayout *layout) {
  uint64_t pair = (uint64_t)(layout->first + 1) << 32 | (uint32_t)(uintptr_t)record;
  SpMapSlot *recent = &proofs->recent[layout->shape % SP_RECENT_PLANS];
  if (recent->key != pair) {
    *recent = (SpMapSlot){pair, find_start(proofs, pair, record, layout)};
  }
  const SpField *const *plan = SP_ITEMS(const SpField *, proofs->plans) + recent->value;
  return plan[-1] == record ? plan : NULL;
}

SP_INLINE bool prove_value(const SpField *field, SpRaw value, const void **inner) {
  if (sp_raw_is_table(value)) {
    *inner = field->type == SP_FIELD_ANY ? NULL : field;
    return true;
  }
  // An integer's bits may not be those of a finite float, and then it takes the long way.
  if (field->takes_any_number && sp_raw_is_number(value) && isfinite(sp_raw_float(value))) {
    return true;
  }
  SpScalar scalar = sp_raw_scalar(value);
  return sp_fits_as_it_is(field, &scalar) || field->type == SP_FIELD_ANY;
}

bool sp_prove_table(void *prover, const void *rule, const SpLayout *layout, uint32_t length, const SpRaw *values,
                    const void **inner) {
  const SpField *field = rule;
  if (field->type == SP_FIELD_RECORD) {
    const SpField *const *plan = layout ? find_plan(prover, field, layout) : NULL;
    for (uint32_t i = 0; plan && i < length; i++) {
      if (!prove_value(plan[i], values[i], &inner[i])) {
        return false;
      }
    }
    return plan || (length == 0 && field->required_count == 0);
  }
  bool is_list = !layout && (field->length.type == SP_NONE || field->length.integer == length);
  bool fits = field->type == SP_FIELD_MAP || (field->type == SP_FIELD_LIST && is_list);
  for (uint32_t i = 0, count = layout ? length : length > 0; fits && i < count; i++) {
    fits = prove_value(field->inner, values[i], &inner[i]);
  }
  return fits;
}

void sp_proofs_free(SpProofs *proofs) {
  sp_map_free(&proofs->starts);
  sp_buffer_free(&proofs->plans);
}
