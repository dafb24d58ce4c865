// Runs the POSIX file's sync with the shim's `full_sync` set to the argument, and prints what a game would be told.
#include "system/system.h"
#include <stdio.h>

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
