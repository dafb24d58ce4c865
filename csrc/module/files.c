// Frames and files.
#include "module/functions.h"
#include "module/store.h"
#include "snapshot/to_json.h"
#include "stash/shelf.h"
#include "store/jobs.h"
#include "store/reading.h"

static void release_buffer(void *buffer) {
  sp_buffer_free(buffer);
}

int sp_run_with_buffer(lua_State *L, lua_CFunction body) {
  SpBuffer buffer = {0};
  return sp_run_and_release(L, body, &buffer, release_buffer);
}

// The table keeps the string alive.
static const char *string_field(lua_State *L, int table, const char *name, size_t *size) {
  const char *string = lua_tolstring(L, sp_push_field(L, table, name), size);
  lua_pop(L, 1);
  return string;
}

SpDraft sp_take_draft(lua_State *L, int index, SpBuffer *body) {
  unsigned format = sp_count_field(L, index, "format");
  SpDraft draft = {.format = format > 0 ? format : 1};
  draft.body = string_field(L, index, "text", &draft.body_size);
  if (draft.body) {
    return draft;
  }
  draft.flags = sp_flag_field(L, index, "compress") ? SP_FRAME_COMPRESSED : 0;
  draft.header = string_field(L, index, "header", &draft.header_size);
  if (!draft.header) {
    draft.header = "";
    draft.body = string_field(L, index, "body", &draft.body_size);
    return draft;
  }
  const SpShelf *shelf = sp_box_field(L, index, "shelf");
  *body = sp_unbox_buffer(L, sp_push_field(L, index, "body"));
  lua_pop(L, 1);
  draft.flags |= SP_FRAME_WORLD;
  draft.stashes = shelf ? shelf->list : NULL;
  draft.body = body->data;
  draft.body_size = body->size;
  return draft;
}

SpConversion sp_to_conversion(lua_State *L, int index) {
  SpConversion conversion = {0};
  int json = sp_push_field(L, index, "json");
  if (lua_istable(L, json)) {
    SpLimits limits = sp_to_limits(L, sp_push_field(L, json, "limits"));
    conversion = (SpConversion){.run = sp_world_to_json,
                                .pretty = sp_flag_field(L, json, "pretty"),
                                .max_bytes = limits.bytes,
                                .max_depth = limits.depth,
                                .max_id = limits.id,
                                .max_snapshot_depth = sp_count_field(L, json, "depth")};
  }
  lua_settop(L, json - 1);
  return conversion;
}

static int64_t integer_field(lua_State *L, int table, const char *name) {
  int64_t integer;
  bool is_integer = lua_isnumber(L, sp_push_field(L, table, name)) && sp_whole(lua_tonumber(L, -1), &integer);
  lua_pop(L, 1);
  return is_integer ? integer : 0;
}

static void to_findings(lua_State *L, int target, SpFindings *findings) {
  findings->version = integer_field(L, target, "version");
  int table = sp_push_field(L, target, "findings");
  for (lua_pushnil(L); findings->count < SP_MOST_FINDINGS && lua_next(L, table); lua_pop(L, 1)) {
    findings->files[findings->count].digest = (uint64_t)lua_tonumber(L, -2);
    findings->files[findings->count++].verdict = (SpVerdict)lua_tointeger(L, -1);
  }
  lua_settop(L, table - 1);
}

void sp_to_destination(lua_State *L, int path, int target, SpDestination *destination) {
  SpStatus status;
  bool aimed = sp_aim(destination, lua_tostring(L, path), &status);
  if (aimed && lua_istable(L, target)) {
    to_findings(L, target, &destination->backups.findings);
    destination->backups.count = sp_count_field(L, target, "backups");
    destination->backups.forced = sp_flag_field(L, target, "forced");
    destination->other_is_older = sp_flag_field(L, target, "other_is_older");
    destination->stamp = (SpStamp){integer_field(L, target, "order"), destination->backups.findings.version, true, 0};
    destination->max_bytes = sp_count_field(L, target, "max_bytes");
    aimed = sp_aim_at_slot(destination, lua_tostring(L, path), string_field(L, target, "stem", NULL),
                           string_field(L, target, "aside_stem", NULL), string_field(L, target, "other_format", NULL),
                           &status);
  }
  if (!aimed) {
    sp_fail_status(L, &status);
  }
}

