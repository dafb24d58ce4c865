// What the specs need of Windows and of wine, and Lua lacks.
#include <fcntl.h>
#include <io.h>
#include <lauxlib.h>
#include <lua.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { PATH_SIZE = 4096 };

// shell(command): runs it in Linux's shell, which a program under wine can reach, and waits for it.
static int shell(lua_State *L) {
  typedef LONG(WINAPI * Spawn)(const char *const *arguments, int waits);
  Spawn spawn = (Spawn)(void (*)(void))GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "__wine_unix_spawnvp");
  if (!spawn) {
    return luaL_error(L, "these specs run only under wine");
  }
  lua_pushinteger(L, spawn((const char *[]){"/bin/sh", "-c", luaL_checkstring(L, 1), NULL}, TRUE));
  return 1;
}

// keep_line_ends(): Lua's standard streams no longer write CR before LF.
static int keep_line_ends(lua_State *L) {
  (void)L;
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
  return 0;
}

// set_app_data(folder): it takes UTF-8, and nil for none.
static int set_app_data(lua_State *L) {
  wchar_t folder[PATH_SIZE];
  MultiByteToWideChar(CP_UTF8, 0, luaL_optstring(L, 1, ""), -1, folder, PATH_SIZE);
  SetEnvironmentVariableW(L"APPDATA", lua_isnoneornil(L, 1) ? NULL : folder);
  return 0;
}

static int release(lua_State *L) {
  CloseHandle(lua_touserdata(L, lua_upvalueindex(1)));
  return 0;
}

// hold(path, sharing): opens a file as another program would. `sharing` has "r", "w" and "d" for what others may
// still do. It returns a function that closes the file.
static int hold(lua_State *L) {
  wchar_t path[PATH_SIZE];
  const char *sharing = luaL_checkstring(L, 2);
  DWORD flags = (strchr(sharing, 'r') ? FILE_SHARE_READ : 0) | (strchr(sharing, 'w') ? FILE_SHARE_WRITE : 0) |
                (strchr(sharing, 'd') ? FILE_SHARE_DELETE : 0);
  MultiByteToWideChar(CP_UTF8, 0, luaL_checkstring(L, 1), -1, path, PATH_SIZE);
  HANDLE file = CreateFileW(path, GENERIC_READ, flags, NULL, OPEN_EXISTING, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) {
    return luaL_error(L, "cannot hold %s: error %d", lua_tostring(L, 1), (int)GetLastError());
  }
  lua_pushlightuserdata(L, file);
  lua_pushcclosure(L, release, 1);
  return 1;
}

// process(): the number of this one.
static int process(lua_State *L) {
  lua_pushinteger(L, GetCurrentProcessId());
  return 1;
}

// kill(process): ends it at once, and waits until it has gone.
static int kill_process(lua_State *L) {
  HANDLE victim = OpenProcess(PROCESS_TERMINATE | SYNCHRONIZE, FALSE, (DWORD)luaL_checkinteger(L, 1));
  lua_pushboolean(L, victim && TerminateProcess(victim, 1) && WaitForSingleObject(victim, INFINITE) == WAIT_OBJECT_0);
  CloseHandle(victim);
  return 1;
}

// exit_process(status): leaves as a program with a C library of its own does, past all that the shared ones would run.
static int exit_process(lua_State *L) {
  ExitProcess((UINT)luaL_checkinteger(L, 1));
}

// free_library(name): as often as any program could have loaded it.
static int free_library(lua_State *L) {
  for (int i = 0; i < 8; i++) {
    FreeLibrary(GetModuleHandleA(luaL_checkstring(L, 1)));
  }
  return 0;
}

// sleep(milliseconds)
static int sleep_for(lua_State *L) {
  Sleep((DWORD)luaL_checkinteger(L, 1));
  return 0;
}

__declspec(dllexport) int luaopen_windows(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"shell", shell},
                                       {"keep_line_ends", keep_line_ends},
                                       {"set_app_data", set_app_data},
                                       {"hold", hold},
                                       {"process", process},
                                       {"kill", kill_process},
                                       {"exit_process", exit_process},
                                       {"free_library", free_library},
                                       {"sleep", sleep_for},
                                       {NULL, NULL}};
  luaL_newlib(L, FUNCTIONS);
  return 1;
}
