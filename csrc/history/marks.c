// The list of marks: adding, finding and forgetting them.
#include "history/history.h"
#include "stash/shelf.h"

enum { HISTORY = 1, ARGUMENT };

static uint32_t end_of(const SpHistory *history) {
  return SP_COUNT(SpMark, history->marks);
}

static void free_delta(SpHistory *history, uint32_t place) {
  SpDelta *delta = &sp_mark(history, place)->delta;
  history->delta_memory -= delta->bytes.capacity;
  sp_buffer_free(&delta->bytes);
}

// What is left is an empty history, whose numbers go on from where they were.
static void release_history(void *box) {
  SpHistory *history = box;
  for (uint32_t place = history->oldest; place < end_of(history); place++) {
    free_delta(history, place);
  }
  sp_buffer_free(&history->marks);
  sp_names_free(&history->names);
  sp_blobs_free(&history->records);
  history->oldest = history->held = history->current = 0;
}

// The place of the first mark whose number is at least this.
static uint32_t first_from(const SpHistory *history, double number) {
  uint32_t low = history->oldest;
  for (uint32_t high = end_of(history); low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (sp_mark(history, middle)->number < number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Setting a key that is not there may allocate, even to nil.
static void clear_key(lua_State *L, int table, uint32_t key) {
  sp_push_integer(L, key);
  if (sp_rawget(L, table) != LUA_TNIL) {
    sp_push_integer(L, key);
    lua_pushnil(L);
    lua_rawset(L, table);
  }
  lua_pop(L, 1);
}

// Frees the names that no mark uses, and lets go of their objects in the table at `fixed`. It cannot fail.
static void sweep(lua_State *L, SpHistory *history, int fixed) {
  SpNames *names = &history->names;
  uint32_t newest = sp_mark(history, end_of(history) - 1)->number;
  bool any_dropped = false;
  for (uint32_t name = 0; name < sp_name_count(names); name++) {
    const SpName *item = sp_name(names, name);
    if (item->sort == SP_NAME_FREE || (item->first <= newest && newest <= item->last)) {
      continue;
    }
    uint32_t place = first_from(history, item->first);
    if (place == end_of(history) || sp_mark(history, place)->number > item->last) {
      sp_drop_name(names, name);
      any_dropped = true;
      clear_key(L, fixed, name + 1);
    }
  }
  if (any_dropped) {
    sp_trim_names(names);
  }
  sp_trim_blobs(&history->records, sp_name_count(names));
}

static void forget_oldest(SpHistory *history) {
  free_delta(history, ++history->oldest);
  uint32_t count = end_of(history) - history->oldest;
  if (history->oldest > count / 4) {
    memmove(history->marks.data, sp_mark(history, history->oldest), count * sizeof(SpMark));
    history->marks.size = count * sizeof(SpMark);
    history->held -= history->oldest;
    history->current -= history->oldest;
    history->oldest = 0;
  }
}

static int new_history(lua_State *L) {
  uint32_t keep = (uint32_t)lua_tonumber(L, 1);
  ((SpHistory *)sp_push_box(L, sizeof(SpHistory), release_history, 0, NULL))->keep = keep;
  return 1;
}

static int forget_marks(lua_State *L) {
  release_history(lua_touserdata(L, HISTORY));
  return 0;
}

static int seek_mark(lua_State *L) {
  SpHistory *history = sp_to_box(L, HISTORY);
  uint32_t place = first_from(history, lua_tonumber(L, ARGUMENT));
  if (place == end_of(history) || sp_mark(history, place)->number != lua_tonumber(L, ARGUMENT)) {
    return 0;
  }
  while (history->held != place) {
    SpSide to = history->held < place ? SP_LATER : SP_EARLIER;
    const SpDelta *delta = &sp_mark(history, history->held + (to == SP_LATER))->delta;
    sp_prepare_for_delta(L, delta, to, &history->records);
    sp_apply_delta(delta, to, &history->records);
    history->held = to == SP_LATER ? history->held + 1 : history->held - 1;
  }
  sp_push_integer(L, sp_mark(history, place)->next_id);
  lua_pushboolean(L, sp_mark(history, place)->may_vary);
  return 2;
}

static int add_mark(lua_State *L) {
  enum { COMPARISON = ARGUMENT, NEXT_ID, FIXED, LABELS, FOR_REDO };
  SpHistory *history = sp_to_box(L, HISTORY);
  SpComparison *comparison = sp_to_box(L, COMPARISON);
  bool is_first = !sp_has_marks(history);
  bool for_redo = lua_toboolean(L, FOR_REDO);
  if (!for_redo) {
    sp_prepare_for_delta(L, &comparison->delta, SP_LATER, &history->records);
    sp_apply_delta(&comparison->delta, SP_LATER, &history->records);
  }
  for (; end_of(history) > history->current + 1; history->marks.size -= sizeof(SpMark)) {
    clear_key(L, LABELS, sp_mark(history, end_of(history) - 1)->number);
    free_delta(history, end_of(history) - 1);
  }
  SpMark *mark = SP_PUSH(L, SpMark, history->marks);
  *mark = (SpMark){.number = ++history->last_number,
                   .next_id = (int64_t)lua_tonumber(L, NEXT_ID),
                   .format = comparison->format,
                   .may_vary = comparison->stabiliser.may_vary};
  if (!is_first) {
    mark->delta = comparison->delta;
    comparison->delta = (SpDelta){0};
    history->delta_memory += mark->delta.bytes.capacity;
  }
  if (!for_redo) {
    history->held = history->current = end_of(history) - 1;
  }
  if (end_of(history) - history->oldest > history->keep) {
    clear_key(L, LABELS, sp_mark(history, history->oldest)->number);
    forget_oldest(history);
  }
  sweep(L, history, FIXED);
  sp_push_integer(L, history->last_number);
  return 1;
}

static int choose_mark(lua_State *L) {
  SpHistory *history = sp_to_box(L, HISTORY);
  history->current = history->held;
  sweep(L, history, ARGUMENT);
  return 0;
}

static void push_number(lua_State *L, const SpHistory *history, uint32_t place) {
  if (place >= history->oldest && place < end_of(history)) {
    sp_push_integer(L, sp_mark(history, place)->number);
  } else {
    lua_pushnil(L);
  }
}

static int nearby_marks(lua_State *L) {
  const SpHistory *history = sp_to_box(L, HISTORY);
  push_number(L, history, history->current);
  push_number(L, history, history->current - 1);
  push_number(L, history, history->current + 1);
  push_number(L, history, history->oldest);
  sp_push_integer(L, (int64_t)history->last_number + 1);
  return 5;
}

static int list_marks(lua_State *L) {
  const SpHistory *history = sp_to_box(L, HISTORY);
  lua_createtable(L, (int)(end_of(history) - history->oldest), 0);
  for (uint32_t place = history->oldest; place < end_of(history); place++) {
    push_number(L, history, place);
    lua_rawseti(L, -2, (int)(place - history->oldest) + 1);
  }
  size_t memory = sp_names_memory(&history->names) + sp_blobs_memory(&history->records) + history->marks.capacity;
  sp_push_integer(L, (int64_t)(memory + history->delta_memory));
  return 2;
}

static int have_same_stashes(lua_State *L) {
  const SpStashList *first = ((const SpShelf *)sp_to_box(L, 1))->list;
  const SpStashList *second = ((const SpShelf *)sp_to_box(L, 2))->list;
  bool are_same = first->count == second->count;
  for (uint32_t i = 0; are_same && first != second && i < first->count; i++) {
    const SpStash *a = first->items[i];
    const SpStash *b = second->items[i];
    are_same = a == b || sp_same_bytes((SpBytes){a->frame, a->size}, (SpBytes){b->frame, b->size});
  }
  lua_pushboolean(L, are_same);
  return 1;
}

void sp_add_history_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"new_history", new_history},
                                       {"forget_marks", forget_marks},
                                       {"seek_mark", seek_mark},
                                       {"compare_with_mark", sp_compare_with_mark},
                                       {"rebuild_mark", sp_rebuild_mark},
                                       {"add_mark", add_mark},
                                       {"choose_mark", choose_mark},
                                       {"nearby_marks", nearby_marks},
                                       {"list_marks", list_marks},
                                       {"have_same_stashes", have_same_stashes},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
