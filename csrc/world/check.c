#include "world/check.h"
#include "world/checker.h"

static SpScalar key_at(const void *walk, uint32_t depth) {
  const SpChecker *checker = walk;
  const SpCheckFrame *frame = sp_check_frame(checker, depth);
  if (frame->tag == SP_TAG_TYPED) {
    return (SpScalar){.type = SP_NONE};
  }
  if (frame->in_pairs) {
    return frame->key;
  }
  return frame->keys ? *sp_pooled(checker->cursor.document, frame->keys[frame->next - 1])
                     : sp_integer_scalar(frame->next);
}

void sp_check_locate(const SpChecker *checker, SpMessage *message) {
  sp_message_start(message);
  sp_say_entry(message, checker->image, checker->record);
  sp_say(message, ": ");
  sp_say_path(message, checker, checker->depth, key_at);
}

void sp_mark_untidy(SpChecker *checker) {
  lua_pushboolean(checker->L, true);
  lua_rawseti(checker->L, checker->untidy, (int)checker->record + 1);
}

SP_INLINE SpCheckFrame *open_frame(SpChecker *checker, const SpToken *token, SpField *field, unsigned mode) {
  checker->frames.size = checker->depth * sizeof(SpCheckFrame);
  sp_buffer_reserve(checker->L, &checker->frames, sizeof(SpCheckFrame));
  SpCheckFrame *frame = sp_check_frame(checker, checker->depth++);
  frame->tag = token->tag;
  frame->mode = mode;
  frame->next = frame->required_found = 0;
  frame->count = token->count;
  frame->pairs = token->pairs;
  frame->keys = token->keys;
  frame->field = field;
  frame->resume = NULL;
  frame->in_pairs = frame->has_key = false;
  return frame;
}

// Whether the shared table has been checked in this same way. Each way is tried once, however often it is mentioned.
static bool was_checked(SpChecker *checker, uint32_t offset, const SpField *field, unsigned mode) {
  uint64_t way = (uint64_t)(offset + 1) << 32 | (field ? field->serial : 0) << 2 | mode;
  if (sp_map_get(&checker->checked, way) == 0) {
    sp_map_set(checker->L, &checker->checked, way, 1);
    return false;
  }
  sp_entry(checker->image, checker->record)->flags |= SP_ENTRY_SHARES;
  if (field && !checker->saving) {
    sp_mark_untidy(checker); // this record may be the first to be applied
  }
  return true;
}

SP_INLINE SpCheckFrame *open_table(SpChecker *checker, const SpToken *token, uint32_t offset, SpField *field,
                                   unsigned mode) {
  if (field) {
    sp_check_table(checker, field, token);
    field->opened++;
  }
  SpCheckFrame *frame = open_frame(checker, token, field, mode);
  frame->offset = offset;
  return frame;
}

static SP_APART void open_shared(SpChecker *checker, uint32_t offset, bool in_place, SpField *field, unsigned mode) {
  SpCursor *cursor = &checker->cursor;
  const uint8_t *resume = in_place ? cursor->document->start + sp_find_shared(cursor, offset)->end : cursor->at;
  if (was_checked(checker, offset, field, mode)) {
    cursor->at = resume;
    return;
  }
  SpToken token = {0};
  cursor->at = cursor->document->start + offset;
  sp_take_token(cursor, &token);
  open_table(checker, &token, offset, field, mode)->resume = resume;
}

static SP_APART bool check_mention(SpChecker *checker, SpField *field, SpToken token, unsigned mode) {
  switch (token.tag) {
  case SP_TAG_SAME:
    open_shared(checker, token.number, false, field, mode);
    return false;
  case SP_TAG_LINK:
    return sp_check_link(checker, field, &token, mode);
  case SP_TAG_TYPED:
    sp_check_typed(checker, field, &token, mode);
    open_frame(checker, &(SpToken){.tag = SP_TAG_TYPED, .count = 1}, NULL, mode);
    return false;
  case SP_TAG_REF:
    sp_malformed(&checker->cursor, "a link is not in the directory");
  default:
    return sp_check_name(checker, field, &token, mode);
  }
}

