// What slots need of folders and the names in them.
#include "base/utf8.h"
#include "module/store.h"
#include "store/temporary.h"
#include <errno.h>
#include <stdio.h>

int sp_check_system(lua_State *L, const char *action, int error) {
  SpStatus status;
  if (error) {
    sp_system_refuse(&status, action, error);
    sp_fail_status(L, &status);
  }
  return 0;
}

// join(folder, name): the path of a name, whose parts "/" separates, in a folder.
static int join(lua_State *L) {
  size_t size = sp_rawlen(L, 1) + sp_rawlen(L, 2) + 2;
  char *path = sp_new_userdata(L, size);
  (void)sp_join(lua_tostring(L, 1), lua_tostring(L, 2), path, size);
  lua_pushstring(L, path);
  return 1;
}

// split(path): all before its last part, and that part. Together they are the path.
static int split(lua_State *L) {
  const char *path = lua_tostring(L, 1);
  const char *name = sp_file_name(path);
  lua_pushlstring(L, path, (size_t)(name - path));
  lua_pushstring(L, name);
  return 2;
}

// user_folder(): where the user's programs keep their data.
static int user_folder(lua_State *L) {
  SpPath folder;
  SpStatus status;
  if (!sp_user_folder(folder, &status)) {
    sp_fail_status(L, &status);
  }
  lua_pushstring(L, folder);
  return 1;
}

// make_folders(path)
static int make_folders(lua_State *L) {
  SpStatus status;
  if (!sp_make_folders(lua_tostring(L, 1), &status)) {
    sp_fail_status(L, &status);
  }
  return 0;
}

static int list_folder_body(lua_State *L) {
  SpBuffer *names = sp_take_state(L);
  sp_check_system(L, "list the folder", sp_list_folder(lua_tostring(L, 1), names));
  lua_newtable(L);
  int count = 0;
  for (size_t at = 0; at < names->size; at += strlen((char *)names->data + at) + 1) {
    lua_pushstring(L, (char *)names->data + at);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

// list_folder(path): its names, in no order.
static int list_folder(lua_State *L) {
  return sp_run_with_buffer(L, list_folder_body);
}

// file_info(path): "file", "folder" or "other"; when it last changed; and a string that all its names share.
// Nothing, if there is no such file; "unknown", if the system will not say.
static int file_info(lua_State *L) {
  SpFileInfo info;
  char identity[40];
  int error = sp_file_info(lua_tostring(L, 1), &info);
  if (error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG) {
    return 0;
  }
  if (error) {
    lua_pushliteral(L, "unknown");
    return 1;
  }
  (void)snprintf(identity, sizeof identity, "%llx:%llx", (unsigned long long)info.device,
                 (unsigned long long)info.number);
  lua_pushstring(L, info.is_file ? "file" : info.is_folder ? "folder" : "other");
  lua_pushnumber(L, info.changed_at);
  lua_pushstring(L, identity);
  return 3;
}

// remove_file(path): true.
static int remove_file(lua_State *L) {
  SpStatus status;
  if (!sp_remove_file(lua_tostring(L, 1), &status)) {
    sp_fail_status(L, &status);
  }
  lua_pushboolean(L, true);
  return 1;
}

// move_file(from, to): it replaces `to`, and syncs nothing. When it succeeds it needs no memory.
static int move_file(lua_State *L) {
  return sp_check_system(L, "rename", sp_rename(lua_tostring(L, 1), lua_tostring(L, 2)));
}

// sync_beside(path): syncs its folder.
static int sync_beside(lua_State *L) {
  SpPath resolved;
  int error = sp_resolve_folder(lua_tostring(L, 1), resolved);
  return sp_check_system(L, "sync the folder", error ? error : sp_sync_beside(resolved));
}

// is_link(path): whether its last part is a symbolic link.
static int is_link(lua_State *L) {
  SpPath link;
  SpPath end;
  const char *path = lua_tostring(L, 1);
  lua_pushboolean(L, sp_resolve_folder(path, link) == 0 && sp_resolve(path, end) == 0 &&
                         !(sp_may_be_within(link, end) && sp_may_be_within(end, link)));
  return 1;
}

// sweep_beside(path): removes the temporary files that crashes left in its folder.
static int sweep_beside(lua_State *L) {
  SpPath resolved;
  if (sp_resolve_folder(lua_tostring(L, 1), resolved) == 0) {
    sp_sweep_beside(resolved);
  }
  return 0;
}

// is_utf8(text)
static int is_utf8(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  lua_pushboolean(L, sp_is_utf8(text, size));
  return 1;
}

void sp_add_folder_functions(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"join", join},
                                       {"split", split},
                                       {"user_folder", user_folder},
                                       {"make_folders", make_folders},
                                       {"list_folder", list_folder},
                                       {"file_info", file_info},
                                       {"remove_file", remove_file},
                                       {"move_file", move_file},
                                       {"sync_beside", sync_beside},
                                       {"is_link", is_link},
                                       {"sweep_beside", sweep_beside},
                                       {"is_utf8", is_utf8},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
  lua_pushboolean(L, sp_takes_any_name());
  lua_setfield(L, -2, "takes_any_name");
  lua_pushliteral(L, SP_BACKUP_SUFFIX);
  lua_setfield(L, -2, "backup_suffix");
  lua_pushliteral(L, SP_TEMPORARY_PREFIX);
  lua_setfield(L, -2, "temporary_prefix");
}
