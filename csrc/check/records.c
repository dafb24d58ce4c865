// The walk over one record's bytes, beside its declared fields.
#include "check/checker.h"

SpScalar sp_check_key(const void *checker, uint32_t depth) {
  const SpCheckFrame *frame = sp_check_frame(checker, depth);
  if (frame->tag == SP_TAG_TYPED) {
    return (SpScalar){.type = SP_NONE};
  }
  if (frame->in_pairs) {
    return frame->key;
  }
  return frame->keys ? *sp_pooled(((const SpChecker *)checker)->cursor.document, frame->keys[frame->next - 1])
                     : sp_integer_scalar(frame->next);
}

void sp_check_locate(const SpChecker *checker, SpMessage *message, uint32_t depth) {
  sp_say_subject(message, checker->image, checker->record);
  sp_say_path(message, checker, depth, sp_check_key);
}

void sp_check_fault(SpChecker *checker, const SpMessage *message) {
  if (checker->purpose <= SP_FOR_LOAD) {
    sp_complain(checker->L, checker->complaints, checker->record + 1, message);
  }
  if (checker->purpose == SP_FOR_TRIAL) {
    lua_pushlstring(checker->L, message->text, message->length);
    lua_rawseti(checker->L, checker->faults, (int)checker->holder);
  }
}

void sp_edit_table(SpChecker *checker, SpCheckFrame *frame, SpEditAction action) {
  if (!(frame->edited & action)) {
    frame->edited |= action;
    sp_add_edit(checker, frame->offset, action, NULL);
  }
}

void sp_add_edge(const SpChecker *checker, int list, int64_t holder, int64_t target) {
  if (list) {
    sp_push_integer(checker->L, holder);
    sp_append(checker->L, list);
    sp_push_integer(checker->L, target);
    sp_append(checker->L, list);
  }
}

SP_INLINE SpCheckFrame *open_table(SpChecker *checker, const SpToken *token, uint32_t offset, SpField *field,
                                   bool owning) {
  if (field && ((token->keys && field->type == SP_FIELD_RECORD) || sp_check_table(checker, field, token, offset))) {
    field->opened++;
  } else {
    field = NULL;
  }
  checker->frames.size = checker->depth * sizeof(SpCheckFrame);
  sp_buffer_reserve(checker->L, &checker->frames, sizeof(SpCheckFrame));
  SpCheckFrame *frame = sp_check_frame(checker, checker->depth++);
  frame->tag = token->tag;
  frame->offset = offset;
  frame->owning = owning;
  frame->next = frame->required_found = frame->edited = 0;
  frame->count = token->count;
  frame->pairs = token->pairs;
  frame->keys = token->keys;
  frame->field = field;
  frame->resume = NULL;
  frame->in_pairs = frame->has_key = false;
  return frame;
}

// A shared table is checked once in each way that it is declared, however often it is mentioned. `ways` has 1 for
// it, or, if it holds children, 2 more than the record that got them.
static uint64_t way_of(uint32_t offset, const SpField *field, bool owning) {
  return (uint64_t)offset << 32 | (field ? field->key.serial : 0) << 1 | owning;
}

static SP_APART void open_shared(SpChecker *checker, uint32_t offset, bool in_place, SpField *field, bool owning) {
  SpCursor *cursor = &checker->cursor;
  const uint8_t *resume = in_place ? cursor->document->start + sp_find_shared(cursor, offset)->end : cursor->at;
  uint32_t earlier = sp_map_get(&checker->ways, way_of(offset, field, owning));
  sp_add_edge(checker, checker->holds, checker->holder, -(int64_t)offset);
  // A second owner goes through it again, to be found out.
  if (earlier > 0 && (earlier == 1 || earlier == checker->record + 2 || checker->purpose > SP_FOR_LOAD)) {
    checker->claims += earlier > 1;
    sp_checked(checker, checker->record)->shares = true;
    cursor->at = resume;
    return;
  }
  sp_map_set(checker->L, &checker->ways, way_of(offset, field, owning), 1);
  SpToken token = {0};
  cursor->at = cursor->document->start + offset;
  sp_take_token(cursor, &token);
  int64_t outer_holder = checker->holder;
  checker->holder = -(int64_t)offset;
  SpCheckFrame *frame = open_table(checker, &token, offset, field, owning);
  frame->resume = resume;
  frame->outer_holder = outer_holder;
  frame->outer_claims = checker->claims;
}

static SP_APART void close_shared(SpChecker *checker, const SpCheckFrame *frame) {
  if (checker->claims != frame->outer_claims) {
    sp_map_set(checker->L, &checker->ways, way_of(frame->offset, frame->field, frame->owning), checker->record + 2);
  }
  checker->holder = frame->outer_holder;
  checker->cursor.at = frame->resume;
}