// Checks the next value, or opens a frame for it. It returns whether the value will be dropped.
SP_INLINE bool check_value(SpChecker *checker, SpField *field, unsigned mode, SpToken *token) {
  uint32_t offset = sp_offset(&checker->cursor);
  sp_take_token(&checker->cursor, token);
  if (field && field->type == SP_FIELD_ANY) {
    field = NULL;
  }
  if (sp_is_scalar(token->tag)) {
    if (field) {
      sp_check_scalar(checker, field, &token->scalar);
    }
  } else if (!sp_is_table(token->tag)) {
    return check_mention(checker, field, *token, mode);
  } else if (token->shared) {
    open_shared(checker, offset, true, field, mode);
  } else {
    open_table(checker, token, offset, field, mode);
  }
  return false;
}

// What is known of the keys of a frame that has a shape.
SP_INLINE SpKeyField *key_fields_of(const SpChecker *checker, const SpCheckFrame *frame) {
  return SP_ITEMS(SpKeyField, checker->key_fields) +
         (frame->keys - SP_ITEMS(const uint32_t, checker->image->document.keys));
}

// The declared field of the key at hand in a record; NULL if there is none.
SP_INLINE SpField *find_field(SpChecker *checker, SpCheckFrame *frame) {
  SpKeyField uncached = {0};
  SpKeyField *cached = &uncached;
  if (frame->keys) {
    cached = &key_fields_of(checker, frame)[frame->next - 1];
  }
  if (cached->record != frame->field) {
    SpScalar key = key_at(checker, checker->depth - 1);
    *cached = (SpKeyField){frame->field, sp_find_field(frame->field, &key)};
    if (!cached->field) {
      sp_check_unknown_field(checker, frame->field, &key);
    }
  }
  SpField *field = cached->field;
  if (!field) {
    sp_mark_untidy(checker);
  } else if (field->found_in == frame->field->opened) {
    sp_malformed(&checker->cursor, "a key comes twice");
  } else {
    field->found_in = frame->field->opened;
    frame->required_found += !field->optional;
  }
  return field;
}

// An unclaimed record's owning keys are not known, but a sequence that held one of its children is under one.
static bool was_child(const SpChecker *checker, const SpToken *token) {
  const SpImage *image = checker->image;
  return !checker->kind && token->tag == SP_TAG_LINK && token->number < sp_entry_count(image) &&
         sp_entry(image, token->number)->parent == checker->record + 1;
}

// Checks the value of the key at hand in the top frame.
SP_INLINE void check_entry(SpChecker *checker, SpCheckFrame *frame, unsigned mode) {
  SpField *field = mode & SP_MUTED ? NULL : frame->field;
  if (field) {
    field = field->type == SP_FIELD_RECORD ? find_field(checker, frame) : field->inner;
    mode |= field ? 0 : SP_MUTED;
  }
  if (checker->depth == 1 && checker->kind && !sp_starts_scalar(*checker->cursor.at)) {
    SpScalar key = key_at(checker, 0);
    mode |= sp_owns_under(checker->kind, &key) ? SP_OWNING : 0;
  }
  if (sp_is_packed(frame->tag)) {
    SpScalar number = sp_take_packed(&checker->cursor, frame->tag);
    if (field && field->type != SP_FIELD_ANY) {
      sp_check_scalar(checker, field, &number);
    }
    return;
  }
  SpToken token = {0};
  // A mention opens no frame, so `frame` is still good.
  if (check_value(checker, field, mode, &token) && frame->tag == SP_TAG_ARRAY) {
    if ((frame->mode & SP_OWNING) || (frame->field && frame->field->type == SP_FIELD_LIST) ||
        was_child(checker, &token)) {
      uint8_t *tag = &checker->image->body.data[frame->offset];
      *tag = (uint8_t)((*tag & SP_SHARED_BIT) | SP_TAG_LIST);
    }
  }
}

