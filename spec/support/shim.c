// Preloaded into a Lua process, this stands between it and the system: it logs the calls on one folder, and makes
// them fail or dawdle. Lua steers it with os.remove("shim:SETTING NUMBER"), which also sets its count of calls to 0.
#define _GNU_SOURCE // NOLINT: the C library reads it
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

enum { MOST_FILES = 64, PATH_SIZE = 512, CRASH_STATUS = 99 };

typedef enum {
  LOG,        // print each call on standard error
  FAIL,       // this call, counted from 1, fails
  ERROR,      // with this errno
  CRASH,      // the process ends at this call
  SPACE,      // the disk is full after this many bytes, less one
  STUTTER,    // reads and writes move this many bytes at most, and every other call that waits is interrupted
  SLOW,       // a sync takes this many milliseconds
  HOLD,       // a sync in a thread waits until this is 0
  NO_FORK,    // fork fails
  NO_THREADS, // pthread_create fails
  SETTINGS
} Setting;

static const char *const NAMES[SETTINGS] = {"log",     "fail", "error", "crash",   "space",
                                            "stutter", "slow", "hold",  "no_fork", "no_threads"};
static atomic_long settings[SETTINGS];
static atomic_long calls;
static _Thread_local char watched_files[MOST_FILES][PATH_SIZE]; // no file passes from thread to thread

int remove(const char *path) {
  for (int i = 0; i < SETTINGS && strncmp(path, "shim:", 5) == 0; i++) {
    size_t length = strlen(NAMES[i]);
    if (strncmp(path + 5, NAMES[i], length) == 0) {
      settings[i] = strtol(path + 5 + length, NULL, 10);
      calls = 0;
      return 0;
    }
  }
  return REAL(remove)(path);
}

// The path from the watched folder down, or NULL.
static const char *watched(const char *path) {
  const char *folder = getenv("SHIM_FOLDER"); // NOLINT(concurrency-mt-unsafe): nothing sets it
  return folder && strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : NULL;
}

static const char *watched_file(int file) {
  return file >= 0 && file < MOST_FILES && watched_files[file][0] ? watched_files[file] : NULL;
}

static bool fails(const char *call, const char *path, long amount) {
  if (!path) {
    return false;
  }
  long number = ++calls;
  if (settings[LOG]) {
    (void)fprintf(stderr, "call %s %s %ld\n", call, path, amount);
  }
  if (number == settings[CRASH]) {
    _exit(CRASH_STATUS);
  }
  errno = (int)settings[ERROR];
  return number == settings[FAIL];
}

static bool interrupted(const char *path) {
  errno = EINTR;
  return path && settings[STUTTER] && calls % 2 == 1;
}

static size_t portion(const char *path, size_t size, long most) {
  return path && most > 0 && size > (size_t)most ? (size_t)most : size;
}

static void pause_for(long milliseconds) {
  nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

int open64(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  if (fails(flags & O_CREAT ? "create" : "open", watched(path), 0) || interrupted(watched(path))) {
    return -1;
  }
  int file = REAL(open64)(path, flags, mode);
  if (file >= 0 && file < MOST_FILES && watched(path)) {
    (void)snprintf(watched_files[file], PATH_SIZE, "%s", watched(path));
  }
  return file;
}

ssize_t read(int file, void *bytes, size_t size) {
  const char *path = watched_file(file);
  if (fails("read", path, (long)size) || interrupted(path)) {
    return -1;
  }
  return REAL(read)(file, bytes, portion(path, size, settings[STUTTER]));
}

ssize_t write(int file, const void *bytes, size_t size) {
  const char *path = watched_file(file);
  if (fails("write", path, (long)size) || interrupted(path)) {
    return -1;
  }
  if (path && settings[SPACE] == 1) {
    errno = ENOSPC;
    return -1;
  }
  if (path && settings[SPACE]) {
    size = portion(path, size, settings[SPACE] - 1);
    settings[SPACE] -= (long)size;
  }
  return REAL(write)(file, bytes, portion(path, size, settings[STUTTER]));
}

// Nothing is really synced: no spec cuts the power.
int fsync(int file) {
  const char *path = watched_file(file);
  while (path && settings[HOLD] && gettid() != getpid()) {
    pause_for(1);
  }
  pause_for(path ? settings[SLOW] : 0);
  return fails("sync", path, 0) || interrupted(path) ? -1 : 0;
}

// A close that fails has still closed the file.
int close(int file) {
  bool failed = fails("close", watched_file(file), 0);
  if (watched_file(file)) {
    watched_files[file][0] = '\0';
  }
  int result = REAL(close)(file);
  errno = failed ? (int)settings[ERROR] : errno;
  return failed ? -1 : result;
}

int stat64(const char *path, struct stat64 *status) {
  return fails("stat", watched(path), 0) ? -1 : REAL(stat64)(path, status);
}

int rename(const char *from, const char *to) {
  return fails("rename", watched(to), 0) ? -1 : REAL(rename)(from, to);
}

int unlink(const char *path) {
  return fails("remove", watched(path), 0) ? -1 : REAL(unlink)(path);
}

int mkdir(const char *path, mode_t mode) {
  return fails("mkdir", watched(path), 0) ? -1 : REAL(mkdir)(path, mode);
}

pid_t fork(void) {
  errno = EAGAIN;
  return settings[NO_FORK] ? -1 : REAL(fork)();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *argument) {
  return settings[NO_THREADS] ? EAGAIN : REAL(pthread_create)(thread, attributes, work, argument);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
