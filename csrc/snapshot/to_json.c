// What reads an image needs a Lua state to raise its failures in, and a thread must not touch the game's. So this makes
// one of its own, which runs no Lua code.
#include "snapshot/to_json.h"
#include "snapshot/snapshot.h"
#include "json/writer.h"

// The state's stack. The scope is a list of every box that has been made, as in lua/savepoint/base/scopes.lua.
enum { SCOPE = 1, WORK };

typedef struct {
  SpBox box;
  const SpConversion *options;
  const SpDraft *draft;
  const SpStash *opening; // the one to blame for a failure
  SpBuffer frame;
  SpSnapshot snapshot;
  SpJsonWriter json;
} Work;

static void release_work(void *box) {
  Work *work = box;
  sp_buffer_free(&work->frame);
  sp_snapshot_free(&work->snapshot);
  sp_json_writer_free(&work->json);
}

static void push_limits(lua_State *L, SpLimits limits) {
  const char *const names[] = {"bytes", "depth", "objects", "id"};
  const uint32_t values[] = {limits.bytes, limits.depth, limits.objects, limits.id};
  lua_newtable(L);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    sp_push_integer(L, values[i]);
    lua_setfield(L, -2, names[i]);
  }
}

// Replaces the frame on top of the stack with its view.
static const SpImage *open_image(lua_State *L, SpLimits limits) {
  int frame = lua_gettop(L);
  lua_pushcfunction(L, sp_open_image);
  lua_pushvalue(L, SCOPE);
  lua_pushvalue(L, frame);
  push_limits(L, limits);
  lua_call(L, 3, 1);
  lua_replace(L, frame);
  return sp_view_image(L, frame);
}

// It leaves their view on the stack, which keeps the IDs of `gone`.
static void add_live_objects(lua_State *L, Work *work) {
  const SpDraft *draft = work->draft;
  SpDraft bare = {.header = "", .body = draft->body, .body_size = draft->body_size, .format = draft->format};
  SpStatus status;
  if (!sp_frame_draft(&work->frame, &bare, &status)) {
    sp_fail_status(L, &status);
  }
  lua_pushlstring(L, (const char *)work->frame.data, work->frame.size);
  sp_buffer_free(&work->frame);
  const SpImage *image = open_image(L, (SpLimits){SP_MAX_BYTES, SP_MAX_BYTES, SP_MAX_BYTES, SP_MAX_BYTES});
  lua_gc(L, LUA_GCCOLLECT, 0); // the frame
  sp_add_part(&work->snapshot, image, NULL);
  int gone = sp_push_field(L, lua_gettop(L), "gone");
  for (int i = 1; sp_rawgeti(L, gone, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    *SP_PUSH(L, SpSortItem, work->snapshot.gone) = (SpSortItem){.key = sp_to_scalar(L, -1)};
  }
}

// A stash may have come from a file and never been opened, so it is checked as a load of the text would check it.
static void add_stashes(lua_State *L, Work *work) {
  const SpStashList *list = work->draft->stashes;
  SpLimits limits = {work->options->max_bytes, work->options->max_depth, SP_MAX_BYTES, work->options->max_id};
  for (uint32_t i = 0; list && i < list->count; i++) {
    const SpStash *stash = work->opening = list->items[i];
    lua_pushlstring(L, (const char *)stash->frame, stash->size);
    sp_add_part(&work->snapshot, open_image(L, limits), stash);
    lua_pop(L, 1);
  }
  work->opening = NULL;
}

static int convert(lua_State *L) {
  Work *work = lua_touserdata(L, WORK);
  const SpConversion *options = work->options;
  SpSnapshot *snapshot = &work->snapshot;
  snapshot->copier = (SpCopier){.L = L, .max_bytes = options->max_bytes, .max_depth = options->max_snapshot_depth};
  snapshot->format = work->draft->format;
  sp_document_open(L, &snapshot->header_document, work->draft->header, work->draft->header_size);
  add_live_objects(L, work);
  add_stashes(L, work);
  work->json.pretty = options->pretty;
  work->json.max_bytes = options->max_bytes;
  sp_write_json(&work->json, L, sp_snapshot_finish(snapshot));
  return 0;
}

// Returns the scope and the work, then the call to make with them. It is apart since even this can run out of memory.
static int prepare(lua_State *L) {
  lua_newtable(L);
  sp_push_box(L, sizeof(Work), release_work, SCOPE, NULL);
  lua_pushcfunction(L, convert);
  lua_pushvalue(L, SCOPE);
  lua_pushvalue(L, WORK);
  return lua_gettop(L);
}

static const char *start_of_character(const char *at) {
  while ((*at & 0xC0) == 0x80) {
    at++;
  }
  return at;
}

// A message with a long path does not fit a status. It loses its middle, since the reason comes last.
static void refuse_briefly(SpStatus *status, const char *code, const SpMessage *subject, const char *text) {
  enum { EACH_END = 100 };
  size_t length = strlen(text);
  if (subject->length + length < sizeof status->message || length < 2 * (size_t)EACH_END) {
    sp_refuse(status, code, "%s%s", subject->text, text);
  } else {
    sp_refuse(status, code, "%s%.*s...%s", subject->text, (int)(start_of_character(text + EACH_END) - text), text,
              start_of_character(text + length - EACH_END));
  }
}

// Of the error on top of the stack. A failure has both keys, so looking them up needs no memory.
static void explain(lua_State *L, const SpStash *stash, SpStatus *status) {
  if (!lua_istable(L, -1)) {
    sp_refuse_memory(status);
    return;
  }
  int failure = lua_gettop(L);
  const char *code = lua_tostring(L, sp_push_field(L, failure, "code"));
  code = strcmp(code, "limit") == 0 ? "limit" : strcmp(code, "corrupt") == 0 ? "corrupt" : "invalid"; // to outlive L
  SpMessage subject;
  sp_message_start(&subject);
  if (stash) {
    sp_say(&subject, "stash ");
    sp_say_scalar(&subject, &stash->name);
    sp_say(&subject, ": ");
  }
  refuse_briefly(status, code, &subject, lua_tostring(L, sp_push_field(L, failure, "message")));
}

static bool run(lua_State *L, Work *work, SpBuffer *text, SpStatus *status) {
  bool done = lua_pcall(L, 2, 0, 0) == 0;
  if (done) {
    *text = sp_buffer_take(&work->json.out);
  } else {
    explain(L, work->opening, status);
  }
  // Closing the state would run their finalisers, but not if memory has run out.
  for (int i = 1; sp_rawgeti(L, SCOPE, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    sp_free_box(lua_touserdata(L, -1));
  }
  return done;
}

bool sp_world_to_json(const SpConversion *options, const SpDraft *draft, SpBuffer *text, SpStatus *status) {
  lua_State *L = luaL_newstate();
  if (!L) {
    return sp_refuse_memory(status);
  }
  lua_pushcfunction(L, prepare);
  bool done = lua_pcall(L, 0, LUA_MULTRET, 0) == 0 || sp_refuse_memory(status);
  if (done) {
    Work *work = lua_touserdata(L, WORK);
    work->options = options;
    work->draft = draft;
    done = run(L, work, text, status);
  }
  lua_close(L);
  return done;
}
