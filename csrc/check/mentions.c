// Whether what a record mentions is there: objects, constants, resources and types.
#include "check/checker.h"

// Why the value at hand cannot become nil; NULL if it can.
static const char *why_needed(const SpChecker *checker, const SpField *field) {
  const SpField *holder = sp_check_frame(checker, checker->depth - 1)->field;
  if (holder && holder->length.type != SP_NONE) {
    return "the list must keep its length";
  }
  bool is_required = field && !field->optional && holder && holder->type == SP_FIELD_RECORD;
  return is_required ? "the field cannot be empty: declare it optional or weak" : NULL;
}

static bool is_weak(const SpChecker *checker, const SpField *field) {
  return (field && field->weak) || sp_check_place(checker) != SP_IN_DATA;
}

static void note_change(const SpChecker *checker) {
  if (checker->changed) {
    lua_pushboolean(checker->L, true);
    lua_rawseti(checker->L, checker->changed, (int)checker->holder);
  }
}

// Drops a mention, with a line in the report. With a `refusal`, or where it is needed, that line is a fault instead.
static bool drop(SpChecker *checker, const SpField *field, SpMessage *line, const char *refusal) {
  const char *need = why_needed(checker, field);
  if (refusal || need) {
    sp_say(line, refusal ? "%s" : ", and %s", refusal ? refusal : need);
    if (checker->purpose == SP_FOR_REPLAY) { // the fault is the load's, and was not in the data before
      sp_fail(checker->L, "invalid", "%s", line->text);
    }
    sp_check_fault(checker, line);
  }
  if (sp_check_place(checker) == SP_IN_BIND) {
    sp_say(line, ", so the bind does nothing");
  }
  note_change(checker);
  lua_pushlstring(checker->L, line->text, line->length);
  sp_append(checker->L, checker->dropped_links);
  return true;
}

static void start_line(const SpChecker *checker, SpMessage *line, uint32_t depth, const char *verb, uint32_t target) {
  sp_check_locate(checker, line, depth);
  sp_say(line, "%s ", verb);
  sp_say_entry(line, checker->image, target);
}

// A mention, in what the load leaves in the world, of an object that the load takes away.
static SP_APART bool drop_taken(SpChecker *checker, const SpField *field, uint32_t number, bool owning) {
  SpMessage line;
  start_line(checker, &line, 1, owning ? "holds" : "links to", number);
  const SpChecked *target = sp_checked(checker, number);
  sp_say(&line, !owning || !target->is_taken ? ", which the load removes"
                : target->holder > 0         ? ", whose ID a live object has taken"
                                             : ", which the load gives to another owner");
  return drop(checker, field, &line, NULL);
}

// Importing a copy of an owner cannot take its children from the original, nor can a stash from a later owner.
static SP_APART bool drop_borrowed_child(SpChecker *checker, const SpField *field, uint32_t number) {
  SpMessage line;
  start_line(checker, &line, checker->depth, "owns", number);
  sp_say(&line, sp_checked(checker, number)->fate == SP_BORROWED ? ", which is not in the snapshot"
                                                                 : ", which has another owner now");
  return drop(checker, field, &line,
              checker->drops_dangling ? NULL
                                      : ": take the snapshot with roots, or drop the child with dangling = \"drop\"");
}

static SP_APART bool drop_link(SpChecker *checker, const SpField *field, uint32_t number) {
  const SpChecked *target = sp_checked(checker, number);
  bool is_saving = checker->purpose == SP_FOR_SAVE;
  bool is_transient = target->kind && target->kind->transient;
  const char *refusal =
      is_saving ? ": put it under an object's children, give it to world:add, save it too with dangling = \"include\" "
                  "(if its kind can be spawned), or drop the link with dangling = \"drop\""
                : ": add its record, or drop the link with dangling = \"drop\"";
  SpMessage line;
  start_line(checker, &line, checker->depth, "links to", number);
  sp_say(&line, target->fate >= SP_UNKNOWN      ? ", which is skipped"
                : is_transient                  ? ", which is not persistent"
                : is_saving || checker->partial ? ", which is not in the world"
                                                : ", which is not in the save");
  bool may_drop = checker->drops_dangling || is_weak(checker, field) || target->fate >= SP_UNKNOWN || is_transient;
  return drop(checker, field, &line, may_drop ? NULL : refusal);
}

