// Whether a value is what its field declares.
#include "base/hash.h"
#include "check/checker.h"

static void say_token(SpMessage *message, const SpChecker *checker, const SpToken *token) {
  if (sp_is_scalar(token->tag)) {
    sp_say_scalar(message, &token->scalar);
  } else if (token->tag == SP_TAG_LINK) {
    sp_say(message, token->number < sp_entry_count(checker->image) ? "a link to " : "a link");
    if (token->number < sp_entry_count(checker->image)) {
      sp_say_entry(message, checker->image, token->number);
    }
  } else if (!sp_is_table(token->tag)) {
    sp_say(message, token->tag == SP_TAG_TYPED      ? "a value of type "
                    : token->tag == SP_TAG_CONSTANT ? "the constant "
                                                    : "the resource ");
    sp_say_scalar(message, &token->scalar);
  } else if (token->keys || token->pairs > 0) {
    sp_say(message, token->keys ? "a table with named keys" : "a table with holes or other keys");
  } else {
    sp_say(message, token->count > 0 ? "a list of %u" : "an empty table", (unsigned)token->count);
  }
}

void sp_check_expected(SpChecker *checker, const char *expected, const SpToken *token) {
  SpMessage message;
  sp_check_locate(checker, &message, checker->depth);
  sp_say(&message, "expected %s, got ", expected);
  say_token(&message, checker, token);
  sp_check_fault(checker, &message);
}

bool sp_check_scalar(SpChecker *checker, const SpField *field, const SpScalar *scalar) {
  SpScalar value = *scalar;
  bool is_made_whole = field->type == SP_FIELD_INTEGER && value.type == SP_FLOAT && sp_make_integer(&value);
  if (!sp_fits_as_it_is(field, &value)) {
    sp_check_expected(checker, field->expected, &(SpToken){.tag = SP_TAG_STRING, .scalar = *scalar});
  }
  return is_made_whole && checker->purpose != SP_FOR_REPLAY;
}

// Counts the table's pairs whose key is `wanted`; or, for NULL, is a position in a list.
static uint32_t count_keys(const SpChecker *checker, uint32_t offset, const SpScalar *wanted) {
  SpCursor cursor = sp_cursor(checker->L, checker->cursor.document, offset);
  SpToken table = sp_pass_token(&cursor);
  uint32_t found = 0;
  for (uint32_t i = 0; i < table.count; i++) {
    if (table.keys) {
      found += wanted && sp_same_string(sp_pooled(cursor.document, table.keys[i]), wanted);
    } else {
      sp_skip_value(&cursor);
    }
  }
  for (uint32_t i = 0; i < table.pairs; i++) {
    SpCursor ahead = cursor;
    SpToken key = sp_pass_token(&ahead);
    found += wanted ? sp_is_scalar(key.tag) && sp_same_string(&key.scalar, wanted)
                    : key.tag == SP_TAG_INTEGER && key.scalar.integer > 0;
    sp_skip_value(&cursor);
    sp_skip_value(&cursor);
  }
  return found;
}

bool sp_check_table(SpChecker *checker, const SpField *field, const SpToken *token, uint32_t offset) {
  bool is_list = !token->keys && token->pairs == 0;
  bool fits = field->type == SP_FIELD_MAP;
  if (field->type == SP_FIELD_LIST) {
    // While a record was kept, the saves that dropped its links did not know that this is a list.
    if (token->pairs > 0 && sp_checked(checker, checker->record)->fate == SP_RETURNING &&
        count_keys(checker, offset, NULL) == token->pairs) {
      sp_add_edit(checker, offset, SP_EDIT_CLOSE_GAPS, NULL);
      is_list = true;
    }
    fits = is_list && (field->length.type == SP_NONE || field->length.integer == token->count + token->pairs);
  } else if (field->type == SP_FIELD_RECORD) {
    fits = !is_list || token->count == 0 || field->is_open;
  }
  if (!fits) {
    sp_check_expected(checker, field->expected, token);
  }
  return fits;
}

static void note_unknown_field(SpChecker *checker, const SpField *record, const SpScalar *key) {
  SpMessage message;
  if (checker->purpose == SP_FOR_SAVE || checker->strict) {
    sp_check_locate(checker, &message, checker->depth);
    sp_say(&message, "unknown field: its kind does not declare it");
    sp_check_fault(checker, &message);
  }
  sp_message_start(&message);
  sp_say(&message, key->type == SP_STRING ? "%s." : "%s[", record->path);
  if (key->type == SP_STRING) {
    sp_say_name(&message, key);
  } else {
    sp_say_scalar(&message, key);
    sp_say(&message, "]");
  }
  lua_pushboolean(checker->L, true);
  lua_setfield(checker->L, checker->unknown_fields, message.text);
}

SpKeyPlan sp_plan_key(SpChecker *checker, const SpCheckFrame *frame) {
  SpScalar key = sp_check_key(checker, checker->depth - 1);
  uint32_t rank;
  SpField *field = sp_find_field(frame->field, &key, &rank);
  if (field && rank > 0 && count_keys(checker, frame->offset, &key) > 1) {
    sp_malformed(&checker->cursor, "a key comes twice"); // found now, so that each does not cost a search
  }
  while (field && rank-- > 0) { // a migration may have filled in the new name already
    field = count_keys(checker, frame->offset, &field->sources.items[rank]) > 0 ? NULL : field;
  }
  bool is_free = !field && sp_is_free_key(frame->field, &key);
  if (!field && !is_free) {
    note_unknown_field(checker, frame->field, &key);
    if (checker->complaints) { // each record must complain for itself
      return (SpKeyPlan){0};
    }
  }
  return (SpKeyPlan){frame->field, field, field && sp_same_string(&field->key.name, &key), is_free};
}

// One table cannot be filled in and trimmed for two declarations that differ, and then be saved under both.
static void compare_key_sets(SpChecker *checker, uint32_t offset, uint32_t key_set) {
  uint32_t earlier = sp_map_get(&checker->key_sets, offset + 1);
  if (earlier > 0 && earlier != key_set) {
    SpMessage message;
    sp_check_locate(checker, &message, checker->depth);
    sp_say(&message, "it shares a table with a field that now declares other keys: declare both alike, or copy the "
                     "table in a migration");
    sp_check_fault(checker, &message);
  }
  sp_map_set(checker->L, &checker->key_sets, offset + 1, key_set);
}

void sp_close_record(SpChecker *checker, const SpCheckFrame *frame) {
  const SpField *record = frame->field;
  if (record->type != SP_FIELD_RECORD || checker->purpose == SP_FOR_REPLAY) {
    return;
  }
  uint32_t key_set = 0;
  for (const SpField *field = record->inner; field < record->inner + record->inner_count; field++) {
    bool is_found = field->found_in == record->opened;
    if (checker->holder < 0 && (is_found || !field->optional)) {
      key_set += (uint32_t)sp_hash_scalar(&field->key.name);
    }
    if (is_found || field->optional) {
      continue;
    }
    if (!checker->strict && (field->has_default || (field->has_zero && checker->purpose != SP_FOR_SAVE))) {
      sp_add_edit(checker, frame->offset, SP_EDIT_FILL, field);
    } else {
      SpMessage message;
      sp_check_locate(checker, &message, checker->depth);
      sp_say_name(&message, &field->key.name);
      message.path_end = message.length;
      sp_say(&message, ": missing field: expected %s, got nil", field->expected);
      sp_check_fault(checker, &message);
    }
  }
  if (checker->holder < 0) {
    compare_key_sets(checker, frame->offset, key_set | 1);
  }
}
