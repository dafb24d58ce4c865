// A check from start to end: what Lua asks for, which records need a look, and who owns whom afterwards.
#include "check/checker.h"

enum { SCOPE = 1, VIEW = SP_CHECKED_VIEW, REQUEST = SP_CHECK_REQUEST };

static void release_checker(void *task) {
  SpChecker *checker = task;
  sp_buffer_free(&checker->checked);
  sp_buffer_free(&checker->frames);
  sp_buffer_free(&checker->key_plans);
  sp_buffer_free(&checker->names);
  sp_map_free(&checker->ways);
  sp_map_free(&checker->key_sets);
}

static void release_edits(void *edits) {
  sp_buffer_free(&((SpEdits *)edits)->list);
}

// Takes each entry's kind and fate from the view.
static void read_view(SpChecker *checker, lua_State *L) {
  static const char *const FATES[] = {"",          "found",   "borrowed", "owned",    "stashed and owned",
                                      "returning", "missing", "replaced", "removed",  "stashing",
                                      "stashed",   "unknown", "unfit",    "left out", NULL};
  const SpImage *image = checker->image;
  int top = lua_gettop(L);
  uint32_t kind_count = sp_id_count(&image->kind_names);
  const SpKind **kinds = sp_new_userdata(L, kind_count * sizeof(const SpKind *));
  int list = sp_push_field(L, VIEW, "kinds");
  for (uint32_t i = 0; i < kind_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, list, (int)i);
    kinds[i] = sp_to_kind(L, lua_gettop(L));
  }
  SpChecked *checked = sp_buffer_extend_zeroed(L, &checker->checked, sp_entry_count(image), sizeof *checked);
  for (uint32_t i = image->resource_count; i < sp_entry_count(image); i++) {
    checked[i].kind = kinds[sp_entry(image, i)->kind];
  }
  for (list = sp_push_field(L, VIEW, "own_kinds"), lua_pushnil(L); lua_next(L, list); lua_pop(L, 1)) {
    checked[sp_to_entry(L, -2)].kind = sp_to_kind(L, lua_gettop(L));
  }
  for (list = sp_push_field(L, VIEW, "fates"), lua_pushnil(L); lua_next(L, list); lua_pop(L, 1)) {
    checked[sp_to_entry(L, -2)].fate = (uint8_t)luaL_checkoption(L, lua_gettop(L), NULL, FATES);
    checker->trusts_walk &= sp_to_entry(L, -2) >= image->record_count; // any record may link to one that is left out
  }
  list = sp_push_field(L, REQUEST, "taken");
  for (lua_pushnil(L); lua_istable(L, list) && lua_next(L, list); lua_pop(L, 1)) {
    checked[sp_to_entry(L, -2)].is_taken = true;
    checked[sp_to_entry(L, -2)].holder = (uint32_t)lua_tointeger(L, -1);
  }
  lua_settop(L, top);
}

// A walk's links are sound unless one is a ref, or leads to an object that the walk did not find.
static bool checks_mentions(const SpImage *image, SpPurpose purpose) {
  return purpose != SP_FOR_SAVE || image->has_refs || sp_entry_count(image) > image->record_count;
}

static bool has_declared_fields(lua_State *L, const char *list) {
  int kinds = sp_push_field(L, VIEW, list);
  bool has_any = false;
  for (lua_pushnil(L); !has_any && lua_next(L, kinds); lua_pop(L, 1)) {
    has_any = sp_to_kind(L, kinds + 2)->fields;
  }
  lua_settop(L, kinds - 1);
  return has_any;
}

// Whether the walk that wrote the record has seen all that a check would.
SP_INLINE bool is_sound(const SpChecker *checker, uint32_t record) {
  return checker->trusts_walk && (sp_entry(checker->image, record)->flags & SP_ENTRY_SOUND);
}

static SP_APART void refuse_parent(const SpChecker *checker, uint32_t number, const char *why) {
  SpMessage message;
  sp_say_subject(&message, checker->image, number);
  sp_say(&message, "its parent, ");
  sp_say_entry(&message, checker->image, sp_entry(checker->image, number)->parent - 1);
  sp_say(&message, ", %s", why);
  sp_complain(checker->L, checker->complaints, number + 1, &message);
}

