// Checks a view's records against the game's kinds without making a table: fields, links, owners and names. What
// must change comes out as edits. A save and a load run the same check, so that what one accepts the other does.
#ifndef SP_CHECKER_H
#define SP_CHECKER_H

#include "base/map.h"
#include "image/image.h"
#include "schema/kind.h"
#include "value/built_in.h"

// check(scope, view, request): a task that fills in the view. lua/savepoint/image/checks.lua describes both.
int sp_check(lua_State *L);

enum { SP_CHECKED_VIEW = 2, SP_CHECK_REQUEST };

typedef enum {
  SP_FOR_SAVE,  // it refuses what a load would have to fill in or trim
  SP_FOR_LOAD,  // it fills in and trims
  SP_FOR_TRIAL, // the same, but it only notes each fault
  SP_FOR_REPLAY // the data goes back where it came from, so only dropped links and renames matter
} SpPurpose;

// What becomes of an entry, in the order of the names that a view's `fates` uses.
typedef enum {
  SP_AS_IT_IS,
  SP_FOUND,
  SP_BORROWED,
  SP_OWNED,
  SP_STASHED_AND_OWNED,
  SP_RETURNING,
  SP_MISSING,
  SP_REPLACED,
  SP_REMOVED,
  SP_STASHING,
  SP_STASHED, // links to it stay, but its record is not checked
  SP_UNKNOWN, // this and the rest are skipped
  SP_UNFIT,
  SP_LEFT_OUT
} SpFate;

typedef struct {
  const SpKind *kind; // NULL where the game has none
  uint32_t holder;    // the record, plus one, that has it under an owning key
  uint8_t fate;
  bool is_mentioned; // by its parent
  bool shares;       // it mentions a table that was not looked into for it
  bool is_taken;     // from its owner
} SpChecked;

// An open table or typed value.
typedef struct {
  SpTag tag;
  uint32_t offset;
  uint32_t next, count, pairs;
  uint32_t required_found;
  const uint32_t *keys;
  SpField *field;        // NULL for anything
  const uint8_t *resume; // of a shared table: where to go on
  int64_t outer_holder;  // and what `holder` and `claims` were before it
  uint32_t outer_claims;
  unsigned edited; // the actions of its own edits
  SpScalar key;    // of a pair; other keys follow from `next`
  SpPlace place;   // of a typed value: what its table is
  bool owning, in_pairs, has_key, key_dropped;
} SpCheckFrame;

// The plan for one key of a shape, as of the last declaration that the shape was checked against.
typedef struct {
  const SpField *record;
  SpField *field; // NULL if there is none
  bool is_direct; // there is one, and it has the key's name
  bool is_free;   // there is none, and the record may have the key all the same
} SpKeyPlan;

typedef struct {
  SpTask task;
  lua_State *L;
  SpImage *image;
  SpEdits *edits;
  SpPurpose purpose;
  bool trusts_walk; // it passes over the records that the walk has found sound
  bool strict, partial, drops_dangling, refuses_unknown, refuses_unknown_types;
  int registry, entries; // stack slots, which may hold nil
  int complaints;        // a stack slot, or 0
  int dropped_links, unknown_fields, unknown_types, faults, changed, holds, needs, links, owns;
  SpBuffer checked; // SpChecked, for each entry
  uint32_t done;    // how many entries have had their turn
  uint32_t record;
  const SpKind *kind; // the record's
  int64_t holder;     // the innermost shared table's offset, negated; if there is none, the record plus one
  uint32_t claims;    // how many children have been met
  SpCursor cursor;
  SpBuffer frames;
  uint32_t depth;
  SpBuffer key_plans; // beside the document's keys
  SpBuffer names;     // for each pooled string, what the registry has under it
  SpMap ways;         // shared tables, with how they were checked
  SpMap key_sets;     // a record in a shared table -> a hash of the keys that it ends up with
} SpChecker;

SP_INLINE SpCheckFrame *sp_check_frame(const SpChecker *checker, uint32_t depth) {
  return &SP_ITEMS(SpCheckFrame, checker->frames)[depth];
}

SP_INLINE SpChecked *sp_checked(const SpChecker *checker, uint32_t entry) {
  return &SP_ITEMS(SpChecked, checker->checked)[entry];
}

// What the value at hand lies directly in.
SP_INLINE SpPlace sp_check_place(const SpChecker *checker) {
  if (checker->depth == 1) {
    return checker->kind && checker->kind->is_weak ? SP_IN_WEAK_TABLE : SP_IN_DATA;
  }
  const SpCheckFrame *typed = sp_check_frame(checker, checker->depth - 2);
  return typed->tag == SP_TAG_TYPED ? typed->place : SP_IN_DATA;
}

// records.c: the walk over one record.

void sp_check_record(SpChecker *checker);
SpScalar sp_check_key(const void *checker, uint32_t depth);
// Starts a message with the record, and the path to the value at hand as far as `depth`.
void sp_check_locate(const SpChecker *checker, SpMessage *message, uint32_t depth);
// Refuses the data, unless the purpose says otherwise.
void sp_check_fault(SpChecker *checker, const SpMessage *message);
void sp_add_edit(SpChecker *checker, uint32_t offset, SpEditAction action, const SpField *field);
// The same for the frame's table, once however often it is asked.
void sp_edit_table(SpChecker *checker, SpCheckFrame *frame, SpEditAction action);
// Adds a pair to one of the lists of edges, if those are wanted.
void sp_add_edge(const SpChecker *checker, int list, int64_t holder, int64_t target);

// fields.c: whether a value is what its field declares.

void sp_check_expected(SpChecker *checker, const char *expected, const SpToken *token);
// Returns whether it is a float that must become an integer.
bool sp_check_scalar(SpChecker *checker, const SpField *field, const SpScalar *scalar);
bool sp_check_table(SpChecker *checker, const SpField *field, const SpToken *token, uint32_t offset);
// Plans the key at hand in the frame's record.
SpKeyPlan sp_plan_key(SpChecker *checker, const SpCheckFrame *frame);
// Deals with the fields that the frame's record lacked. The frame has just closed.
void sp_close_record(SpChecker *checker, const SpCheckFrame *frame);

// mentions.c: whether what a record mentions is there. The first two return whether it is dropped.

bool sp_check_link(SpChecker *checker, const SpField *field, const SpToken *token, bool owning);
bool sp_check_name(SpChecker *checker, const SpField *field, const SpToken *token);
// Returns whether the value must be a table, and is one.
bool sp_check_typed(SpChecker *checker, const SpField *field, const SpToken *token, SpPlace place);

#endif