// A weak table fits a field as its table does.
static void open_typed(SpChecker *checker, SpField *field, const SpToken *token, bool owning) {
  SpPlace place = sp_place_of_type(&token->scalar);
  bool has_table = sp_check_typed(checker, place == SP_IN_WEAK_TABLE ? NULL : field, token, place);
  SpCheckFrame *frame = open_table(checker, &(SpToken){.tag = SP_TAG_TYPED, .count = 1}, 0, NULL, owning);
  frame->place = place;
  if (has_table && field && place == SP_IN_WEAK_TABLE) {
    frame->next++;
    uint32_t offset = sp_offset(&checker->cursor);
    SpToken table = {0};
    sp_take_token(&checker->cursor, &table);
    if (table.tag == SP_TAG_SAME || table.shared) {
      open_shared(checker, table.shared ? offset : table.number, table.shared, field, owning);
    } else {
      open_table(checker, &table, offset, field, owning);
    }
  }
}

static SP_APART bool check_mention(SpChecker *checker, SpField *field, SpToken token, bool owning) {
  switch (token.tag) {
  case SP_TAG_SAME:
    open_shared(checker, token.number, false, field, owning);
    return false;
  case SP_TAG_LINK:
    return sp_check_link(checker, field, &token, owning && sp_check_place(checker) == SP_IN_DATA);
  case SP_TAG_TYPED:
    open_typed(checker, field, &token, owning);
    return false;
  case SP_TAG_REF:
    sp_malformed(&checker->cursor, "a link is not in the directory");
  case SP_TAG_HELD: // only a walk that refuses nothing has these
    return false;
  default:
    return sp_check_name(checker, field, &token);
  }
}

// Checks the next value, or opens a frame for it. It returns whether the value is dropped.
SP_INLINE bool check_value(SpChecker *checker, SpField *field, bool owning, SpToken *token) {
  uint32_t offset = sp_offset(&checker->cursor);
  sp_take_token(&checker->cursor, token);
  if (field && field->type == SP_FIELD_ANY) {
    field = NULL;
  }
  if (sp_is_scalar(token->tag)) {
    if (field && sp_check_scalar(checker, field, &token->scalar)) {
      sp_add_edit(checker, offset, SP_EDIT_WHOLE, NULL);
    }
  } else if (!sp_is_table(token->tag)) {
    bool is_dropped = check_mention(checker, field, *token, owning);
    if (is_dropped) {
      sp_add_edit(checker, offset, SP_EDIT_DROP, NULL);
    }
    return is_dropped;
  } else if (token->shared) {
    open_shared(checker, offset, true, field, owning);
  } else {
    open_table(checker, token, offset, field, owning);
  }
  return false;
}

// Passes over a value that will not be used. A child in it still counts as mentioned by its parent.
static SP_APART void pass_over(SpChecker *checker, bool drops) {
  if (drops) {
    sp_add_edit(checker, sp_offset(&checker->cursor), SP_EDIT_DROP, NULL);
  }
  for (uint32_t left = 1; left > 0; left--) {
    SpToken token = sp_pass_token(&checker->cursor);
    left += sp_inner_count(&token);
    sp_checked(checker, checker->record)->shares |= token.tag == SP_TAG_SAME;
    if (token.tag == SP_TAG_LINK && token.number < checker->image->record_count &&
        sp_entry(checker->image, token.number)->parent == checker->record + 1) {
      sp_checked(checker, token.number)->is_mentioned = true;
    }
  }
}

SP_INLINE SpKeyPlan *key_plans_of(const SpChecker *checker, const SpCheckFrame *frame) {
  return SP_ITEMS(SpKeyPlan, checker->key_plans) +
         (frame->keys - SP_ITEMS(const uint32_t, checker->image->document.keys));
}

// The plan for the key at hand in a record.
SP_INLINE SpKeyPlan find_field(SpChecker *checker, SpCheckFrame *frame) {
  SpKeyPlan unshaped = {0};
  SpKeyPlan *plan = frame->keys ? &key_plans_of(checker, frame)[frame->next - 1] : &unshaped;
  if (plan->record != frame->field) {
    *plan = sp_plan_key(checker, frame);
  }
  SpField *field = plan->field;
  if (field) {
    if (field->found_in == frame->field->opened) {
      sp_malformed(&checker->cursor, "a key comes twice");
    }
    field->found_in = frame->field->opened;
    frame->required_found += !field->optional;
    if (!plan->is_direct) {
      sp_add_edit(checker, sp_offset(&checker->cursor), SP_EDIT_RENAME, field);
    }
  }
  return *plan;
}

