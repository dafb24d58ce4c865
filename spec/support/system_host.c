// Runs the POSIX file's sync with the shim's `full_sync` set to the argument, and prints what a game would be told.
#include "system/system.h"
#include <stdarg.h>
#include <stdio.h>

// These stand in for base/error.c, which needs Lua.
bool sp_refuse(SpStatus *status, const char *code, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(status->message, sizeof status->message, pattern, arguments);
  va_end(arguments);
  status->code = code;
  return false;
}

bool sp_refuse_memory(SpStatus *status) {
  return sp_refuse(status, "limit", SP_NO_MEMORY);
}

void sp_fail_memory(lua_State *L) {
  (void)L;
  abort();
}

int main(int count, char **arguments) {
  char setting[64];
  SpStatus status = {.message = "synced"};
  (void)snprintf(setting, sizeof setting, "shim:full_sync %s", arguments[count - 1]);
  (void)remove(setting);
  int error = sp_sync_folder(".");
  if (error) {
    sp_system_refuse(&status, "sync", error);
  }
  return fputs(status.message, stdout) < 0;
}
