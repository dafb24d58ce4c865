// Whether a value is what its field declares.
#include "world/checker.h"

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

void sp_fail_expected(const SpChecker *checker, const SpField *field, const SpToken *token) {
  SpMessage message;
  sp_check_locate(checker, &message);
  sp_say(&message, "expected %s, got ", field->expected);
  say_token(&message, checker, token);
  sp_fail(checker->L, "invalid", "%s", message.text);
}

void sp_check_scalar(SpChecker *checker, const SpField *field, const SpScalar *scalar) {
  SpScalar value = *scalar;
  if (field->type == SP_FIELD_INTEGER && value.type == SP_FLOAT && sp_make_integer(&value)) {
    sp_mark_untidy(checker);
  }
  if (!sp_fits_as_it_is(field, &value)) {
    sp_fail_expected(checker, field, &(SpToken){.tag = SP_TAG_STRING, .scalar = *scalar});
  }
}

void sp_check_table(const SpChecker *checker, const SpField *field, const SpToken *token) {
  bool is_list = !token->keys && token->pairs == 0;
  bool fits = field->type == SP_FIELD_MAP;
  if (field->type == SP_FIELD_LIST) {
    fits = is_list && (field->length.type == SP_NONE || field->length.integer == token->count);
  } else if (field->type == SP_FIELD_RECORD) {
    fits = !is_list || token->count == 0;
  }
  if (!fits) {
    sp_fail_expected(checker, field, token);
  }
}

void sp_check_unknown_field(SpChecker *checker, const SpField *record, const SpScalar *key) {
  SpMessage message;
  if (checker->saving || checker->strict) {
    sp_check_locate(checker, &message);
    sp_fail(checker->L, "invalid", "%sunknown field: its kind does not declare it", message.text);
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

// Whether the field is outside the traits that a snapshot holds, and so keeps its live value.
static bool is_left_alone(const SpChecker *checker, const SpField *field) {
  if (!checker->traits_only || checker->depth > 0) {
    return false;
  }
  sp_push_id(checker->L, &field->name);
  bool is_trait = sp_rawget(checker->L, checker->traits) != LUA_TNIL;
  lua_pop(checker->L, 1);
  return !is_trait;
}

void sp_check_missing_fields(SpChecker *checker, const SpField *record) {
  sp_mark_untidy(checker);
  for (uint32_t i = 0; i < record->inner_count; i++) {
    const SpField *field = &record->inner[i];
    bool can_be_filled = !checker->strict && (field->has_default || (field->has_zero && !checker->saving));
    if (!field->optional && field->found_in != record->opened && !can_be_filled && !is_left_alone(checker, field)) {
      SpMessage message;
      sp_check_locate(checker, &message);
      sp_say_name(&message, &field->name);
      sp_fail(checker->L, "invalid", "%s: missing field: expected %s, got nil", message.text, field->expected);
    }
  }
}