int sp_push_written(lua_State *L, const SpWritten *written) {
  sp_push_integer(L, (int64_t)written->size);
  sp_push_integer(L, written->aside.verdict);
  sp_push_integer(L, written->aside.number);
  return 3;
}

int sp_write_now(lua_State *L, int index, const SpDestination *destination) {
  SpConversion conversion = sp_to_conversion(L, index);
  SpBuffer body = {0};
  SpDraft draft = sp_take_draft(L, index, &body);
  SpStatus status;
  SpWritten written;
  bool done = sp_write_draft(destination, &draft, &conversion, &written, &status);
  sp_buffer_free(&body);
  if (!done) {
    sp_fail_status(L, &status);
  }
  return sp_push_written(L, &written);
}

static int frame_body(lua_State *L) {
  SpBuffer *save = sp_take_state(L);
  SpConversion conversion = sp_to_conversion(L, 1);
  SpBuffer body = {0};
  SpDraft draft = sp_take_draft(L, 1, &body);
  SpStatus status;
  bool done = conversion.run ? conversion.run(&conversion, &draft, save, &status)
                             : sp_frame_taken(save, &draft, &body, &status);
  sp_buffer_free(&body);
  if (!done) {
    sp_fail_status(L, &status);
  }
  lua_pushlstring(L, (const char *)save->data, save->size);
  return 1;
}

// frame(draft): the whole save, of any draft that is not text already.
static int frame(lua_State *L) {
  return sp_run_with_buffer(L, frame_body);
}

// header(bytes, max_bytes): the header document of a binary world, of which `bytes` need hold only the head.
// False for a binary value, and nil for JSON.
static int header(lua_State *L) {
  size_t size;
  const uint8_t *bytes = (const uint8_t *)lua_tolstring(L, 1, &size);
  SpFrame head;
  SpStatus status;
  if (!sp_looks_binary(bytes, size)) {
    lua_pushnil(L);
  } else if (!sp_frame_read_head(bytes, size, (uint32_t)lua_tonumber(L, 2), &head, &status)) {
    sp_fail_status(L, &status);
  } else if (head.flags & SP_FRAME_WORLD) {
    lua_pushlstring(L, (const char *)head.header, head.header_size);
  } else {
    lua_pushboolean(L, false);
  }
  return 1;
}

// write_file(path, draft, target): what sp_push_written pushes.
static int write_file(lua_State *L) {
  SpDestination destination = {0};
  sp_to_destination(L, 1, 3, &destination);
  sp_jobs_await_turn(&destination);
  return sp_write_now(L, 2, &destination);
}

static int read_file_body(lua_State *L) {
  SpBuffer *bytes = sp_take_state(L);
  const char *path = lua_tostring(L, 1);
  SpFileInfo info;
  SpStatus status;
  SpFileExtent extent =
      (SpFileExtent)luaL_checkoption(L, 3, "whole", (const char *const[]){"whole", "head", "start", NULL});
  if (!lua_toboolean(L, 4)) {
    sp_jobs_await_path(path);
  }
  if (!sp_read_file(path, (uint32_t)lua_tonumber(L, 2), extent, bytes, &info, &status)) {
    sp_fail_status(L, &status);
  }
  lua_pushlstring(L, (const char *)bytes->data, bytes->size);
  return 1;
}

// read_file(path, max_bytes, extent, at_once): unless `at_once`, it waits for the saves on their way there.
static int read_file(lua_State *L) {
  lua_settop(L, 4);
  return sp_run_with_buffer(L, read_file_body);
}

// random_bytes(): sixteen, from the system's generator.
static int random_bytes(lua_State *L) {
  char bytes[16];
  sp_check_system(L, "get random bytes", sp_random_bytes(bytes, sizeof bytes));
  lua_pushlstring(L, bytes, sizeof bytes);
  return 1;
}

void sp_add_file_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"frame", frame},
                                       {"header", header},
                                       {"write_file", write_file},
                                       {"read_file", read_file},
                                       {"random_bytes", random_bytes},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  sp_add_folder_functions(L);
  sp_add_verdict_functions(L);
  sp_add_job_functions(L);
}
