// The keys that stand, in JSON, for what JSON lacks.
#ifndef SP_JSON_TAGS_H
#define SP_JSON_TAGS_H

#include "base/scalar.h"
#include "value/tagged.h"

typedef enum {
  SP_JSON_REF = SP_REF,
  SP_JSON_CONSTANT = SP_CONSTANT,
  SP_JSON_RESOURCE = SP_RESOURCE,
  SP_JSON_TYPE = SP_TYPED, // with "value"
  SP_JSON_TABLE,           // with "value": a table that is mentioned again, and a label for it
  SP_JSON_SAME,            // such a mention
  SP_JSON_FLOAT,
  SP_JSON_BYTES,
  SP_JSON_PAIRS,
  SP_JSON_NO_TAG
} SpJsonTag;

static inline const char *sp_json_tag_key(SpJsonTag tag) {
  static const char *const KEYS[] = {"$table", "$same", "$float", "$bytes", "$pairs"};
  return tag < SP_JSON_TABLE ? SP_TAGGED_KEYS[tag] : KEYS[tag - SP_JSON_TABLE];
}

static inline SpJsonTag sp_json_tag(const char *key, size_t length) {
  for (int tag = 0; length > 0 && key[0] == '$' && tag < SP_JSON_NO_TAG; tag++) {
    const char *known = sp_json_tag_key((SpJsonTag)tag);
    if (strlen(known) == length && memcmp(known, key, length) == 0) {
      return (SpJsonTag)tag;
    }
  }
  return SP_JSON_NO_TAG;
}

#endif
