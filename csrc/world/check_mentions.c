// Whether what a record mentions is there: objects, constants, resources and types.
#include "world/checker.h"

// The declaration of the table that holds the value at hand; NULL if it has none.
static const SpField *holder_of(const SpChecker *checker) {
  return checker->depth > 0 ? sp_check_frame(checker, checker->depth - 1)->field : NULL;
}

// Why the value at hand cannot become nil; NULL if it can.
static const char *why_needed(const SpChecker *checker, const SpField *field) {
  const SpField *holder = holder_of(checker);
  if (holder && holder->length.type != SP_NONE) {
    return "the list must keep its length";
  }
  bool is_required = field && !field->optional && holder && holder->type == SP_FIELD_RECORD;
  return is_required ? "the field cannot be empty: declare it optional or weak" : NULL;
}

// A field of any type, which is checked as none, may have a default to take the place of what is dropped.
static void note_emptied(SpChecker *checker, const SpField *field) {
  if (!field && holder_of(checker)) {
    sp_mark_untidy(checker);
  }
}

// Drops a mention with a line in the report, or refuses it with the same words and `advice`.
static bool drop(SpChecker *checker, const SpField *field, const SpMessage *line, bool allowed, const char *advice) {
  lua_State *L = checker->L;
  if (!allowed) {
    sp_fail(L, "invalid", "%s%s", line->text, advice);
  }
  if (why_needed(checker, field)) {
    sp_fail(L, "invalid", "%s, and %s", line->text, why_needed(checker, field));
  }
  note_emptied(checker, field);
  lua_pushlstring(L, line->text, line->length);
  sp_append(L, checker->dropped_links);
  return true;
}

// Importing a copy of an owner cannot take its children from the original.
static SP_APART bool drop_outside_child(SpChecker *checker, const SpField *field, uint32_t number) {
  SpMessage line;
  sp_check_locate(checker, &line);
  sp_say(&line, "owns ");
  sp_say_entry(&line, checker->image, number);
  sp_say(&line, ", which is not in the snapshot");
  return drop(checker, field, &line, checker->drops_dangling,
              ": take the snapshot with roots, or drop the child with dangling = \"drop\"");
}

static SP_APART bool drop_link(SpChecker *checker, const SpField *field, uint32_t number) {
  const SpEntry *target = sp_entry(checker->image, number);
  bool weak = (field && field->weak) || (sp_entry(checker->image, checker->record)->flags & SP_ENTRY_UNCLAIMED);
  bool is_left_out = target->flags & (SP_ENTRY_SKIPPED | SP_ENTRY_TRANSIENT);
  SpMessage line;
  sp_check_locate(checker, &line);
  sp_say(&line, "links to ");
  sp_say_entry(&line, checker->image, number);
  sp_say(&line, target->flags & SP_ENTRY_SKIPPED      ? ", which is skipped"
                : target->flags & SP_ENTRY_TRANSIENT  ? ", which is not persistent"
                : checker->saving || checker->partial ? ", which is not in the world"
                                                      : ", which is not in the save");
  return drop(
      checker, field, &line, weak || is_left_out || checker->drops_dangling,
      checker->saving
          ? ": put it under an object's children, give it to world:add, or drop the link with dangling = \"drop\""
          : ": add its record, or drop the link with dangling = \"drop\"");
}

// A record with no parent may still be under another's owning key, in a snapshot that was written by hand.
static void note_owner(SpChecker *checker, uint32_t number, unsigned mode) {
  SpEntry *child = sp_entry(checker->image, number);
  if (child->parent == 0 && mode == SP_OWNING) {
    child->parent = checker->record + 1;
    checker->reowned = true;
  }
  if (child->parent == checker->record + 1) {
    // What a save holds only under a dropped key is lost, so there it does not count.
    child->flags |= (mode & SP_MUTED) && checker->saving ? 0 : SP_ENTRY_MENTIONED;
  } else if (mode == SP_OWNING) {
    SpMessage where;
    sp_check_locate(checker, &where);
    sp_fail_two_owners(checker->L, &where, checker->image, number);
  }
}

// The save dropped this link, and said so then.
static SP_APART void check_dropped_link(SpChecker *checker, const SpField *field) {
  if (field && why_needed(checker, field)) {
    sp_fail_expected(checker, field, &(SpToken){.tag = SP_TAG_NIL});
  }
  note_emptied(checker, field);
}

