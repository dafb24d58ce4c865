// Preloaded into a Lua process, this stands between it and the system: it logs the calls on one folder, and makes
// them fail or dawdle. Lua steers it with os.remove("shim:SETTING NUMBER"), which also sets its count of calls to 0.
#define _GNU_SOURCE // NOLINT: the C library reads it
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

enum { MOST_FILES = 64, PATH_SIZE = 512, CRASH_STATUS = 99, FULL_SYNC_COMMAND = 5151 };

typedef enum {
  LOG,         // print each call on standard error
  FAIL,        // this call, counted from 1, fails
  ERROR,       // with this errno
  CRASH,       // the process ends at this call
  SPACE,       // the disk is full after this many bytes, less one
  STUTTER,     // reads and writes move this many bytes at most, and every other call that waits is interrupted
  SLOW,        // a sync takes this many milliseconds
  HOLD,        // a sync in a thread waits until this is 0
  NO_FORK,     // fork fails
  NO_THREADS,  // pthread_create fails
  FOLDER_SYNC, // a folder's sync fails with this errno
  FULL_SYNC,   // macOS's F_FULLFSYNC, which a spec defines as FULL_SYNC_COMMAND, fails with this errno
  NO_ENTROPY,  // getentropy fails
  CLOCK,       // the clock is this many seconds ahead
  JSON_HOOKS,  // an engine's allocator is given to cJSON: with 1 it always fails, and with 2 it ends a thread's process
  HANDLE,      // the process handles this signal, and says so when it comes
  IGNORE,      // it ignores this one
  BLOCK,       // it blocks this one
  SETTINGS
} Setting;

static const char *const NAMES[SETTINGS] = {
    "log",        "fail",        "error",     "crash",      "space", "stutter",    "slow",   "hold",   "no_fork",
    "no_threads", "folder_sync", "full_sync", "no_entropy", "clock", "json_hooks", "handle", "ignore", "block"};
static atomic_long settings[SETTINGS];
static atomic_long calls;
static _Thread_local char watched_files[MOST_FILES][PATH_SIZE]; // no file passes from thread to thread

static void *engine_allocate(size_t size) {
  if (gettid() != getpid()) {
    _exit(CRASH_STATUS);
  }
  return settings[JSON_HOOKS] == 1 ? NULL : malloc(size);
}

static void hook_json(void) {
  struct {
    void *(*allocate)(size_t);
    void (*release)(void *);
  } hooks = {engine_allocate, free};
  (__extension__(void (*)(void *)) dlsym(dlopen("libcjson.so.1", RTLD_NOW), "cJSON_InitHooks"))(&hooks);
}

static void announce(int signal) {
  (void)signal;
  (void)!write(STDERR_FILENO, "handled", 7);
}

static void apply(Setting setting, int number) {
  sigset_t signals;
  if (setting == JSON_HOOKS) {
    hook_json();
  } else if (setting == HANDLE || setting == IGNORE) {
    (void)signal(number, setting == HANDLE ? announce : SIG_IGN);
  } else if (setting == BLOCK && sigemptyset(&signals) == 0 && sigaddset(&signals, number) == 0) {
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
  }
}

int remove(const char *path) {
  for (int i = 0; i < SETTINGS && strncmp(path, "shim:", 5) == 0; i++) {
    size_t length = strlen(NAMES[i]);
    if (strncmp(path + 5, NAMES[i], length) == 0) {
      settings[i] = strtol(path + 5 + length, NULL, 10);
      calls = 0;
      apply((Setting)i, (int)settings[i]);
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
  if (path && settings[FOLDER_SYNC] && path[strlen(path) - 1] == '.') {
    errno = (int)settings[FOLDER_SYNC];
    return -1;
  }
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

int fcntl64(int file, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);
  if (command == FULL_SYNC_COMMAND) {
    errno = (int)settings[FULL_SYNC];
    return errno ? -1 : 0;
  }
  return REAL(fcntl64)(file, command, argument);
}

int getentropy(void *bytes, size_t size) {
  errno = ENOSYS;
  return settings[NO_ENTROPY] ? -1 : REAL(getentropy)(bytes, size);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = REAL(clock_gettime)(clock, now);
  now->tv_sec += clock == CLOCK_REALTIME ? settings[CLOCK] : 0;
  return result;
}

time_t time(time_t *now) {
  time_t result = REAL(time)(NULL) + settings[CLOCK];
  return now ? *now = result : result;
}

int kill(pid_t process, int signal) {
  if (settings[LOG] && signal != 0) {
    (void)fprintf(stderr, "call kill - %d\n", signal);
  }
  return REAL(kill)(process, signal);
}

pid_t fork(void) {
  errno = EAGAIN;
  return settings[NO_FORK] ? -1 : REAL(fork)();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *argument) {
  return settings[NO_THREADS] ? EAGAIN : REAL(pthread_create)(thread, attributes, work, argument);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