// For an object whose parent does not have it under an owning key.
static void check_loose_child(const SpChecker *checker, uint32_t number) {
  uint32_t parent = sp_entry(checker->image, number)->parent - 1;
  const SpChecked *owner = sp_checked(checker, parent);
  if (parent >= checker->image->record_count) {
    if (!checker->partial) {
      refuse_parent(checker, number, "is not in the save");
    }
  } else if (checker->purpose == SP_FOR_SAVE) {
    if (!checker->complaints) { // or else there is one about its parent already
      refuse_parent(checker, number, "holds it only under a key that is dropped");
    }
  } else if (!sp_checked(checker, number)->is_mentioned && !owner->shares && owner->fate != SP_RETURNING &&
             !(owner->kind && owner->kind->partial)) {
    refuse_parent(checker, number,
                  "does not mention it: add a ref to the parent's children, or take away the record's parent");
  }
}

// A record that was written by hand may have no parent, and yet be under another's owning key.
static void reorder(SpChecker *checker, lua_State *L) {
  const SpImage *image = checker->image;
  SpBuffer *entries = &checker->frames; // two buffers that the check is done with
  SpBuffer *order = &checker->names;
  entries->size = order->size = 0;
  sp_buffer_add(L, entries, image->entries.data, image->entries.size);
  for (uint32_t i = image->resource_count; i < image->record_count; i++) {
    if (sp_checked(checker, i)->holder > 0) {
      SP_ITEMS(SpEntry, *entries)[i].parent = sp_checked(checker, i)->holder;
    }
  }
  sp_order_objects(L, image, SP_ITEMS(SpEntry, *entries), order, false);
  sp_push_entries(L, order);
  lua_setfield(L, VIEW, "order");
}

static void check_owners(SpChecker *checker, lua_State *L) {
  const SpImage *image = checker->image;
  int loose = sp_push_new_field(L, VIEW, "loose", 0);
  int holders = sp_push_new_field(L, VIEW, "holders", 0);
  bool reorders = false;
  for (uint32_t i = image->resource_count; i < sp_entry_count(image); i++) {
    uint32_t parent = sp_entry(image, i)->parent;
    const SpChecked *checked = sp_checked(checker, i);
    if (checked->holder > 0 && (checked->holder != parent || checker->partial)) {
      sp_push_integer(L, checked->holder);
      lua_rawseti(L, holders, (int)i + 1);
      reorders |= checked->holder != parent && i < image->record_count;
    } else if (checked->holder == 0 && parent > 0 && checked->fate < SP_STASHED && !is_sound(checker, parent - 1)) {
      check_loose_child(checker, i);
      sp_push_integer(L, i + 1);
      sp_append(L, loose);
    }
  }
  if (reorders) {
    reorder(checker, L);
  }
}

static int compare_edits(const void *a, const void *b) {
  uint32_t first = ((const SpEdit *)a)->offset;
  uint32_t second = ((const SpEdit *)b)->offset;
  return (first > second) - (first < second);
}

static void finish_edits(SpChecker *checker) {
  sp_add_edit(checker, UINT32_MAX, 0, NULL);
  SpEdit *edits = SP_ITEMS(SpEdit, checker->edits->list);
  uint32_t count = SP_COUNT(SpEdit, checker->edits->list);
  uint32_t sorted = 1;
  while (sorted < count && edits[sorted - 1].offset <= edits[sorted].offset) {
    sorted++;
  }
  if (sorted < count) {
    qsort(edits, count, sizeof *edits, compare_edits);
  }
}

static bool check_records(lua_State *L, void *task, uint32_t records) {
  SpChecker *checker = task;
  SpImage *image = checker->image;
  bool has_list = lua_istable(L, checker->entries);
  uint32_t count = has_list ? (uint32_t)sp_rawlen(L, checker->entries) : image->record_count;
  bool mentions_matter = checks_mentions(image, checker->purpose);
  checker->L = L;
  for (; checker->done < count; checker->done++) {
    if (records-- == 0) {
      return false;
    }
    checker->record = checker->done;
    if (has_list) {
      lua_rawgeti(L, checker->entries, (int)checker->done + 1);
      checker->record = sp_to_entry(L, -1);
      lua_pop(L, 1);
    }
    const SpChecked *checked = sp_checked(checker, checker->record);
    bool may_mention = mentions_matter && !(sp_entry(image, checker->record)->flags & SP_ENTRY_PLAIN);
    bool has_fields = checked->kind && checked->kind->fields;
    if (checked->fate < SP_STASHED && (may_mention || has_fields) && !is_sound(checker, checker->record)) {
      sp_check_record(checker);
    }
  }
  if (mentions_matter && checker->purpose <= SP_FOR_LOAD) {
    check_owners(checker, L);
  }
  if (checker->edits) {
    finish_edits(checker);
  }
  lua_pushvalue(L, VIEW);
  return true;
}