bool sp_check_link(SpChecker *checker, const SpField *field, const SpToken *token, unsigned mode) {
  const SpImage *image = checker->image;
  if (field && field->type != SP_FIELD_LINK) {
    sp_fail_expected(checker, field, token);
  }
  if (token->number >= sp_entry_count(image)) {
    check_dropped_link(checker, field);
    return true;
  }
  const SpEntry *target = sp_entry(image, token->number);
  if (target->role == SP_ROLE_OBJECT && !(target->flags & SP_ENTRY_SKIPPED)) {
    note_owner(checker, token->number, checker->saving ? mode & SP_MUTED : mode);
  } else if (target->role == SP_ROLE_RESOURCE) {
    sp_malformed(&checker->cursor, "a link is to a resource");
  } else if (target->role == SP_ROLE_OUTSIDE && checker->imports && mode == SP_OWNING) {
    return drop_outside_child(checker, field, token->number);
  } else if (target->role == SP_ROLE_OUTSIDE && checker->trusts_outside) {
    lua_pushboolean(checker->L, true);
    lua_rawseti(checker->L, checker->linked_out, (int)token->number + 1);
    return false;
  } else if (target->role == SP_ROLE_OBJECT || !(target->flags & SP_ENTRY_FOUND)) {
    return (mode & SP_MUTED) || drop_link(checker, field, token->number);
  }
  const SpImageKind *kind = sp_kind_of(image, target);
  // A record with no kind has that of its live object, which a later check will know.
  bool kind_is_known = target->kind > 0 || !checker->trusts_kindless;
  if (field && kind_is_known && !sp_is_among(&field->choices, kind->known ? &kind->known->name : &kind->name)) {
    sp_fail_expected(checker, field, token);
  }
  return false;
}

enum { LOOKED_UP = 1, A_CONSTANT = 2, A_RESOURCE = 4, A_CLASS_ALONE = 8 };

// What the game has registered under the token's name.
static unsigned look_up_name(SpChecker *checker, const SpToken *token) {
  lua_State *L = checker->L;
  uint8_t *known = &checker->names.data[token->number];
  if (*known == 0) {
    int top = lua_gettop(L);
    static const char *const TABLES[] = {"constants", "resource_values", "types"};
    for (int i = 0; i < 3; i++) {
      lua_getfield(L, checker->registry, TABLES[i]);
      sp_push_id(L, &token->scalar);
      *known |= sp_rawget(L, -2) == LUA_TNIL ? 0 : A_CONSTANT << i;
    }
    if ((*known & A_CLASS_ALONE) && sp_flag_field(L, lua_gettop(L), "decode")) {
      *known ^= A_CLASS_ALONE;
    }
    *known |= LOOKED_UP;
    lua_settop(L, top);
  }
  return *known;
}

static bool checks_names(const SpChecker *checker, unsigned mode) {
  return !checker->saving && !(mode & SP_MUTED) && lua_istable(checker->L, checker->registry);
}

bool sp_check_name(SpChecker *checker, const SpField *field, const SpToken *token, unsigned mode) {
  bool is_constant = token->tag == SP_TAG_CONSTANT;
  if (field) {
    sp_fail_expected(checker, field, token);
  }
  if (!checks_names(checker, mode) || (look_up_name(checker, token) & (is_constant ? A_CONSTANT : A_RESOURCE))) {
    return false;
  }
  SpMessage line;
  sp_check_locate(checker, &line);
  sp_say(&line, is_constant ? "mentions the constant " : "mentions the resource ");
  sp_say_scalar(&line, &token->scalar);
  sp_say(&line, ", which the game lacks");
  return drop(checker, NULL, &line, !checker->refuses_unknown, "");
}

void sp_check_typed(SpChecker *checker, const SpField *field, const SpToken *token, unsigned mode) {
  if (field && (field->type != SP_FIELD_TYPED || !sp_is_among(&field->choices, &token->scalar))) {
    sp_fail_expected(checker, field, token);
  }
  if (checks_names(checker, mode) && (look_up_name(checker, token) & A_CLASS_ALONE)) {
    SpCursor ahead = checker->cursor;
    SpToken value = {0};
    sp_take_token(&ahead, &value);
    if (!sp_is_table(value.tag) && value.tag != SP_TAG_SAME) {
      sp_fail_expected(checker, &(SpField){.expected = "its type's value to be a table"}, &value);
    }
  }
}

void sp_check_parents(const SpChecker *checker) {
  const SpImage *image = checker->image;
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    const SpEntry *entry = sp_entry(image, i);
    if (entry->parent == 0 || (entry->flags & (SP_ENTRY_MENTIONED | SP_ENTRY_SKIPPED | SP_ENTRY_UNCLAIMED))) {
      continue;
    }
    const SpEntry *parent = sp_entry(image, entry->parent - 1);
    bool is_outside = parent->role != SP_ROLE_OBJECT;
    if (is_outside ? !checker->partial : !checker->traits_only && !(parent->flags & SP_ENTRY_SHARES)) {
      SpMessage message;
      sp_message_start(&message);
      sp_say(&message, "its parent, ");
      sp_say_entry(&message, image, entry->parent - 1);
      sp_say(&message,
             is_outside ? ", is not in the save"
             : checker->saving
                 ? ", holds it only under a key that is dropped"
                 : ", does not mention it: add a ref to the parent's children, or take away the record's parent");
      sp_fail_entry(checker->L, image, i, "invalid", message.text);
    }
  }
}