// What a dropped mention leaves: a sequence closes up if it owns or is a list, and a field gets its default.
static SP_APART void fill_gap(SpChecker *checker, SpCheckFrame *frame, const SpField *field, const SpToken *token) {
  // A record with no kind has no known owning keys, but a sequence that held its child is under one.
  bool was_child = token->tag == SP_TAG_LINK && token->number < sp_entry_count(checker->image) &&
                   sp_checked(checker, token->number)->holder == checker->record + 1 && !checker->kind;
  bool is_list = frame->field && frame->field->type == SP_FIELD_LIST;
  bool owns = (frame->owning || was_child) && sp_check_place(checker) == SP_IN_DATA;
  if (frame->tag == SP_TAG_ARRAY && (owns || is_list)) {
    sp_edit_table(checker, frame, SP_EDIT_CLOSE_GAPS);
  } else if (field && field->has_default) {
    sp_add_edit(checker, frame->offset, SP_EDIT_FILL, field);
  }
}

static SP_APART void check_packed(SpChecker *checker, SpCheckFrame *frame, const SpField *field) {
  SpScalar number = sp_take_packed(&checker->cursor, frame->tag);
  if (field && field->type != SP_FIELD_ANY && sp_check_scalar(checker, field, &number)) {
    sp_edit_table(checker, frame, SP_EDIT_WHOLE);
  }
}

// Checks the value of the key at hand in the top frame.
SP_INLINE void check_entry(SpChecker *checker, SpCheckFrame *frame) {
  SpField *field = frame->field;
  bool owning = frame->owning;
  if (field && field->type == SP_FIELD_RECORD) {
    SpKeyPlan plan = find_field(checker, frame);
    field = plan.field;
    if (!field && !plan.is_free && checker->purpose != SP_FOR_REPLAY) {
      pass_over(checker, true);
      return;
    }
  } else if (field) {
    field = field->inner;
  }
  if (sp_is_packed(frame->tag)) {
    check_packed(checker, frame, field);
    return;
  }
  if (checker->depth == 1 && checker->kind && !sp_starts_scalar(*checker->cursor.at)) {
    SpScalar key = field ? field->key.name : sp_check_key(checker, 0);
    if (sp_has_key(&checker->kind->ignored_keys, &key)) {
      pass_over(checker, false);
      return;
    }
    owning = sp_has_key(&checker->kind->owning_keys, &key);
  }
  SpToken token = {0};
  if (check_value(checker, field, owning, &token)) { // which opened no frame, so `frame` is still good
    fill_gap(checker, frame, field, &token);
  }
}

// Most of a world is scalars in records whose keys have been planned before, and this takes a run of those.
SP_INLINE void check_planned_scalars(SpChecker *checker, SpCheckFrame *frame) {
  const SpField *record = frame->field;
  const SpKeyPlan *plans = key_plans_of(checker, frame);
  SpCursor cursor = checker->cursor;
  for (; frame->next < frame->count && sp_starts_scalar(*cursor.at); frame->next++) {
    const SpKeyPlan *plan = &plans[frame->next];
    SpField *field = plan->field;
    if (plan->record != record || !plan->is_direct || field->found_in == record->opened) {
      break;
    }
    SpCursor after = cursor;
    SpToken token = {0};
    sp_take_token(&after, &token);
    if (!sp_fits_as_it_is(field, &token.scalar)) {
      break;
    }
    cursor.at = after.at;
    field->found_in = record->opened;
    frame->required_found += !field->optional;
  }
  checker->cursor.at = cursor.at;
}

static void check_pair(SpChecker *checker, SpCheckFrame *frame) {
  if (frame->has_key) {
    frame->has_key = false;
    frame->pairs--;
    if (frame->key_dropped) {
      pass_over(checker, true);
    } else {
      check_entry(checker, frame);
    }
    return;
  }
  uint32_t depth = checker->depth - 1;
  SpToken token = {0};
  frame->in_pairs = frame->has_key = true;
  frame->key = (SpScalar){.type = SP_OTHER};
  bool is_dropped = check_value(checker, NULL, frame->owning, &token);
  frame = sp_check_frame(checker, depth);
  frame->key_dropped = is_dropped;
  if (sp_is_scalar(token.tag)) {
    frame->key = token.scalar;
  }
}

void sp_check_record(SpChecker *checker) {
  const SpKind *kind = checker->kind = sp_checked(checker, checker->record)->kind;
  SpToken token = {0};
  checker->holder = checker->record + 1;
  checker->cursor = sp_record_cursor(checker->L, checker->image, checker->record);
  check_value(checker, kind ? kind->fields : NULL, false, &token);
  while (checker->depth > 0) {
    SpCheckFrame *frame = sp_check_frame(checker, checker->depth - 1);
    if (frame->keys && frame->field) {
      check_planned_scalars(checker, frame);
    }
    if (frame->next < frame->count) {
      frame->next++;
      check_entry(checker, frame);
    } else if (frame->pairs > 0) {
      check_pair(checker, frame);
    } else {
      checker->depth--;
      if (frame->field && (frame->required_found < frame->field->required_count || checker->holder < 0)) {
        sp_close_record(checker, frame);
      }
      if (frame->resume) {
        close_shared(checker, frame);
      }
    }
  }
}
