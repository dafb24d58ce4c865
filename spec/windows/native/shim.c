// spec/support/shim.c for Windows, with the same settings and the same log. Windows preloads nothing, so this puts its
// functions into the core's table of imports.
#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <process.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <windows.h>

enum { MOST_FILES = 1024, PATH_SIZE = 512, CRASH_STATUS = 99 };

typedef enum {
  LOG,
  FAIL,
  ERROR_NUMBER,
  CRASH,
  SPACE,
  STUTTER,
  SLOW,
  HOLD,
  NO_FORK,
  NO_THREADS,
  FOLDER_SYNC,
  NO_ENTROPY,
  CLOCK,
  SETTINGS
} Setting;

static const char *const NAMES[] = {"log",  "fail",    "error",      "crash",       "space",      "stutter", "slow",
                                    "hold", "no_fork", "no_threads", "folder_sync", "no_entropy", "clock",   NULL};
static atomic_long settings[SETTINGS];
static atomic_long calls;
static DWORD main_thread;
static char folder[PATH_SIZE];

typedef struct {
  char text[PATH_SIZE]; // from the watched folder down, with "/"; empty for any other path
} Watched;

static Watched files[MOST_FILES];

static Watched watched(const wchar_t *wide) {
  char path[PATH_SIZE] = "";
  Watched below = {""};
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, PATH_SIZE - 1, NULL, NULL);
  for (char *at = path; (at = strchr(at, '\\')) != NULL;) {
    *at = '/';
  }
  const char *start = strstr(path, folder);
  (void)snprintf(below.text, PATH_SIZE, "%s", start ? start + strlen(folder) : "");
  return below;
}

// Handles are small multiples of 4.
static Watched *watched_file(HANDLE file) {
  return &files[(uintptr_t)file / 4 % MOST_FILES];
}

static void set_error(long number) {
  SetLastError(number == EIO ? ERROR_IO_DEVICE : number == ENOSPC ? ERROR_DISK_FULL : ERROR_INVALID_FUNCTION);
}

static bool fails(const char *call, const Watched *path, DWORD amount) {
  if (!path->text[0]) {
    return false;
  }
  long number = ++calls;
  if (settings[LOG]) {
    (void)fprintf(stderr, "call %s %s %lu\n", call, path->text, amount);
    (void)fflush(stderr);
  }
  if (number == settings[CRASH]) {
    TerminateProcess(GetCurrentProcess(), CRASH_STATUS);
  }
  set_error(settings[ERROR_NUMBER]);
  return number == settings[FAIL];
}

static DWORD portion(const Watched *path, DWORD size, long most) {
  return path->text[0] && most > 0 && size > (DWORD)most ? (DWORD)most : size;
}

// A file that is opened with no access is only looked at, and a folder that is opened to write is to be synced.
static HANDLE WINAPI create_file(LPCWSTR wide, DWORD access, DWORD sharing, LPSECURITY_ATTRIBUTES security, DWORD how,
                                 DWORD flags, HANDLE like) {
  Watched path = watched(wide);
  size_t length = strlen(path.text);
  if (how == OPEN_EXISTING && access == GENERIC_WRITE) {
    (void)snprintf(path.text + length, PATH_SIZE - length, "/.");
  }
  bool is_folder_on_the_way = access == 0 && length > 0 && path.text[length - 1] == '/';
  if (!is_folder_on_the_way && fails(how == CREATE_NEW ? "create" : access ? "open" : "stat", &path, 0)) {
    return INVALID_HANDLE_VALUE;
  }
  HANDLE file = CreateFileW(wide, access, sharing, security, how, flags, like);
  if (file != INVALID_HANDLE_VALUE && access) {
    *watched_file(file) = path;
  }
  return file;
}

static BOOL WINAPI read_file(HANDLE file, LPVOID bytes, DWORD size, LPDWORD done, LPOVERLAPPED overlapped) {
  const Watched *path = watched_file(file);
  return !fails("read", path, size) && ReadFile(file, bytes, portion(path, size, settings[STUTTER]), done, overlapped);
}

static BOOL WINAPI write_file(HANDLE file, LPCVOID bytes, DWORD size, LPDWORD done, LPOVERLAPPED overlapped) {
  const Watched *path = watched_file(file);
  if (fails("write", path, size)) {
    return FALSE;
  }
  if (path->text[0] && settings[SPACE] == 1) {
    SetLastError(ERROR_DISK_FULL);
    return FALSE;
  }
  if (path->text[0] && settings[SPACE]) {
    size = portion(path, size, settings[SPACE] - 1);
    settings[SPACE] -= (long)size;
  }
  return WriteFile(file, bytes, portion(path, size, settings[STUTTER]), done, overlapped);
}

