#include "base/box.h"
#include <string.h>

enum { SCOPE = 1 };

void sp_free_box(void *box) {
  SpBox *own = box;
  if (own->release) {
    own->release(box);
    own->release = NULL;
  }
}

int sp_free(lua_State *L) {
  sp_free_box(lua_touserdata(L, 1));
  return 0;
}

// Only images have methods, so there are two metatables.
static void push_metatable(lua_State *L, const luaL_Reg *methods) {
  const char *name = methods ? "savepoint.image" : "savepoint.box";
  if (sp_getfield(L, LUA_REGISTRYINDEX, name) != LUA_TNIL) {
    return;
  }
  lua_pop(L, 1);
  lua_createtable(L, 0, 2);
  lua_pushcfunction(L, sp_free);
  lua_setfield(L, -2, "__gc");
  if (methods) {
    lua_newtable(L);
    luaL_setfuncs(L, methods, 0);
    lua_setfield(L, -2, "__index");
  }
  lua_pushvalue(L, -1); // registered only now that it is whole, in case memory ran out half way
  lua_setfield(L, LUA_REGISTRYINDEX, name);
}

void *sp_push_box(lua_State *L, size_t size, void (*release)(void *), int scope, const luaL_Reg *methods) {
  SpBox *box = memset(sp_new_userdata(L, size), 0, size);
  box->release = release;
  push_metatable(L, methods);
  lua_setmetatable(L, -2);
  if (scope) {
    lua_pushvalue(L, -1);
    sp_append(L, scope);
  }
  return box;
}

void *sp_to_box(lua_State *L, int index) {
  SpBox *box = lua_touserdata(L, index);
  if (!box || !box->release) {
    luaL_error(L, "savepoint: this was freed when its call ended");
  }
  return box;
}

void *sp_box_field(lua_State *L, int table, const char *key) {
  void *box = lua_toboolean(L, sp_push_field(L, table, key)) ? sp_to_box(L, -1) : NULL;
  lua_pop(L, 1);
  return box;
}

typedef struct {
  SpBox box;
  SpBuffer buffer;
} BoxedBuffer;

static void release_buffer(void *box) {
  sp_buffer_free(&((BoxedBuffer *)box)->buffer);
}

SpBuffer *sp_push_buffer(lua_State *L) {
  return &((BoxedBuffer *)sp_push_box(L, sizeof(BoxedBuffer), release_buffer, 0, NULL))->buffer;
}

SpBuffer sp_unbox_buffer(lua_State *L, int index) {
  BoxedBuffer *boxed = sp_to_box(L, index);
  boxed->box.release = NULL;
  return boxed->buffer;
}

static void release_nothing(void *task) {
  (void)task;
}

void *sp_push_task(lua_State *L, size_t size, void (*release)(void *), bool (*advance)(lua_State *, void *, uint32_t)) {
  SpTask *task = sp_push_box(L, size, release ? release : release_nothing, SCOPE, NULL);
  task->advance = advance;
  task->slot = lua_gettop(L);
  return task;
}

// Its upvalues are the task, then the stack that the task had.
static int resume(lua_State *L) {
  lua_settop(L, 0);
  for (int i = 2; !lua_isnone(L, lua_upvalueindex(i)); i++) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushvalue(L, lua_upvalueindex(i));
  }
  return sp_run_task(L, sp_to_box(L, lua_upvalueindex(1)));
}

int sp_run_task(lua_State *L, SpTask *task) {
  uint32_t batch = sp_count_field(L, SCOPE, "batch");
  if (task->advance(L, task, batch > 0 ? batch : UINT32_MAX)) {
    sp_free_box(task);
  } else {
    lua_pushvalue(L, task->slot);
    lua_insert(L, 1);
    lua_pushcclosure(L, resume, lua_gettop(L));
  }
  return 1;
}
