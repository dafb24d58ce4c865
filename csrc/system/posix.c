// The POSIX version of system.h.
#undef _GNU_SOURCE           // an engine's build may have set it
#define _GNU_SOURCE          // NOLINT: the C library reads these
#define _DARWIN_C_SOURCE     // NOLINT
#define _FILE_OFFSET_BITS 64 // NOLINT

#include "base/hash.h"
#include "system/system.h"
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

_Static_assert(PATH_MAX <= SP_PATH_MAX, "realpath needs PATH_MAX bytes");

enum { MAX_LINKS = 40, LARGEST_TRANSFER = 1 << 30 };

// A game's signal handlers may interrupt any call that waits.
#define RETRY(result, call) \
  do { \
    (result) = (call); \
  } while ((result) < 0 && errno == EINTR)

static int outcome(long result) {
  return result < 0 ? errno : 0;
}

static size_t one_transfer(size_t size) {
  return size < LARGEST_TRANSFER ? size : LARGEST_TRANSFER;
}

bool sp_system_refuse(SpStatus *status, const char *action, int error) {
  if (error == ENOMEM) {
    return sp_refuse_memory(status);
  }
  const char *reason = strerror(error); // NOLINT(concurrency-mt-unsafe): the text for a known number is constant
  return sp_refuse(status, error == ENOENT || error == ENOTDIR ? "not_found" : "io", "cannot %s: %s", action, reason);
}

static int join(SpPath path, const char *folder, size_t folder_length, const char *name) {
  return snprintf(path, SP_PATH_MAX, "%.*s/%s", (int)folder_length, folder, name) < SP_PATH_MAX ? 0 : ENAMETOOLONG;
}

int sp_join(const char *folder, const char *name, char *path, size_t size) {
  size_t length = strlen(folder);
  while (length > 0 && folder[length - 1] == '/') {
    length--;
  }
  return (size_t)snprintf(path, size, "%.*s/%s", (int)length, folder, name) < size ? 0 : ENAMETOOLONG;
}

const char *sp_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

size_t sp_next_folder(const char *path, size_t length) {
  length += strspn(path + length, "/");
  return path[length] ? length + strcspn(path + length, "/") : 0;
}

bool sp_takes_any_name(void) {
  return true;
}

// The XDG specification has a relative path ignored.
static const char *folder_in(const char *variable) {
  const char *path = getenv(variable); // NOLINT(concurrency-mt-unsafe): savepoint sets none
  return path && path[0] == '/' ? path : NULL;
}

bool sp_user_folder(SpPath folder, SpStatus *status) {
#ifdef __APPLE__
  const char *chosen = NULL;
  const char *usual = "Library/Application Support";
#else
  const char *chosen = folder_in("XDG_DATA_HOME");
  const char *usual = ".local/share";
#endif
  const char *base = chosen ? chosen : folder_in("HOME");
  return (base && sp_join(base, chosen ? "" : usual, folder, SP_PATH_MAX) == 0) ||
         sp_refuse(status, "not_found", "there is no place for saves: HOME is not set to a folder");
}

int sp_beside(const char *path, const char *name, SpPath sibling) {
  return join(sibling, path, (size_t)(strrchr(path, '/') - path), name);
}

