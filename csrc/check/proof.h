// Proves, while a record is written, that it is what its kind declares, so that the check can pass over it. This only
// ever says yes or "not known": whatever needs a message, a default or a conversion is left to the check.
#ifndef SP_PROOF_H
#define SP_PROOF_H

#include "schema/kind.h"
#include "value/dictionary.h"
#include "value/vm/vm.h"

// All zeros is an empty one.
typedef struct {
  SpMap starts;   // a layout and a declared record -> where its plan starts, plus one
  SpBuffer plans; // const SpField *: the record, or NULL if the keys do not fit it; then a field for each key
} SpProofs;

// Whether a table of `length` entries fits the field, as far as its keys and `count` of its values go. `layout` is NULL
// for a sequence. For each value that is no scalar, `inner` gets the field that it must fit in turn, or NULL.
bool sp_prove_table(lua_State *L, SpProofs *proofs, const SpDictionary *dictionary, const SpField *field,
                    const SpLayout *layout, uint32_t length, const SpRaw *values, uint32_t count, const void **inner);
void sp_proofs_free(SpProofs *proofs);

SP_INLINE bool sp_prove_link(const SpField *field, const SpKind *target) {
  return field->type == SP_FIELD_LINK && sp_may_choose(field, &target->name);
}

#endif