// Most of a world is scalars in records whose keys have been looked up before, and this takes a run of those.
SP_INLINE void check_known_scalars(SpChecker *checker, SpCheckFrame *frame) {
  const SpField *record = frame->field;
  const SpKeyField *known = key_fields_of(checker, frame);
  SpCursor cursor = checker->cursor;
  for (; frame->next < frame->count && sp_starts_scalar(*cursor.at); frame->next++) {
    SpField *field = known[frame->next].field;
    if (known[frame->next].record != record || !field || field->found_in == record->opened) {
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
    check_entry(checker, frame, frame->mode | (frame->key_dropped ? SP_MUTED : 0));
    return;
  }
  uint32_t depth = checker->depth - 1;
  SpToken token = {0};
  frame->in_pairs = frame->has_key = true;
  frame->key = (SpScalar){.type = SP_OTHER};
  bool dropped = check_value(checker, NULL, frame->mode, &token);
  frame = sp_check_frame(checker, depth);
  frame->key_dropped = dropped;
  if (sp_is_scalar(token.tag)) {
    frame->key = token.scalar;
  }
}

static void check_record(SpChecker *checker, const SpEntry *entry) {
  SpToken token = {0};
  checker->cursor.at = checker->cursor.document->start + entry->offset;
  check_value(checker, checker->kind ? checker->kind->fields : NULL, 0, &token);
  while (checker->depth > 0) {
    SpCheckFrame *frame = sp_check_frame(checker, checker->depth - 1);
    if (frame->keys && frame->field) {
      check_known_scalars(checker, frame);
    }
    if (frame->next < frame->count) {
      frame->next++;
      check_entry(checker, frame, frame->mode);
    } else if (frame->pairs > 0) {
      check_pair(checker, frame);
    } else {
      checker->depth--;
      if (frame->field && frame->required_found < frame->field->required_count) {
        sp_check_missing_fields(checker, frame->field);
      }
      if (frame->resume) {
        checker->cursor.at = frame->resume;
      }
    }
  }
}

// Takes from the image's table which of the game's kinds each of its own stands for.
static void bind_kinds(lua_State *L, SpImage *image) {
  int kinds = sp_push_field(L, SP_CHECKED_IMAGE, "kinds");
  for (uint32_t i = 0; sp_rawgeti(L, kinds, i) != LUA_TNIL; i++) {
    const SpKind *known = lua_istable(L, -1) ? sp_to_kind(L, -1) : NULL;
    if (i < SP_COUNT(SpImageKind, image->kinds)) {
      SP_ITEMS(SpImageKind, image->kinds)[i].known = known;
    } else if (known) {
      *SP_PUSH(L, SpImageKind, image->kinds) = (SpImageKind){known->name, known};
    }
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
}

// The request's `skipped` is a set of entries; its `recast` gives some the number of a live object's kind.
static void mark_entries(lua_State *L, SpImage *image) {
  for (uint32_t i = 0; i < sp_entry_count(image); i++) {
    sp_entry(image, i)->flags &= (uint16_t)~SP_ENTRY_CHECK_FLAGS;
  }
  int skipped = sp_push_field(L, SP_CHECK_REQUEST, "skipped");
  for (lua_pushnil(L); lua_istable(L, skipped) && lua_next(L, skipped); lua_pop(L, 1)) {
    sp_entry(image, (uint32_t)lua_tointeger(L, -2) - 1)->flags |= SP_ENTRY_SKIPPED;
  }
  int recast = sp_push_field(L, SP_CHECK_REQUEST, "recast");
  for (lua_pushnil(L); lua_istable(L, recast) && lua_next(L, recast); lua_pop(L, 1)) {
    SpEntry *entry = sp_entry(image, (uint32_t)lua_tointeger(L, -2) - 1);
    entry->kind = (uint32_t)lua_tointeger(L, -1);
    entry->flags |= SP_ENTRY_FOUND;
  }
  lua_settop(L, skipped - 1);
}

static void open_checker(SpChecker *checker, lua_State *L) {
  SpImage *image = sp_to_image(L, SP_CHECKED_IMAGE);
  checker->L = L;
  checker->image = image;
  checker->cursor = sp_cursor(L, &image->document, 0);
  checker->saving = image->captured;
  checker->strict = sp_flag_field(L, SP_CHECK_REQUEST, "strict");
  checker->partial = sp_flag_field(L, SP_CHECK_REQUEST, "partial");
  checker->traits = sp_push_field(L, SP_CHECK_REQUEST, "traits");
  checker->traits_only = lua_istable(L, checker->traits);
  checker->imports = sp_flag_field(L, SP_CHECK_REQUEST, "imports");
  checker->drops_dangling = sp_flag_field(L, SP_CHECK_REQUEST, "drops_dangling");
  checker->refuses_unknown = sp_flag_field(L, SP_CHECK_REQUEST, "refuses_unknown");
  checker->trusts_outside = sp_flag_field(L, SP_CHECK_REQUEST, "trusts_outside");
  checker->trusts_kindless = sp_flag_field(L, SP_CHECK_REQUEST, "trusts_kindless");
  checker->registry = sp_push_field(L, SP_CHECK_REQUEST, "registry");
  checker->untidy = sp_push_new_field(L, SP_CHECKED_IMAGE, "untidy", 0);
  checker->linked_out = checker->trusts_outside ? sp_push_new_field(L, SP_CHECKED_IMAGE, "linked_out", 0) : 0;
  lua_newtable(L);
  checker->dropped_links = lua_gettop(L);
  lua_newtable(L);
  checker->unknown_fields = lua_gettop(L);
  bind_kinds(L, image);
  mark_entries(L, image);
  sp_buffer_extend_zeroed(L, &checker->key_fields, SP_COUNT(uint32_t, image->document.keys), sizeof(SpKeyField));
  sp_buffer_extend_zeroed(L, &checker->names, image->document.string_count, 1);
}

static int check(lua_State *L) {
  SpChecker *checker = sp_take_state(L);
  open_checker(checker, L);
  SpImage *image = checker->image;
  sp_scan_built_image(L, image);
  // A capture's mentions are sound unless one of them is of an object that it lacks.
  bool checks_mentions = !image->captured || sp_entry_count(image) > image->record_count;
  for (uint32_t i = 0; i < image->record_count; i++) {
    const SpEntry *entry = sp_entry(image, i);
    bool has_kind = entry->role == SP_ROLE_OBJECT && !(entry->flags & SP_ENTRY_UNCLAIMED);
    checker->record = i;
    checker->kind = has_kind ? sp_kind_of(image, entry)->known : NULL;
    bool has_fields = checker->kind && checker->kind->fields;
    if (!(entry->flags & SP_ENTRY_SKIPPED) && (has_fields || (checks_mentions && !(entry->flags & SP_ENTRY_PLAIN)))) {
      check_record(checker, entry);
    }
  }
  if (checks_mentions) {
    sp_check_parents(checker);
  }
  if (checker->reowned) {
    sp_order_parents_first(L, image, false);
  }
  lua_settop(L, checker->unknown_fields);
  lua_pushboolean(L, checker->reowned);
  return 3;
}

static void release_checker(void *state) {
  SpChecker *checker = state;
  sp_buffer_free(&checker->frames);
  sp_buffer_free(&checker->key_fields);
  sp_buffer_free(&checker->names);
  sp_map_free(&checker->checked);
}

int sp_check(lua_State *L) {
  SpChecker checker = {0};
  lua_settop(L, SP_CHECK_REQUEST);
  return sp_run_and_release(L, check, &checker, release_checker);
}
