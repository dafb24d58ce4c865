// Proves, while a record is written, that it is what its kind declares, so that the check can pass over it. This only
// ever says yes or "not known": whatever needs a message, a default or a conversion is left to the check.
#ifndef SP_PROOF_H
#define SP_PROOF_H

#include "schema/kind.h"
#include "value/writer.h"

enum { SP_RECENT_PLANS = 8 };

// All zeros but for its writer is an empty one.
typedef struct {
  const SpWriter *writer;
  SpMap starts;   // a layout and a declared record -> where its plan starts, plus one
  SpBuffer plans; // const SpField *: the record, or NULL if the keys do not fit it; then a field for each key
  SpMapSlot recent[SP_RECENT_PLANS]; // some of `starts`, by shape
} SpProofs;

// A writer's `prove`, whose prover is an SpProofs and whose rules are fields.
bool sp_prove_table(void *prover, const void *rule, const SpLayout *layout, uint32_t length, const SpRaw *values,
                    const void **inner);
void sp_proofs_free(SpProofs *proofs);

SP_INLINE bool sp_prove_link(const SpField *field, const SpKind *target) {
  return field->type == SP_FIELD_LINK && sp_may_choose(field, &target->name);
}

#endif
