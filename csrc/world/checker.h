// The state of one check of an image's records. Only the files of the check include this.
#ifndef SP_CHECKER_H
#define SP_CHECKER_H

#include "base/map.h"
#include "world/image.h"

// The arguments of check: an image's table, and a request (lua/savepoint/load/plans.lua).
enum { SP_CHECKED_IMAGE = 1, SP_CHECK_REQUEST };

// How a value is being looked at.
enum {
  SP_OWNING = 1, // it is under an owning key
  SP_MUTED = 2   // it is under a key that will be dropped
};

// An open table or typed value.
typedef struct {
  SpTag tag;
  unsigned mode;
  uint32_t offset;
  uint32_t next, count, pairs;
  uint32_t required_found;
  const uint32_t *keys;
  SpField *field;        // NULL for anything
  const uint8_t *resume; // where to go on, for a table that was checked out of turn
  SpScalar key;          // of a pair; other keys follow from `next`
  bool in_pairs, has_key, key_dropped;
} SpCheckFrame;

// The declared field of a shape's key, as of the last record that it was looked up in.
typedef struct {
  const SpField *record;
  SpField *field;
} SpKeyField;

typedef struct {
  lua_State *L;
  SpImage *image;
  SpCursor cursor;
  uint32_t record;
  const SpKind *kind; // the record's; NULL if it has no owning keys and no fields
  bool saving, strict, partial, traits_only, imports, drops_dangling, refuses_unknown, trusts_outside, trusts_kindless;
  int registry, traits; // stack slots; these two may hold nil
  int dropped_links, unknown_fields, untidy, linked_out;
  bool reowned;
  SpBuffer frames;
  uint32_t depth;
  SpBuffer key_fields; // SpKeyField, beside the document's keys
  SpBuffer names;      // for each pooled string, what the registry has under it
  SpMap checked;       // shared tables, with how they were checked
} SpChecker;

SP_INLINE SpCheckFrame *sp_check_frame(const SpChecker *checker, uint32_t depth) {
  return &SP_ITEMS(SpCheckFrame, checker->frames)[depth];
}

// Starts a message with the record and the path to the value at hand.
void sp_check_locate(const SpChecker *checker, SpMessage *message);
// Notes that the record needs work in Lua: a default, a 3.0 to make 3, a field to remove.
void sp_mark_untidy(SpChecker *checker);

// These refuse a value that the field does not accept.
_Noreturn void sp_fail_expected(const SpChecker *checker, const SpField *field, const SpToken *token);
void sp_check_scalar(SpChecker *checker, const SpField *field, const SpScalar *scalar);
void sp_check_table(const SpChecker *checker, const SpField *field, const SpToken *token);

// Refuses, or reports, a key that the record does not declare.
void sp_check_unknown_field(SpChecker *checker, const SpField *record, const SpScalar *key);
// Refuses, or marks as untidy, the record that has just closed without all of its required fields.
void sp_check_missing_fields(SpChecker *checker, const SpField *record);

// Each checks a mention, and returns whether it will be dropped.
bool sp_check_link(SpChecker *checker, const SpField *field, const SpToken *token, unsigned mode);
bool sp_check_name(SpChecker *checker, const SpField *field, const SpToken *token, unsigned mode);
// Checks that what follows a type's name can be given that type.
void sp_check_typed(SpChecker *checker, const SpField *field, const SpToken *token, unsigned mode);
// Once every record has been checked, refuses an object whose parent does not hold it.
void sp_check_parents(const SpChecker *checker);

#endif