bool sp_may_be_within(const char *path, const char *place) {
  size_t length = strlen(place);
  return strncasecmp(path, place, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

int sp_resolve_folder(const char *path, SpPath resolved) {
  SpPath given = ".";
  SpPath folder;
  const char *slash = strrchr(path, '/');
  if (slash && join(given, path, (size_t)(slash - path), "") != 0) {
    return ENAMETOOLONG;
  }
  if (!realpath(given, folder)) {
    return errno;
  }
  return join(resolved, folder, folder[1] ? strlen(folder) : 0, slash ? slash + 1 : path);
}

int sp_resolve(const char *path, SpPath resolved) {
  if (realpath(path, resolved)) {
    return 0;
  }
  SpPath next; // the file is not there yet, but links may lead to where it will be
  int error = snprintf(next, sizeof next, "%s", path) < SP_PATH_MAX ? 0 : ENAMETOOLONG;
  for (int links = 0; error == 0; links++) {
    SpPath target;
    error = links > MAX_LINKS ? ELOOP : sp_resolve_folder(next, resolved);
    ssize_t length = error ? 0 : readlink(resolved, target, sizeof target - 1);
    if (length <= 0) {
      return error || errno == EINVAL || errno == ENOENT ? error : errno;
    }
    target[length] = '\0';
    error = target[0] == '/' ? join(next, "", 0, target + 1) : sp_beside(resolved, target, next);
  }
  return error;
}

static SpFileInfo describe(const struct stat *status) {
#ifdef __APPLE__
  struct timespec changed = status->st_mtimespec;
#else
  struct timespec changed = status->st_mtim;
#endif
  return (SpFileInfo){.is_file = S_ISREG(status->st_mode),
                      .is_folder = S_ISDIR(status->st_mode),
                      .size = (uint64_t)status->st_size,
                      .device = (uint64_t)status->st_dev,
                      .number = (uint64_t)status->st_ino,
                      .changed_at = (double)changed.tv_sec + (double)changed.tv_nsec / 1e9,
                      .touched_at = (double)status->st_ctime,
                      .permissions = status->st_mode & 0777,
                      .owner = status->st_uid,
                      .group = status->st_gid};
}

int sp_file_info(const char *path, SpFileInfo *info) {
  struct stat status;
  if (stat(path, &status) != 0) {
    return errno;
  }
  *info = describe(&status);
  return 0;
}

// A new file gets the lowest free descriptor, so with standard output closed, `print` would write into a save.
// Each stand-in is open the wrong way round, so that using it fails as it did before.
static void occupy_standard_descriptors(void) {
  for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
    if (fcntl(standard, F_GETFD) < 0) {
      int stand_in = open("/dev/null", (standard == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
      if (stand_in > STDERR_FILENO) { // another thread came first
        close(stand_in);
      }
    }
  }
}

static int open_file(const char *path, int flags, unsigned permissions) {
  int file;
  occupy_standard_descriptors();
  RETRY(file, open(path, flags | O_CLOEXEC, permissions));
  return file;
}

int sp_open_to_read(const char *path, SpFile *file, SpFileInfo *info) {
  int opened = open_file(path, O_RDONLY, 0);
  if (opened < 0) {
    return errno;
  }
  struct stat status;
  if (fstat(opened, &status) != 0) {
    int error = errno;
    close(opened);
    return error;
  }
  *file = opened;
  *info = describe(&status);
  return 0;
}

int sp_read_up_to(SpFile file, SpBuffer *bytes, size_t size) {
  if (!sp_buffer_try_reserve(bytes, size > bytes->size ? size - bytes->size : 0)) {
    return ENOMEM;
  }
  ssize_t got = 1;
  while (got > 0 && bytes->size < size) {
    RETRY(got, read((int)file, bytes->data + bytes->size, one_transfer(size - bytes->size)));
    bytes->size += got > 0 ? (size_t)got : 0;
  }
  bytes->data[bytes->size] = 0;
  return outcome(got);
}

int sp_create(const char *path, const SpFileInfo *like, SpFile *file) {
  int created = open_file(path, O_WRONLY | O_CREAT | O_EXCL, like ? like->permissions : 0666);
  if (created >= 0 && like) {
    (void)!fchown(created, like->owner, like->group); // a save by root must not take the file from its owner
    (void)fchmod(created, like->permissions);         // past the umask; a file system without permissions refuses
  }
  *file = created;
  return outcome(created);
}

int sp_write_all(SpFile file, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written;
    RETRY(written, write((int)file, (const char *)bytes + done, one_transfer(size - done)));
    if (written <= 0) {
      return written < 0 ? errno : ENOSPC;
    }
    done += (size_t)written;
  }
  return 0;
}

void sp_set_changed_at(SpFile file, double time) {
  struct timespec when = {.tv_sec = (time_t)time};
  when.tv_nsec = (long)((time - (double)when.tv_sec) * 1e9);
  (void)futimens((int)file, (const struct timespec[]){when, when});
}

// File systems disagree on how to say that they lack a feature.
static bool is_unsupported(int error) {
  static const int ERRORS[] = {EINVAL, ENOTSUP, EOPNOTSUPP, ENOTTY, ENOSYS};
  for (size_t i = 0; i < sizeof ERRORS / sizeof *ERRORS; i++) {
    if (error == ERRORS[i]) {
      return true;
    }
  }
  return false;
}

int sp_sync(SpFile file) {
  int result;
#ifdef F_FULLFSYNC
  RETRY(result, fcntl((int)file, F_FULLFSYNC)); // on macOS, fsync stops at the drive's cache
  if (result >= 0 || !is_unsupported(errno)) {
    return outcome(result);
  }
#endif
  RETRY(result, fsync((int)file));
  return outcome(result);
}

int sp_close(SpFile file) {
  return close((int)file) == 0 || errno == EINTR ? 0 : errno;
}

int sp_rename(const char *from, const char *to) {
  return outcome(rename(from, to));
}

int sp_remove(const char *path) {
  return outcome(unlink(path));
}

// The XDG specification asks that the user's folder, and what is made on the way to a file in it, be private.
static bool must_be_private(const char *folder) {
  SpPath users;
  SpStatus status;
  if (!sp_user_folder(users, &status)) {
    return false;
  }
  size_t length = strlen(users);
  users[length - (users[length - 1] == '/')] = '\0';
  return sp_may_be_within(folder, users) || sp_may_be_within(users, folder);
}

int sp_make_folder(const char *path) {
  return outcome(mkdir(path, must_be_private(path) ? 0700 : 0777));
}

int sp_sync_folder(const char *path) {
  int folder = open_file(path, O_RDONLY | O_DIRECTORY, 0);
  if (folder < 0) {
    return errno == EACCES || errno == EPERM ? 0 : errno; // a folder can be writable and not readable
  }
  int error = sp_sync(folder);
  close(folder);
  return is_unsupported(error) || error == ENOENT ? 0 : error; // some SMB servers give ENOENT
}

int sp_list_folder(const char *path, SpBuffer *names) {
  DIR *folder = opendir(path);
  if (!folder) {
    return errno;
  }
  int error = 0;
  while (error == 0) {
    errno = 0;
    const struct dirent *entry = readdir(folder); // NOLINT(concurrency-mt-unsafe): no other thread has it
    if (!entry) {
      error = errno;
      break;
    }
    size_t size = strlen(entry->d_name) + 1;
    if (!sp_buffer_try_reserve(names, size)) {
      error = ENOMEM;
    } else if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
      memcpy(names->data + names->size, entry->d_name, size);
      names->size += size;
    }
  }
  closedir(folder);
  return error;
}

double sp_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int sp_random_bytes(void *bytes, size_t size) {
  return outcome(getentropy(bytes, size));
}

int sp_print(bool as_error, const char *text, size_t size) {
  return sp_write_all(as_error ? STDERR_FILENO : STDOUT_FILENO, text, size);
}

bool sp_use_terminal(void) {
  return isatty(STDOUT_FILENO);
}

// NOLINTNEXTLINE(readability-non-const-parameter): Windows writes to it
bool sp_argument_as_utf8(const char *given, int from_end, SpPath argument) {
  (void)given, (void)from_end, (void)argument;
  return false;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;

void sp_lock(void) {
  pthread_mutex_lock(&lock);
}

void sp_unlock(void) {
  pthread_mutex_unlock(&lock);
}

void sp_await_change(void) {
  pthread_cond_wait(&change, &lock);
}

void sp_announce_change(void) {
  pthread_cond_broadcast(&change);
}

struct SpThread {
  pthread_t handle;
  void (*work)(void *);
  void *argument;
};

static void *run_thread(void *thread) {
  ((SpThread *)thread)->work(((SpThread *)thread)->argument);
  return NULL;
}

// Returns the signals that were blocked before.
static sigset_t block_all_signals(void) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  return before;
}

int sp_start_thread(void (*work)(void *), void *argument, SpThread **thread) {
  *thread = malloc(sizeof **thread);
  if (!*thread) {
    return ENOMEM;
  }
  **thread = (SpThread){.work = work, .argument = argument};
  pthread_attr_t attributes;
  int error = pthread_attr_init(&attributes);
  if (error == 0) {
    sigset_t before = block_all_signals(); // the game's signals are for the game's threads
    error = pthread_attr_setstacksize(&attributes, SP_THREAD_STACK);
    error = error ? error : pthread_create(&(*thread)->handle, &attributes, run_thread, *thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
  }
  if (error) {
    free(*thread);
    *thread = NULL;
  }
  return error;
}

bool sp_thread_has_ended(const SpThread *thread) {
  (void)thread;
  return false;
}

void sp_join_thread(SpThread *thread) {
  pthread_join(thread->handle, NULL);
  free(thread);
}

void sp_stay_loaded(void) {
#ifndef __EMSCRIPTEN__ // where nothing is ever unloaded, and dlopen ends the program
  Dl_info self;
  if (dladdr(&lock, &self)) {
    (void)dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD); // never closed
  }
#endif
}

static void (*after_fork)(void);

// The threads that were waiting did not come along.
static void unlock_in_child(void) {
  pthread_cond_init(&change, NULL);
  after_fork();
  sp_unlock();
}

int sp_watch_process(void (*at_exit)(void), void (*in_child)(void)) {
  static atomic_bool watching;
  if (atomic_exchange(&watching, true)) {
    return 0;
  }
  after_fork = in_child;
  bool watched = atexit(at_exit) == 0 && pthread_atfork(sp_lock, sp_unlock, unlock_in_child) == 0;
  atomic_store(&watching, watched);
  return watched ? 0 : ENOMEM;
}

SpProcess sp_this_process(void) {
  return getpid();
}

// Machines may share a name, and containers a machine, so on Linux it takes the boot and the PID namespace.
uint64_t sp_process_space(void) {
#ifdef __linux__
  char space[128] = "";
  int file = open_file("/proc/sys/kernel/random/boot_id", O_RDONLY, 0);
  if (file < 0) {
    return 0;
  }
  bool known = read(file, space, 64) > 0 && readlink("/proc/self/ns/pid", space + 64, 64) > 0;
  close(file);
  return known ? sp_hash(space, sizeof space) : 0;
#else
  struct utsname system;
  return uname(&system) >= 0 ? sp_hash(system.nodename, strlen(system.nodename)) : 0;
#endif
}

bool sp_process_exists(SpProcess process) {
  return kill((pid_t)process, 0) == 0 || errno != ESRCH;
}

void sp_leave_child(void) {
  _exit(0);
}

void sp_end_after(double seconds) {
  alarm(seconds > 0 && seconds < INT_MAX ? (unsigned)seconds + 2 : 0);
}

// The game's handlers must not run in the child. A signal that the game survives, such as a SIGTERM to its whole
// process group, must not stop the save, and neither must Ctrl-C. A crash or the timeout must.
static void reset_signals(sigset_t *blocked) {
  static const int FATAL[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL) {
      (void)signal(number, number == SIGCHLD ? SIG_DFL : SIG_IGN);
    }
  }
  (void)signal(SIGINT, SIG_IGN);
  for (size_t i = 0; i < sizeof FATAL / sizeof *FATAL; i++) {
    (void)signal(FATAL[i], SIG_DFL);
    sigdelset(blocked, FATAL[i]);
  }
}