void sp_add_edit(SpChecker *checker, uint32_t offset, SpEditAction action, const SpField *field) {
  lua_State *L = checker->L;
  if (!checker->edits) {
    checker->edits = sp_push_box(L, sizeof(SpEdits), release_edits, SCOPE, NULL);
    lua_setfield(L, VIEW, "edits");
  }
  *SP_PUSH(L, SpEdit, checker->edits->list) = (SpEdit){offset, action, field ? &field->key : NULL};
}

int sp_check(lua_State *L) {
  static const char *const PURPOSES[] = {"save", "load", "trial", "replay", NULL};
  lua_settop(L, REQUEST);
  luaL_checkstack(L, 3 * LUA_MINSTACK, NULL);
  SpImage *image = sp_view_image(L, VIEW);
  SpPurpose purpose = (SpPurpose)luaL_checkoption(L, sp_push_field(L, REQUEST, "purpose"), NULL, PURPOSES);
  int dropped_links = sp_push_new_field(L, VIEW, "dropped_links", 0);
  bool lists_links = sp_flag_field(L, REQUEST, "lists_links");
  int links = lists_links ? sp_push_new_field(L, VIEW, "links", 0) : 0;
  int owns = lists_links ? sp_push_new_field(L, VIEW, "owns", 0) : 0;
  if (!checks_mentions(image, purpose) && !has_declared_fields(L, "kinds") && !has_declared_fields(L, "own_kinds")) {
    lua_pushvalue(L, VIEW);
    return 1;
  }
  SpChecker *checker = sp_push_task(L, sizeof *checker, release_checker, check_records);
  checker->image = image;
  checker->purpose = purpose;
  checker->dropped_links = dropped_links;
  checker->links = links;
  checker->owns = owns;
  checker->strict = sp_flag_field(L, REQUEST, "strict");
  checker->partial = sp_flag_field(L, REQUEST, "partial");
  checker->drops_dangling = sp_flag_field(L, REQUEST, "drops_dangling");
  checker->refuses_unknown = sp_flag_field(L, REQUEST, "refuses_unknown");
  checker->refuses_unknown_types = sp_flag_field(L, REQUEST, "refuses_unknown_types");
  checker->registry = sp_push_field(L, REQUEST, "registry");
  checker->complaints = lua_istable(L, sp_push_field(L, REQUEST, "complaints")) ? lua_gettop(L) : 0;
  checker->entries = sp_push_field(L, REQUEST, "entries");
  lua_pushnil(L);
  lua_setfield(L, VIEW, "edits");
  checker->unknown_fields = sp_push_new_field(L, VIEW, "unknown_fields", 0);
  checker->unknown_types = lua_istable(L, checker->registry) ? sp_push_new_field(L, VIEW, "unknown_types", 0) : 0;
  if (checker->purpose >= SP_FOR_TRIAL) {
    checker->faults = sp_push_new_field(L, VIEW, "faults", 0);
    checker->changed = sp_push_new_field(L, VIEW, "changed", 0);
    checker->holds = sp_push_new_field(L, VIEW, "holds", 0);
    checker->needs = sp_push_new_field(L, VIEW, "needs", 0);
  }
  checker->trusts_walk =
      purpose == SP_FOR_SAVE && !lists_links && !checker->complaints && !lua_istable(L, checker->registry);
  read_view(checker, L);
  sp_buffer_extend_zeroed(L, &checker->key_plans, SP_COUNT(uint32_t, image->document.keys), sizeof(SpKeyPlan));
  sp_buffer_extend_zeroed(L, &checker->names, image->document.string_count, 1);
  return sp_run_task(L, &checker->task);
}
