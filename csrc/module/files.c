// Frames and files. A draft is a save that is ready but for its frame: { body, header, compress }, where only a
// world has a header; or { text }, for JSON.
#include "store/files.h"
#include "module/functions.h"
#include "store/frame.h"
#include "store/jobs.h"

static void release_buffer(void *buffer) {
  sp_buffer_free(buffer);
}

static int run_with_buffer(lua_State *L, lua_CFunction body) {
  SpBuffer buffer = {0};
  return sp_run_and_release(L, body, &buffer, release_buffer);
}

static void frame_draft(lua_State *L, int draft, SpBuffer *bytes) {
  size_t size;
  size_t header_size = 0;
  if (sp_getfield(L, draft, "text") != LUA_TNIL) {
    const char *text = lua_tolstring(L, -1, &size);
    sp_buffer_add(L, bytes, text, size);
    return;
  }
  const char *body = lua_tolstring(L, sp_push_field(L, draft, "body"), &size);
  const char *header = lua_tolstring(L, sp_push_field(L, draft, "header"), &header_size);
  unsigned flags = (header ? SP_FRAME_WORLD : 0) | (sp_flag_field(L, draft, "compress") ? SP_FRAME_COMPRESSED : 0);
  SpStatus status;
  sp_buffer_add(L, bytes, body, size);
  if (!sp_frame_build(bytes, header ? header : "", header_size, flags, &status)) {
    sp_fail_status(L, &status);
  }
}

static int frame_body(lua_State *L) {
  SpBuffer *bytes = sp_take_state(L);
  frame_draft(L, 1, bytes);
  lua_pushlstring(L, (const char *)bytes->data, bytes->size);
  return 1;
}

// frame(draft): the whole save.
static int frame(lua_State *L) {
  return run_with_buffer(L, frame_body);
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

static int write_file_body(lua_State *L) {
  SpBuffer *bytes = sp_take_state(L);
  SpDestination destination = {0};
  SpStatus status;
  if (!sp_aim(&destination, lua_tostring(L, 1), &status)) {
    sp_fail_status(L, &status);
  }
  frame_draft(L, 2, bytes);
  sp_await_turn(destination.target);
  if (!sp_replace_file(&destination, bytes->data, bytes->size, &status)) {
    sp_fail_status(L, &status);
  }
  sp_push_integer(L, (int64_t)bytes->size);
  return 1;
}

// write_file(path, draft): how many bytes it wrote.
static int write_file(lua_State *L) {
  return run_with_buffer(L, write_file_body);
}

static int read_file_body(lua_State *L) {
  SpBuffer *bytes = sp_take_state(L);
  const char *path = lua_tostring(L, 1);
  SpPath resolved;
  SpFileInfo info;
  SpStatus status;
  if (sp_resolve(path, resolved) == 0) {
    sp_jobs_settle(resolved);
  }
  if (!sp_read_file(path, (uint32_t)lua_tonumber(L, 2), lua_toboolean(L, 3), bytes, &info, &status)) {
    sp_fail_status(L, &status);
  }
  lua_pushlstring(L, (const char *)bytes->data, bytes->size);
  return 1;
}

// read_file(path, max_bytes, head_only)
static int read_file(lua_State *L) {
  lua_settop(L, 3);
  return run_with_buffer(L, read_file_body);
}

// random_bytes(): sixteen, from the system's generator.
static int random_bytes(lua_State *L) {
  char bytes[16];
  SpStatus status;
  int error = sp_random_bytes(bytes, sizeof bytes);
  if (error) {
    sp_system_refuse(&status, "get random bytes", error);
    sp_fail_status(L, &status);
  }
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
}
