// Every call that savepoint makes to the operating system, and all that it knows of paths. Each system has one file
// beside this one. A function that returns an int returns 0 or an errno value. None needs a Lua state.
#ifndef SP_SYSTEM_H
#define SP_SYSTEM_H

#include "base/buffer.h"

enum { SP_PATH_MAX = 4096 };

typedef char SpPath[SP_PATH_MAX];
typedef intptr_t SpFile; // also a channel to another process
typedef long SpProcess;

typedef struct {
  bool is_file, is_folder;
  uint64_t size;
  uint64_t device, number;            // the same under any of its names
  double changed_at;                  // seconds since 1970, which sp_set_changed_at can set
  double touched_at;                  // when anything last happened to it
  unsigned permissions, owner, group; // only sp_create reads these
} SpFileInfo;

// Fills in `status` for a failed attempt to do `action`, and returns false.
bool sp_system_refuse(SpStatus *status, const char *action, int error);

// The path of `name` in `folder`, in `size` bytes. It takes at most two more than their lengths. On every system, "/"
// separates the parts of `name`.
int sp_join(const char *folder, const char *name, char *path, size_t size);
// Where the last part of a path starts.
const char *sp_file_name(const char *path);
// The path of `name` in the folder that holds the absolute `path`; with "." the folder itself.
int sp_beside(const char *path, const char *name, SpPath sibling);
// Steps down a path, one folder at a time: the length of the next after the one of `length` bytes, or 0 after the
// whole path. Start with 0. A root is not among them, since it cannot be made.
size_t sp_next_folder(const char *path, size_t length);
// The absolute path that `path` leads to, past every symbolic link. The file itself need not exist.
int sp_resolve(const char *path, SpPath resolved);
// The same, but a link at the very end is not followed.
int sp_resolve_folder(const char *path, SpPath resolved);
// Whether one resolved path is another, or lies under it, on a file system that may ignore letter case.
bool sp_may_be_within(const char *path, const char *place);
// Whether names that Windows refuses or misreads, such as "a:b", "a\b" and "CON", are ordinary names here.
bool sp_takes_any_name(void);
// Where the user's programs keep their data. If there is no such place, `status` says why, as "not_found".
bool sp_user_folder(SpPath folder, SpStatus *status);

int sp_file_info(const char *path, SpFileInfo *info);
int sp_open_to_read(const char *path, SpFile *file, SpFileInfo *info);
// Reads until `bytes` holds `size` bytes or the file ends. A zero byte follows what was read.
int sp_read_up_to(SpFile file, SpBuffer *bytes, size_t size);
// Fails if the file exists. `like`, if given, has the permissions and the owner for it.
int sp_create(const char *path, const SpFileInfo *like, SpFile *file);
int sp_write_all(SpFile file, const void *bytes, size_t size);
// Dates the file more finely than the kernel would, so that two quick saves keep their order.
void sp_set_changed_at(SpFile file, double time);
int sp_sync(SpFile file);
int sp_close(SpFile file);
// Replaces `to`, if it exists, in one step.
int sp_rename(const char *from, const char *to);
int sp_remove(const char *path);
int sp_make_folder(const char *path);
// Where folders cannot be synced, it succeeds.
int sp_sync_folder(const char *path);
// Adds the folder's names to `names`, each with a zero byte after it.
int sp_list_folder(const char *path, SpBuffer *names);

double sp_now(void);
int sp_random_bytes(void *bytes, size_t size);

// Writes all of `text` to standard output, or to standard error, at once and as it is.
int sp_print(bool as_error, const char *text, size_t size);
// Whether standard output is a terminal. If so, it now understands the escapes for colours.
bool sp_use_terminal(void);
// Converts one of the program's arguments, counted from the last as 1. False if it is to stay as `main` was given it.
bool sp_argument_as_utf8(const char *given, int from_end, SpPath argument);

// One lock, and one signal that something under it has changed, serve all background work.
void sp_lock(void);
void sp_unlock(void);
void sp_await_change(void);
void sp_announce_change(void);

// Deep JSON needs more than macOS and musl give a thread. Only what is used takes memory.
enum { SP_THREAD_STACK = 8 << 20 };

typedef struct SpThread SpThread;
int sp_start_thread(void (*work)(void *), void *argument, SpThread **thread);
// Whether the system is known to have ended it. Windows ends threads that are still at work when a program exits.
bool sp_thread_has_ended(const SpThread *thread);
void sp_join_thread(SpThread *thread);
// Keeps the core's code in memory from now on, even if Lua unloads it.
void sp_stay_loaded(void);
// Has `at_exit` called when the program exits, and `in_child` in any process that is forked from it.
// Only the first call that succeeds does anything.
int sp_watch_process(void (*at_exit)(void), void (*in_child)(void));

SpProcess sp_this_process(void);
// Process numbers mean something only within one machine or container. This tells them apart; 0 if it cannot.
uint64_t sp_process_space(void);
bool sp_process_exists(SpProcess process);
bool sp_can_fork(void);
// Returns twice, each time with that side's end of a channel; `child` is 0 in the child.
// Where there is no fork, neither this nor the functions below are called.
int sp_fork(SpProcess *child, SpFile *channel);
// Ends a forked child at once: no finaliser runs, and no buffer is flushed.
_Noreturn void sp_leave_child(void);
// Has this process ended in a little more than `seconds`, whatever it is doing; with 0, no longer.
void sp_end_after(double seconds);
int sp_send(SpFile channel, const void *bytes, size_t size);
// Fails with EPIPE if the other side has gone, and with ETIMEDOUT after `seconds` of silence, unless that is 0.
int sp_receive(SpFile channel, void *bytes, size_t size, double seconds);
// Waits for the child to end, first killing it if asked, and returns the signal that ended it, if any.
int sp_reap(SpProcess child, bool kill_first);

#endif