bool sp_can_fork(void) {
  return true;
}

int sp_fork(SpProcess *child, SpFile *channel) {
  int ends[2];
  occupy_standard_descriptors();
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) {
    return errno;
  }
  (void)fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  (void)fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  sigset_t blocked = block_all_signals(); // until the child has dropped the game's handlers
  *child = fork();
  int error = outcome(*child);
  *channel = ends[*child == 0];
  close(ends[*child != 0]);
  if (error) {
    close((int)*channel);
  } else if (*child == 0) {
    reset_signals(&blocked);
    (void)atexit(sp_leave_child); // runs first, should a hook call os.exit
  }
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  return error;
}

int sp_send(SpFile channel, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t sent;
    RETRY(sent, send((int)channel, (const char *)bytes + done, one_transfer(size - done), MSG_NOSIGNAL));
    if (sent < 0) {
      return errno;
    }
    done += (size_t)sent;
  }
  return 0;
}

int sp_receive(SpFile channel, void *bytes, size_t size, double seconds) {
  int milliseconds = seconds > 0 && seconds < INT_MAX / 1000.0 - 1 ? (int)(seconds * 1000) + 1 : -1;
  for (size_t done = 0; done < size;) {
    struct pollfd watched = {.fd = (int)channel, .events = POLLIN};
    ssize_t got;
    RETRY(got, poll(&watched, 1, milliseconds));
    if (got <= 0) {
      return got < 0 ? errno : ETIMEDOUT;
    }
    RETRY(got, recv((int)channel, (char *)bytes + done, one_transfer(size - done), 0));
    if (got <= 0) {
      return EPIPE;
    }
    done += (size_t)got;
  }
  return 0;
}

int sp_reap(SpProcess child, bool kill_first) {
  int status = 0;
  // It fails if the game reaps its children itself, or ignores SIGCHLD. The number may then be another process's.
  pid_t result = waitpid((pid_t)child, &status, WNOHANG);
  if (result == 0) {
    if (kill_first) {
      kill((pid_t)child, SIGKILL);
    }
    RETRY(result, waitpid((pid_t)child, &status, 0));
  }
  return result > 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