static void claim(SpChecker *checker, uint32_t number) {
  SpChecked *child = sp_checked(checker, number);
  if (child->fate == SP_STASHED && number < checker->image->record_count) {
    return; // it has been built again, and the save leaves it out
  }
  uint32_t owner = child->holder > 0 ? child->holder : sp_entry(checker->image, number)->parent;
  if (owner > 0 && owner != checker->record + 1) {
    SpMessage message;
    sp_check_locate(checker, &message, checker->depth);
    sp_say_two_owners(&message, checker->image, number, owner - 1);
    sp_check_fault(checker, &message);
  } else {
    child->holder = checker->record + 1;
  }
  checker->claims++;
}

// A ref has no methods, and the game would go on calling them.
static SP_APART void refuse_bind(const SpChecker *checker, uint32_t number) {
  SpMessage message;
  start_line(checker, &message, checker->depth - 2, "it is a bind of", number);
  sp_fail(checker->L, "invalid", "%s, which is being stashed: cancel it, or stash it too, with the option `with`",
          message.text);
}

// For a check that lists them: the links that lead out or to included or "found" records, and are not weak.
static void list_link(const SpChecker *checker, const SpField *field, uint32_t number, bool owning) {
  bool is_outside = number >= checker->image->record_count;
  if (is_outside && owning) {
    sp_add_edge(checker, checker->owns, checker->record + 1, number + 1);
  }
  bool is_wanted = sp_is_included(sp_entry(checker->image, number)) || sp_checked(checker, number)->fate == SP_FOUND;
  if ((is_outside || is_wanted) && !is_weak(checker, field)) {
    sp_add_edge(checker, checker->links, checker->holder, number + 1);
  }
}

static bool check_live_link(SpChecker *checker, const SpField *field, uint32_t number, bool owning) {
  const SpChecked *target = sp_checked(checker, number);
  if (sp_checked(checker, checker->record)->fate == SP_STASHING) {
    return false;
  }
  if (target->fate == SP_STASHING && sp_check_place(checker) == SP_IN_BIND) {
    refuse_bind(checker, number);
  }
  owning |= target->holder == checker->record + 1 && sp_check_place(checker) == SP_IN_DATA;
  if (target->fate == SP_REMOVED || (owning && target->is_taken)) {
    return drop_taken(checker, field, number, owning);
  }
  if (target->fate == SP_REPLACED || target->fate == SP_STASHING || target->fate == SP_STASHED) {
    note_change(checker);
  }
  return target->fate == SP_MISSING && drop_link(checker, field, number);
}

bool sp_check_link(SpChecker *checker, const SpField *field, const SpToken *token, bool owning) {
  const SpImage *image = checker->image;
  uint32_t number = token->number;
  if (field && field->type != SP_FIELD_LINK) {
    sp_check_expected(checker, field->expected, token);
  }
  if (number >= sp_entry_count(image)) { // the save dropped this link, and said so then
    if (field && why_needed(checker, field)) {
      sp_check_expected(checker, field->expected, &(SpToken){.tag = SP_TAG_NIL});
    }
    return true;
  }
  if (number < image->resource_count) {
    sp_malformed(&checker->cursor, "a link is to a resource");
  }
  if (checker->purpose == SP_FOR_REPLAY) {
    bool is_dropped = check_live_link(checker, field, number, owning);
    if (checker->links && !is_dropped) {
      list_link(checker, field, number, owning);
    }
    return is_dropped;
  }
  SpChecked *target = sp_checked(checker, number);
  bool has_owner = target->fate >= SP_BORROWED && target->fate <= SP_STASHED_AND_OWNED;
  bool is_stashed = target->fate == SP_STASHED || target->fate == SP_STASHED_AND_OWNED;
  if (owning && has_owner) {
    return drop_borrowed_child(checker, field, number);
  }
  if (number < image->record_count ? target->fate >= SP_UNKNOWN
                                   : target->fate != SP_FOUND && !has_owner && !is_stashed) {
    return drop_link(checker, field, number);
  }
  if (checker->links) {
    list_link(checker, field, number, owning);
  }
  target->is_mentioned |= sp_entry(image, number)->parent == checker->record + 1;
  if (owning) {
    claim(checker, number);
  }
  if (checker->needs && why_needed(checker, field)) {
    sp_add_edge(checker, checker->needs, checker->holder, number + 1);
  }
  // Only its stash knows a stashed object's kind. In a stash that is only checked, the game may lack a kind.
  if (field && field->choices.count > 0 && !is_stashed && target->kind && !sp_may_choose(field, &target->kind->name)) {
    sp_check_expected(checker, field->expected, token);
  }
  return false;
}