static BOOL WINAPI flush_file(HANDLE file) {
  const Watched *path = watched_file(file);
  while (path->text[0] && settings[HOLD] && GetCurrentThreadId() != main_thread) {
    Sleep(1);
  }
  Sleep(path->text[0] ? (DWORD)settings[SLOW] : 0);
  if (path->text[0] && settings[FOLDER_SYNC] && path->text[strlen(path->text) - 1] == '.') {
    set_error(settings[FOLDER_SYNC]);
    return FALSE;
  }
  return !fails("sync", path, 0);
}

static BOOL WINAPI close_handle(HANDLE file) {
  Watched path = *watched_file(file);
  watched_file(file)->text[0] = '\0';
  return CloseHandle(file) && !fails("close", &path, 0);
}

static BOOL WINAPI move_file(LPCWSTR from, LPCWSTR to, DWORD flags) {
  Watched path = watched(to);
  return !fails("rename", &path, 0) && MoveFileExW(from, to, flags);
}

static BOOL WINAPI delete_file(LPCWSTR wide) {
  Watched path = watched(wide);
  return !fails("remove", &path, 0) && DeleteFileW(wide);
}

static BOOL WINAPI create_directory(LPCWSTR wide, LPSECURITY_ATTRIBUTES security) {
  Watched path = watched(wide);
  return !fails("mkdir", &path, 0) && CreateDirectoryW(wide, security);
}

static uintptr_t begin_thread(void *security, unsigned stack, _beginthreadex_proc_type work, void *argument,
                              unsigned flags, unsigned *number) {
  return settings[NO_THREADS] ? 0 : _beginthreadex(security, stack, work, argument, flags, number);
}

static NTSTATUS WINAPI random_bytes(BCRYPT_ALG_HANDLE algorithm, PUCHAR bytes, ULONG size, ULONG flags) {
  return settings[NO_ENTROPY] ? (NTSTATUS)STATUS_NO_MEMORY : BCryptGenRandom(algorithm, bytes, size, flags);
}

static void WINAPI read_clock(LPFILETIME now) {
  int64_t ticks;
  GetSystemTimePreciseAsFileTime(now);
  memcpy(&ticks, now, sizeof ticks);
  ticks += settings[CLOCK] * INT64_C(10000000);
  memcpy(now, &ticks, sizeof ticks);
}

static __time64_t read_lua_clock(__time64_t *now) {
  __time64_t seconds = _time64(NULL) + settings[CLOCK];
  return now ? *now = seconds : seconds;
}

static void replace_import(lua_State *L, char *module, const char *name, uintptr_t replacement) {
  const IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(module + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
  DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (const IMAGE_IMPORT_DESCRIPTOR *from = (IMAGE_IMPORT_DESCRIPTOR *)(module + imports); from->Name; from++) {
    uintptr_t *address = (uintptr_t *)(module + from->FirstThunk);
    for (const uintptr_t *entry = (uintptr_t *)(module + from->OriginalFirstThunk); *entry; entry++, address++) {
      DWORD protection;
      if (strcmp((char *)((IMAGE_IMPORT_BY_NAME *)(module + *entry))->Name, name) == 0 &&
          VirtualProtect(address, sizeof *address, PAGE_READWRITE, &protection)) {
        *address = replacement;
        return;
      }
    }
  }
  luaL_error(L, "%s is not imported", name);
}

// shim(setting, number)
static int steer(lua_State *L) {
  settings[luaL_checkoption(L, 1, NULL, NAMES)] = (long)luaL_checkinteger(L, 2);
  calls = 0;
  return 0;
}

// The core must be loaded first.
__declspec(dllexport) int luaopen_shim(lua_State *L) {
  char *core = (char *)GetModuleHandleW(L"core.dll");
  GetEnvironmentVariableA("SHIM_FOLDER", folder, PATH_SIZE);
  main_thread = GetCurrentThreadId();
  HMODULE self; // the core calls it to the very end
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, L"shim.dll", &self);
  replace_import(L, core, "CreateFileW", (uintptr_t)create_file);
  replace_import(L, core, "ReadFile", (uintptr_t)read_file);
  replace_import(L, core, "WriteFile", (uintptr_t)write_file);
  replace_import(L, core, "FlushFileBuffers", (uintptr_t)flush_file);
  replace_import(L, core, "CloseHandle", (uintptr_t)close_handle);
  replace_import(L, core, "MoveFileExW", (uintptr_t)move_file);
  replace_import(L, core, "DeleteFileW", (uintptr_t)delete_file);
  replace_import(L, core, "CreateDirectoryW", (uintptr_t)create_directory);
  replace_import(L, core, "_beginthreadex", (uintptr_t)begin_thread);
  replace_import(L, core, "BCryptGenRandom", (uintptr_t)random_bytes);
  replace_import(L, core, "GetSystemTimePreciseAsFileTime", (uintptr_t)read_clock);
  char *lua = (char *)GetModuleHandleW(LUA_VERSION_NUM == 501 ? L"lua51.dll" : L"lua54.dll");
  replace_import(L, lua, "_time64", (uintptr_t)read_lua_clock);
  lua_pushcfunction(L, steer);
  return 1;
}