enum { LOOKED_UP = 1, A_CONSTANT = 2, A_RESOURCE = 4, A_TYPE = 8, A_CLASS_ALONE = 16, REPORTED = 32 };

// What the game has registered under the token's name. Where there is no registry, names are not checked.
static unsigned look_up_name(SpChecker *checker, const SpToken *token) {
  lua_State *L = checker->L;
  uint8_t *known = &checker->names.data[token->number];
  if (*known == 0 && lua_istable(L, checker->registry)) {
    int top = lua_gettop(L);
    static const char *const TABLES[] = {"constants", "resource_values", "types"};
    for (int i = 0; i < 3; i++) {
      lua_getfield(L, checker->registry, TABLES[i]);
      sp_push_id(L, &token->scalar);
      *known |= sp_gettable(L, -2) == LUA_TNIL ? 0 : A_CONSTANT << i;
    }
    if ((*known & A_TYPE) && !sp_flag_field(L, lua_gettop(L), "decode")) {
      *known |= A_CLASS_ALONE;
    }
    *known |= LOOKED_UP;
    lua_settop(L, top);
  }
  return *known ? *known : A_CONSTANT | A_RESOURCE | A_TYPE;
}

bool sp_check_name(SpChecker *checker, const SpField *field, const SpToken *token) {
  bool is_constant = token->tag == SP_TAG_CONSTANT;
  if (field) {
    sp_check_expected(checker, field->expected, token);
  }
  if (look_up_name(checker, token) & (is_constant ? A_CONSTANT : A_RESOURCE)) {
    return false;
  }
  SpMessage line;
  sp_check_locate(checker, &line, checker->depth);
  sp_say(&line, is_constant ? "mentions the constant " : "mentions the resource ");
  sp_say_scalar(&line, &token->scalar);
  sp_say(&line, ", which the game lacks");
  return drop(checker, NULL, &line, checker->refuses_unknown ? "" : NULL);
}

static void note_unknown_type(SpChecker *checker, const SpToken *token) {
  lua_State *L = checker->L;
  if (checker->refuses_unknown_types) {
    SpMessage message;
    sp_check_locate(checker, &message, checker->depth);
    sp_say(&message, "unknown type ");
    sp_say_scalar(&message, &token->scalar);
    sp_say(&message, ": the game has not registered it; if it was renamed, give its earlier name as was");
    sp_check_fault(checker, &message);
  } else if (!(checker->names.data[token->number] & REPORTED)) {
    checker->names.data[token->number] |= REPORTED;
    sp_push_id(L, &token->scalar);
    lua_pushboolean(L, true);
    lua_rawset(L, checker->unknown_types);
  }
}

bool sp_check_typed(SpChecker *checker, const SpField *field, const SpToken *token, SpPlace place) {
  if (field && (field->type != SP_FIELD_TYPED || !sp_may_choose(field, &token->scalar))) {
    sp_check_expected(checker, field->expected, token);
  }
  unsigned known = place == SP_IN_DATA ? look_up_name(checker, token) : A_TYPE | A_CLASS_ALONE;
  if (!(known & A_TYPE)) {
    note_unknown_type(checker, token);
  }
  if (!(known & A_CLASS_ALONE)) {
    return false;
  }
  SpCursor ahead = checker->cursor;
  SpToken value = {0};
  sp_take_token(&ahead, &value);
  bool is_table = sp_is_table(value.tag) || value.tag == SP_TAG_SAME;
  if (!is_table) {
    sp_check_expected(checker, "its type's value to be a table", &value);
  }
  return is_table;
}
